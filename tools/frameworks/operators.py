"""Compares each operator of PyTorch's OpInfo database on "cuda" and on "cpu", in float32.

A fault in a kernel is sticky, so this runs in worker processes, which are replaced as they fail.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice
from typing import Any
from unittest import mock

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

SAMPLES = 3
TOLERANCE = 1e-3  # that of PyTorch's own comparison of the two devices
SECONDS_FOR_ONE = 300
DRAWS = 200
# The devices draw different random numbers, and leave different values in empty tensors.
MATCHES = SAME_VALUES, SAME_DISTRIBUTION, SAME_SHAPE = "in value", "in distribution", "in shape"

OPERATORS = {
    operator.full_name: operator
    for operator in op_db
    if all(torch.float32 in operator.supported_dtypes(device) for device in ("cpu", "cuda"))
}


class RandomnessDetector(TorchDispatchMode):  # type: ignore[misc]
    found = False

    def __torch_dispatch__(self, function: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        self.found |= torch.Tag.nondeterministic_seeded in function.tags
        return function(*args, **(kwargs or {}))


def to_host(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.to("cpu", copy=True)
    return "cpu" if isinstance(value, str) and value == "cuda" else value


def evaluate(operator: Any, sample: Any) -> Any:
    result = sample.output_process_fn_grad(operator(sample.input, *sample.args, **sample.kwargs))
    return tree_map_only(torch.Tensor, lambda tensor: tensor.to_dense().cpu(), result)


def moments(operator: Any, sample: Any) -> Any:
    """Two of each draw, bounded so that they have a variance. OpInfo would fix the seed."""
    seeds, seed, rows = count(), torch.manual_seed, []
    with mock.patch("torch.manual_seed", lambda _: seed(next(seeds))):
        for _ in range(DRAWS):
            leaves = [it for it in tree_leaves(evaluate(operator, sample)) if it is not None]
            values = torch.cat([leaf.double().flatten() for leaf in leaves])
            bounded = values / (1 + values.abs())
            rows.append([bounded.sum(), bounded.square().sum()])
    return torch.tensor(rows)


def compare_sample(operator: Any, sample: Any) -> str:
    on_host = sample.transform(to_host)
    on_host.kwargs = {name: to_host(value) for name, value in on_host.kwargs.items()}
    actual, expected = evaluate(operator, sample), evaluate(operator, on_host)
    if "empty" in operator.name:
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        return SAME_SHAPE
    try:
        torch.testing.assert_close(actual, expected, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
    except AssertionError:
        with RandomnessDetector() as detector:
            evaluate(operator, on_host)
        if not detector.found:
            raise
        ours, theirs = moments(operator, sample), moments(operator, on_host)
        error = ((ours.var(0) + theirs.var(0)) / DRAWS).sqrt()
        assert ((ours.mean(0) - theirs.mean(0)).abs() <= 5 * error).all(), "its draws differ"
        return SAME_DISTRIBUTION
    return SAME_VALUES


def compare(operator: Any) -> str:
    """The weakest way in which a sample matches."""
    torch.manual_seed(0)
    samples = islice(operator.sample_inputs("cuda", torch.float32), SAMPLES)
    return max((compare_sample(operator, sample) for sample in samples), key=MATCHES.index)


def serve() -> None:
    for name in sys.stdin:
        signal.alarm(SECONDS_FOR_ONE)
        try:
            verdict = compare(OPERATORS[name.strip()])
        except Exception as error:  # noqa: BLE001
            verdict = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        print(f"\nVERDICT {json.dumps(verdict)}", flush=True)


def drain(names: Iterator[str]) -> Iterator[tuple[str, str]]:
    command = [sys.executable, "-B", "-W", "ignore", __file__]
    name = next(names, None)
    while name:
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        ) as worker:
            assert worker.stdin and worker.stdout
            healthy = True
            while healthy and name:
                print(name, file=worker.stdin, flush=True)
                line = next((it for it in worker.stdout if it.startswith("VERDICT ")), None)
                verdict = json.loads(line.removeprefix("VERDICT ")) if line else "its process died"
                healthy = line is not None and "CUDA error" not in verdict
                yield name, verdict
                name = next(names, None)


def verdicts() -> dict[str, str]:
    names = iter(OPERATORS)
    workers = min(len(os.sched_getaffinity(0)), 4)
    with ThreadPoolExecutor(workers) as pool:
        parts = pool.map(lambda _: list(drain(names)), range(workers))
        return dict(sorted(pair for part in parts for pair in part))


if __name__ == "__main__":
    serve()
