"""Times the same kernels on anywarp and on its peers, in turns, and checks every result.

A ratio is the peer's time over anywarp's in the same round, so above 1 anywarp is faster.
ANYWARP_* variables apply as they do to any program.
"""

import argparse
import json
import os
import sys
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path

from chart import chart
from contestants import Contestant, ContestantError, Entry, peer
from finisher import await_finisher, use_own_cache
from report import OURS, Ceilings, Result, print_heading, print_means, print_result
from translate import KERNELS, opencl_source, uses_shuffles

PEERS = ["intel", "pocl", "native"]
OVERHEADS = ["launch", "compile"]
TURN_SECONDS = 0.06
FIRST_RUN_SECONDS = 0.6


def parse_arguments() -> argparse.Namespace:
    kernels = sorted(path.stem for path in KERNELS.glob("*.cu") if path.stem != "empty")
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument(
        "names", nargs="*", metavar="NAME", help=f"any of: {', '.join(kernels + OVERHEADS)}"
    )
    parser.add_argument(
        "--peers",
        help=f"none, or some of {','.join(PEERS)}; native is OpenMP loops and OpenBLAS",
    )
    parser.add_argument(
        "--device",
        default="cpu",
        help="as for anywarp run; a GPU's usual peer is anywarp on the CPU",
    )
    parser.add_argument(
        "--versus",
        action="append",
        default=[],
        metavar="VARIABLE=VALUE",
        help="adds anywarp with this setting as a peer, such as ANYWARP_THREADS=1",
    )
    parser.add_argument("--rounds", type=int, default=5, help="0 only checks the results")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write every time there")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the ratios, as SVG")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--environments", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    arguments.names = arguments.names or kernels + OVERHEADS
    if arguments.peers is None and arguments.device != "cpu":
        arguments.peers = "none"
        arguments.versus.append("ANYWARP_DEVICE=cpu")
    arguments.peers = arguments.peers or ",".join(PEERS)
    arguments.peers = [] if arguments.peers == "none" else arguments.peers.split(",")
    for given, known in (arguments.names, kernels + OVERHEADS), (arguments.peers, PEERS):
        if unknown := set(given) - set(known):
            parser.error(f"{', '.join(sorted(unknown))} is not one of: {', '.join(known)}")
    return arguments


def time_kernel(kernel: str, entries: list[Entry], folder: Path, rounds: int) -> Result:
    result = Result(kernel, uses_shuffles(kernel))
    for entry in entries:
        if entry.kind == "cuda" and rounds > 0:
            with Contestant(entry, folder) as first_run, suppress(ContestantError):
                first_run.ask(f"load {kernel}")
                first_run.ask(f"time {FIRST_RUN_SECONDS}")
    has_native = False
    with ExitStack() as processes:
        ready = []
        for entry in entries:
            if entry.kind == "native" and not has_native:
                continue
            contestant = processes.enter_context(Contestant(entry, folder))
            try:
                result.float_operations, result.bytes_moved, native = contestant.ask(
                    f"load {kernel}"
                )
                has_native = bool(native)
                ready.append((entry.name, contestant))
            except ContestantError as error:
                result.failures[entry.name] = str(error)
        for _ in range(rounds):
            for name, contestant in ready:
                await_finisher()
                result.seconds.setdefault(name, []).extend(contestant.ask(f"time {TURN_SECONDS}"))
            ready.reverse()  # nobody always follows the same contestant
    return result


def time_compiles(entries: list[Entry], folder: Path, rounds: int) -> list[Result]:
    """A process's first kernel also pays for starting the compiler."""
    results = {
        "saxpy": Result("first: saxpy"),
        "reduction": Result("then: reduction"),
        "black_scholes": Result("then: black_scholes"),
    }
    for _ in range(rounds):
        for entry in entries:
            with Contestant(entry, folder, cached=False) as contestant:
                for kernel, result in results.items():
                    seconds = contestant.ask(f"cold {kernel}")
                    result.seconds.setdefault(entry.name, []).extend(seconds)
    return list(results.values())


def measure_ceilings(folder: Path) -> Ceilings:
    with Contestant(Entry("native", "native", {}), folder) as contestant:
        ceilings = Ceilings(*contestant.ask("ceilings"))
    print(
        f"Ceilings: {ceilings.float_operations / 1e9:.0f} GFLOP/s in float, "
        f"{ceilings.bytes_moved / 1e9:.1f} GB/s"
    )
    return ceilings


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.build.resolve() / "bench"
    for path in KERNELS.glob("*.cu"):
        (folder / f"{path.stem}.cl").write_text(opencl_source(path.stem))
    use_own_cache(arguments.build)
    os.environ["ANYWARP_DEVICE"] = arguments.device
    entries = [Entry(OURS, "cuda", {})]
    entries += [peer(name, arguments.environments) for name in arguments.peers]
    for setting in arguments.versus:
        variable, _, value = setting.partition("=")
        entries.append(Entry(setting.removeprefix("ANYWARP_"), "cuda", {variable: value}))
    peers = [entry.name for entry in entries[1:]]
    runtimes = [entry for entry in entries if entry.kind != "native"]
    rivals = [entry.name for entry in runtimes[1:]]

    results = []
    if kernels := [name for name in arguments.names if name not in OVERHEADS]:
        timed_on_cpu = arguments.rounds > 0 and arguments.device == "cpu"
        ceilings = measure_ceilings(folder) if timed_on_cpu else None
        print_heading("Kernel, ms", peers, ceilings is not None)
        for kernel in kernels:
            results.append(time_kernel(kernel, entries, folder, arguments.rounds))
            print_result(results[-1], peers, ceilings=ceilings)
        print_means(results, rivals)
        if arguments.chart and rivals:
            arguments.chart.write_text(chart(results, rivals))
    if "launch" in arguments.names:
        print_heading("Launch and wait, µs", rivals)
        results.append(time_kernel("empty", runtimes, folder, arguments.rounds))
        print_result(results[-1], rivals, unit=1e-6)
    if "compile" in arguments.names:
        print_heading("Cold compile, ms", rivals)
        for result in time_compiles(runtimes, folder, arguments.rounds):
            results.append(result)
            print_result(result, rivals)

    for result in results:
        for name, reason in result.failures.items():
            print(f"{result.name} failed on {name}: {reason}", file=sys.stderr)
    if arguments.json:
        arguments.json.write_text(json.dumps([asdict(result) for result in results], indent=1))
    return 1 if any(OURS in result.failures for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
