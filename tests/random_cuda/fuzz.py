"""Compares anywarp with the host's compiler on random CUDA C."""

import argparse
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from batch import HEADER, Bench, Outcome, Verdict, execute
from grammar.kernel import generate
from shrink import shrink

KERNELS_IN_A_FILE = 100


def seed_range(text: str) -> range:
    first, _, count = text.partition(",")
    return range(int(first), int(first) + int(count or 1))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev fuzz cuda", description=__doc__)
    add = parser.add_argument
    add("--seeds", type=seed_range, nargs="+", default=[range(1000)], metavar="FIRST[,COUNT]")
    add("--file", type=Path, help="run the kernels of this file instead, such as a shrunk one")
    add("--anywarp", required=True, help="the command to test (default: this build's)")
    add("--device", default="cpu", help="as for anywarp run")
    add("--specialize", default="never", help="as for anywarp run")
    add("--engine", help="warp or thread (default: the first, with its fallback)")
    add("--cpu", help="the processor to compile for")
    add("--disable", help="optimizations to switch off")
    add("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    add("--timeout", type=int, default=20, help="seconds of processor time for a kernel")
    add("--folder", type=Path, required=True, help="keeps PTX and expected results for later runs")
    add("--shrink", type=Path, metavar="FOLDER", help="shrink each failure, and write it there")
    add("--print", action="store_true", help="only print the kernels")
    return parser.parse_args()


def source_of(seeds: list[int]) -> str:
    return "".join(generate(seed).source(f"kernel{seed}") for seed in seeds)


def may_flush(options: argparse.Namespace) -> bool:
    if not options.device.startswith("vulkan"):
        return False
    _, devices = execute([options.anywarp, "devices", "--device", options.device])
    return "may flush subnormal" in devices


def make_bench(options: argparse.Namespace) -> Bench:
    command = [options.anywarp, "run", "--cache-mib", "0", "--log", "warning"]
    for name in ("device", "engine", "specialize", "cpu", "disable"):
        if value := getattr(options, name):
            command += [f"--{name}", value]
    return Bench(options.folder.resolve(), [*command, "--"], may_flush(options), options.timeout)


def is_fault(outcome: Outcome) -> bool:
    return outcome.verdict not in (Verdict.AGREES, Verdict.REFUSED, Verdict.LEFT_OUT)


def write_shrunk(bench: Bench, outcome: Outcome, folder: Path) -> None:
    kernel = generate(int(outcome.name.removeprefix("kernel")))
    source = kernel.source(outcome.name, shrink(bench, kernel, outcome.verdict))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{outcome.name}.cu"
    path.write_text(HEADER + source)
    print(f"{outcome.name}: shrunk to {path}", flush=True)


def summarize(outcomes: list[Outcome]) -> None:
    counts = Counter(outcome.verdict for outcome in outcomes)
    parts = ", ".join(f"{counts[v]} {v.value}" for v in Verdict if counts[v])
    fallbacks = sum(outcome.fell_back for outcome in outcomes)
    print(f"{len(outcomes)} kernels: {parts}; {fallbacks} fell back to the thread engine")


def main() -> int:
    options = parse_options()
    seeds = [seed for part in options.seeds for seed in part]
    if options.print:
        print(HEADER + source_of(seeds), end="")
        return 0
    bench = make_bench(options)

    def judge(seeds: list[int]) -> list[Outcome]:
        outcomes = bench.judge(options.file.read_text() if options.file else source_of(seeds))
        for outcome in outcomes:
            if outcome.verdict not in (Verdict.AGREES, Verdict.LEFT_OUT):
                print(f"{outcome.name}: {outcome.verdict.value}. {outcome.messages}", flush=True)
        return outcomes

    seeds = seeds[:1] if options.file else seeds
    files = [seeds[i : i + KERNELS_IN_A_FILE] for i in range(0, len(seeds), KERNELS_IN_A_FILE)]
    with ThreadPoolExecutor(options.jobs) as pool:
        outcomes = [outcome for part in pool.map(judge, files) for outcome in part]
        summarize(outcomes)
        faults = list(filter(is_fault, outcomes))
        if options.shrink and not options.file:
            list(pool.map(lambda fault: write_shrunk(bench, fault, options.shrink), faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
