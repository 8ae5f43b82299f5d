"""Runs a client's checks, and prints a count. The script itself runs under anywarp."""

import argparse
import re
import time
import traceback
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

Check = Callable[[], str | None]
_CHECKS: dict[str, Check] = {}


class Failure(Exception):
    pass


def check(function: Check) -> Check:
    """Registers a function, which may return its figures."""
    _CHECKS[function.__name__] = function
    return function


def expect(holds: bool, figures: str) -> str:
    if not holds:
        raise Failure(figures)
    return figures


def close(actual: ArrayLike, expected: ArrayLike, tolerance: float = 1e-4) -> None:
    """Within a share of the largest element."""
    wanted = np.asarray(expected)
    bound = tolerance * float(np.abs(wanted).max(initial=0))
    np.testing.assert_allclose(np.asarray(actual), wanted, rtol=0, atol=bound, equal_nan=False)


def is_software_gpu(name: str) -> bool:
    """Lavapipe, by itself or as a pretended card."""
    return re.search("llvmpipe|Pretended", name) is not None


def race(ours: Callable[[], object], theirs: Callable[[], object], rounds: int = 5) -> list[float]:
    """The best time of each, in turns, after a first run that does not count."""
    times: list[list[float]] = [[], []]
    for _ in range(rounds + 1):
        for contestant, own in zip((ours, theirs), times, strict=True):
            time.sleep(0.3)  # the other's threads spin for a while after their work
            start = time.perf_counter()
            contestant()
            own.append(time.perf_counter() - start)
    return [min(own[1:]) for own in times]


def main(client: str) -> None:
    parser = argparse.ArgumentParser(prog=f"./dev compat {client}")
    # Before Python 3.12, `choices` would reject an empty list.
    parser.add_argument("names", nargs="*", help=f"run only these checks: {', '.join(_CHECKS)}")
    names = parser.parse_args().names or list(_CHECKS)
    if unknown := [name for name in names if name not in _CHECKS]:
        parser.error(f"there is no check {unknown[0]}. Use any of: {', '.join(_CHECKS)}")
    passed = 0
    for name in names:
        try:
            print(f"{name}: {_CHECKS[name]() or 'ok'}", flush=True)
            passed += 1
        except Failure as failure:
            print(f"{name}: FAILED: {failure}", flush=True)
        except Exception:  # noqa: BLE001
            print(f"{name}: FAILED: {traceback.format_exc()}", flush=True)
    print(f"{client}: {passed} of {len(names)} checks pass")
    raise SystemExit(passed != len(names))
