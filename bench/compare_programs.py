"""Times real programs on "cuda", under anywarp, against their own CPU back ends, in turns.

A ratio is the CPU back end's time over anywarp's in the same round, so above 1 anywarp is faster.
Every turn's results are compared. ANYWARP_* variables apply as they do to any program.
"""

import argparse
import json
import re
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from statistics import geometric_mean, median

from finisher import await_finisher, use_own_cache
from program_sides import CLIENTS, Client, Side, SideError

HOTTEST = 5
FIRST_RUN_TURNS = 6
WARM_TURNS = 1
# A trace counts from the launcher's start, which is known here only roughly.
TRACE_MARGIN_SECONDS = 0.2


def parse_arguments() -> argparse.Namespace:
    names = [name for client in CLIENTS for name in (client.name, *client.workloads)]
    parser = argparse.ArgumentParser(prog="./dev bench programs", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(names)}")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-kernels", action="store_true", help="leave the hottest kernels out")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--environments", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(names):
        parser.error(f"{', '.join(sorted(unknown))} is not one of: {', '.join(names)}")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def race(client: Client, workload: str, sides: list[Side], rounds: int) -> list[list[float]]:
    """For each round, the seconds of each side. The first turns do not count."""
    times = []
    for index in range(WARM_TURNS + rounds):
        turns = {}
        for side in sides[:: 1 if index % 2 else -1]:
            await_finisher()
            turns[side] = side.turn(workload)
        (_, ours), (_, theirs) = (turns[side] for side in sides)
        bound = client.tolerance * max(map(abs, theirs))
        if len(ours) != len(theirs) or not all(
            abs(a - b) <= bound for a, b in zip(ours, theirs, strict=True)
        ):
            raise SideError(f"the results differ: {ours[:4]} against {theirs[:4]}")
        times.append([turns[side][0] for side in sides])
    return times[WARM_TURNS:]


def compare(client: Client, workloads: list[str], arguments: argparse.Namespace) -> list[str]:
    """Returns the workloads that ran, and agreed."""
    ratios = {}
    launcher = [arguments.build / "bin/anywarp", "run", "--device", "cpu", "--"]
    with Side(client, arguments.environments, launcher) as first_run:
        for workload in workloads:
            with suppress(SideError):  # it comes again
                for _ in range(FIRST_RUN_TURNS):
                    first_run.turn(workload)
    with (
        Side(client, arguments.environments, launcher) as ours,
        Side(client, arguments.environments, []) as theirs,
    ):
        for workload in workloads:
            try:
                times = race(client, workload, [ours, theirs], arguments.rounds)
            except SideError as error:
                print(f"| {client.name} | {workload} | failed | | |", flush=True)
                print(f"{workload}: {error}", file=sys.stderr)
                continue
            each = [cpu / cuda for cuda, cpu in times]
            ratios[workload] = median(each)
            cuda, cpu = (median(side) * 1e3 for side in zip(*times, strict=True))
            spread = f"{median(each):.2f} ({min(each):.2f}-{max(each):.2f})"
            print(f"| {client.name} | {workload} | {cuda:.0f} | {cpu:.0f} | {spread} |", flush=True)
    if len(ratios) > 1:
        print(f"| {client.name} | geometric mean | | | {geometric_mean(ratios.values()):.2f} |")
    return list(ratios)


def hottest_kernels(
    client: Client, workloads: list[str], arguments: argparse.Namespace
) -> dict[str, Counter[str]]:
    """From one more turn of each, in a process of its own, as tracing takes time."""
    spans = {}
    with tempfile.NamedTemporaryFile() as trace:
        launcher = [arguments.build / "bin/anywarp", "run", "--device", "cpu"]
        launcher += ["--trace", trace.name, "--"]
        start = time.monotonic()
        with Side(client, arguments.environments, launcher) as side:
            for workload in workloads:
                side.turn(workload)
                time.sleep(TRACE_MARGIN_SECONDS)
                begin = time.monotonic() - start - TRACE_MARGIN_SECONDS / 2
                side.turn(workload)
                spans[workload] = (begin, time.monotonic() - start)
                time.sleep(TRACE_MARGIN_SECONDS)
        events = json.loads(Path(trace.name).read_bytes())["traceEvents"]
    kernels: dict[str, Counter[str]] = {workload: Counter() for workload in workloads}
    for event in events:
        for workload, (begin, end) in spans.items():
            if event["ph"] == "X" and event["cat"] != "compile" and begin < event["ts"] / 1e6 < end:
                kernels[workload][short_name(event["name"])] += event["dur"]
    return kernels


def short_name(kernel: str) -> str:
    """Without its namespaces and its arguments."""
    name = re.split("[<(]", kernel.replace("(anonymous namespace)", ""))[0]
    return name.removeprefix("void ").split("::")[-1]


def main() -> int:
    arguments = parse_arguments()
    use_own_cache(arguments.build)
    chosen = {
        client: [
            workload
            for workload in client.workloads
            if not arguments.names or {client.name, workload} & set(arguments.names)
        ]
        for client in CLIENTS
    }
    chosen = {client: workloads for client, workloads in chosen.items() if workloads}
    for client in chosen:
        client.install()
    print("| Program | Workload | anywarp, ms | Its CPU back end, ms | Ratio (range) |")
    print("|---|---|---:|---:|---:|", flush=True)
    passed = {client: compare(client, workloads, arguments) for client, workloads in chosen.items()}
    if not arguments.no_kernels:
        print("\n| Workload | Its hottest kernels |\n|---|---|")
        for client, workloads in passed.items():
            for workload, kernels in hottest_kernels(client, workloads, arguments).items():
                shares = (
                    f"`{name}` {spent / kernels.total():.0%}"
                    for name, spent in kernels.most_common(HOTTEST)
                )
                print(f"| {workload} | {', '.join(shares)} |", flush=True)
    return 0 if passed == chosen else 1


if __name__ == "__main__":
    sys.exit(main())
