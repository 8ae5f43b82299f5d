"""What every client's script shares: it is started for one side, and runs workloads on request."""

import json
import os
import sys
import time
from collections.abc import Callable, Sequence

# A workload's turn gives its seconds, and numbers that both sides must agree on.
Turn = Callable[[], tuple[float, Sequence[float]]]
# Prepares a workload for "cuda" or "cpu".
Workload = Callable[[str], Turn]

THREADS = len(os.sched_getaffinity(0))


def timed(work: Callable[[], Sequence[float]]) -> Turn:
    def turn() -> tuple[float, Sequence[float]]:
        start = time.perf_counter()
        result = work()
        return time.perf_counter() - start, result

    return turn


def serve(workloads: dict[str, Workload]) -> None:
    """Each line of input names a workload, and is answered after one turn of it."""
    side = sys.argv[1]
    # Libraries print to standard output too.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    prepared: dict[str, Turn] = {}
    for line in sys.stdin:
        name = line.strip()
        if name not in prepared:
            prepared.clear()
            prepared[name] = workloads[name](side)
        seconds, result = prepared[name]()
        print(json.dumps([seconds, [float(each) for each in result]]), file=answers, flush=True)
