"""PyTorch's distributed training on the "nccl" back end, against one process.

The checks across namespaces need iproute2, and the right to make network namespaces.
"""

import contextlib
import functools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from checks import check, expect, main

SCRIPT = Path(__file__).with_name("distributed.py")
SCRATCH = tempfile.TemporaryDirectory()
RESULT = Path(SCRATCH.name) / "result.json"
NAMESPACES = [f"anywarp-{os.getpid()}-{rank}" for rank in range(2)]
TORCHRUN = [sys.executable, "-m", "torch.distributed.run"]


def take_result() -> Any:
    result = json.loads(RESULT.read_text())
    RESULT.unlink()
    return result


def on_loopback(mode: str, ranks: int, **variables: str) -> Any:
    options = [f"--nproc-per-node={ranks}", "--master-addr=127.0.0.1"]
    variables |= {"NCCL_SOCKET_IFNAME": "=lo", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [*TORCHRUN, *options, str(SCRIPT), mode, str(RESULT)]
    subprocess.run(command, env=os.environ | variables, check=True, timeout=300)
    return take_result()


@functools.cache
def weights_of_one_process() -> Any:
    subprocess.run([sys.executable, SCRIPT, "alone", RESULT], check=True)
    return np.array(take_result())


def compare(weights: Any) -> str:
    difference = np.abs(weights - weights_of_one_process()).max()
    return expect(difference < 1e-6, f"weights within {difference:.1e} of one process's")


@check
def two_ranks() -> str:
    return compare(on_loopback("ddp", 2, ANYWARP_DEVICES="2"))


@check
def three_ranks_on_one_device() -> str:
    return compare(on_loopback("ddp", 3))


@check
def sharded() -> str:
    return compare(on_loopback("fsdp", 2, ANYWARP_DEVICES="2"))


@check
def operations() -> None:
    assert on_loopback("exchange", 3, ANYWARP_DEVICES="3") == ["rank 0", "rank 1", "rank 2"]


def ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)


@contextlib.contextmanager
def two_machines(mode: str) -> Iterator[list[subprocess.Popen[str]]]:
    """Starts a rank in each of two namespaces that a cable joins."""
    ranks = []
    with contextlib.ExitStack() as undo:
        for name in NAMESPACES:
            ip("netns", "add", name)
            undo.callback(ip, "netns", "delete", name)
        far_end = ["peer", "cable", "netns", NAMESPACES[1]]
        ip("-n", NAMESPACES[0], "link", "add", "cable", "type", "veth", *far_end)
        for rank, name in enumerate(NAMESPACES):
            ip("-n", name, "address", "add", f"192.0.2.{rank + 1}/24", "dev", "cable")
            ip("-n", name, "link", "set", "cable", "up")
            ip("-n", name, "link", "set", "lo", "up")
            variables = {
                "RANK": str(rank),
                "WORLD_SIZE": "2",
                "MASTER_ADDR": "192.0.2.1",
                "MASTER_PORT": "29500",
                "NCCL_SOCKET_IFNAME": "cable",
                "UCX_TLS": "self,tcp",  # it would find that the two can share memory
                "TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC": "100",  # or it exits a minute after an error
            }
            process = subprocess.Popen(
                ["ip", "netns", "exec", name, sys.executable, SCRIPT, mode, RESULT],
                env=os.environ | variables,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
            undo.callback(process.kill)
            ranks.append(process)
        yield ranks


@check
def across_namespaces() -> str:
    with two_machines("ddp") as ranks:
        for process in ranks:
            errors = process.communicate(timeout=300)[1]
            expect(process.returncode == 0, errors)
    return compare(take_result())


@check
def a_killed_rank() -> str:
    figures = []
    for victim in 0, 1:
        with two_machines("forever") as ranks:
            survivor = ranks[1 - victim]
            assert survivor.stdout and survivor.stdout.readline() == "training\n"
            ranks[victim].kill()
            start = time.monotonic()
            errors = survivor.communicate(timeout=120)[1]
            expect(survivor.returncode != 0 and f"rank {victim} has died" in errors, errors)
            figures.append(f"rank {1 - victim} fails after {time.monotonic() - start:.1f} s")
    return ", ".join(figures)


@check
def a_cut_cable() -> str:
    with two_machines("forever") as ranks:
        assert ranks[0].stdout and ranks[0].stdout.readline() == "training\n"
        ip("-n", NAMESPACES[0], "link", "set", "cable", "down")
        start = time.monotonic()
        # PyTorch itself may then wait for its store, on the far side of the cut.
        for process in ranks:
            watchdog = threading.Timer(60, process.kill)
            watchdog.start()
            told = any("is lost" in line for line in process.stderr or [])
            watchdog.cancel()
            expect(told, "a rank was not told")
    return f"both get the error within {time.monotonic() - start:.1f} s"


@check
def speed() -> str:
    ours, gloo = map(statistics.median, on_loopback("race", 2))
    figures = f"64 MB in {ours * 1e3:.1f} ms against Gloo's {gloo * 1e3:.1f} ({gloo / ours:.2f}x)"
    return expect(ours <= gloo, figures)


if __name__ == "__main__":
    main("nccl")
