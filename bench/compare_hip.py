"""Counts the instructions that the same kernels execute on simulated AMD GPUs, as anywarp compiles
them and as clang does from HIP, and checks every result.

A ratio is anywarp's count over HIP's, so below 1 anywarp executes fewer. Counts are not times.
Each side's assembly and counts are left in bench/GFX of the build folder.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import hip
from contestants import ContestantError
from report import print_row
from translate import KERNELS

TARGETS = ["gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1100", "gfx1201"]
USUAL_TARGETS = "gfx906,gfx90a,gfx942,gfx1100"


@dataclass(frozen=True)
class Count:
    instructions: int
    spills: int  # registers, vector and scalar


@dataclass(frozen=True)
class Pair:
    ours: Count
    theirs: Count

    @property
    def ratio(self) -> float:
        return self.ours.instructions / self.theirs.instructions


def spills_by_kernel(assembly: str) -> dict[str, int]:
    """From the metadata, whose keys are in alphabetical order. Of one name, the last counts."""
    pattern = r"\.sgpr_spill_count: +(\d+)\s+\.symbol: +(\w+)\.kd.*?\.vgpr_spill_count: +(\d+)"
    return {
        name: int(scalars) + int(vectors)
        for scalars, name, vectors in re.findall(pattern, assembly, re.DOTALL)
    }


class SimulatedCard:
    def __init__(self, target: str, build: Path, hip_prefix: Path) -> None:
        self.target = target
        self._build = build
        self._folder = build / "bench" / target
        self._folder.mkdir(exist_ok=True)
        self._hip_code = hip.build(target, hip_prefix, self._folder)
        self._hip_spills = spills_by_kernel(self._hip_code.with_suffix(".s").read_text())

    def compare(self, kernel: str, variables: dict[str, str]) -> Pair | None:
        """Gives nothing for a kernel that needs an instruction which the card lacks."""
        if kernel not in self._hip_spills:
            return None
        return Pair(self._count_ours(kernel, variables), self._count_theirs(kernel))

    def _count_ours(self, kernel: str, variables: dict[str, str]) -> Count:
        settings = {
            "ANYWARP_DEVICE": "amd",
            "ANYWARP_DUMP": "assembly",
            "ANYWARP_CACHE_DIR": str(self._folder / "cache"),  # for the verdict of the self-test
        }
        counts, assembly = self._run("cuda", self._folder.parent, kernel, settings | variables)
        (self._folder / f"{kernel}.s").write_text(assembly)
        if "kernel" not in counts:
            raise ContestantError("it ran on the CPU")
        return Count(counts["kernel"], spills_by_kernel(assembly)["kernel"])

    def _count_theirs(self, kernel: str) -> Count:
        link = self._folder / f"{kernel}.co"
        link.unlink(missing_ok=True)
        link.symlink_to(self._hip_code.name)
        counts, _ = self._run("hsa", self._folder, kernel, {})
        return Count(counts[kernel], self._hip_spills[kernel])

    def _run(
        self, kind: str, folder: Path, kernel: str, variables: dict[str, str]
    ) -> tuple[dict[str, int], str]:
        """Returns the instructions of the last dispatch of each name, and the standard error."""
        counts = self._folder / f"{kernel}.{kind}.json"
        counts.write_text("")
        simulate = [str(self._build / "simulator/simulate"), f"--counts={counts}", self.target]
        result = subprocess.run(
            [*simulate, self._build / "bench/simulated_contestant", kind, folder],
            input=f"load {kernel}\n",
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            reason = result.stdout.removeprefix("error ") or result.stderr[-1000:]
            raise ContestantError(f"{kind}: {reason.strip()}")
        dispatches = map(json.loads, counts.read_text().splitlines())
        return {each["kernel"]: each["instructions"] for each in dispatches}, result.stderr


def parse_arguments() -> argparse.Namespace:
    kernels = sorted(path.stem for path in KERNELS.glob("*.cu") if path.stem != "empty")
    parser = argparse.ArgumentParser(prog="./dev bench amd", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(kernels)}")
    parser.add_argument(
        "--targets", default=USUAL_TARGETS, help=f"some of {','.join(TARGETS)} ({USUAL_TARGETS})"
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--hip", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    arguments.names = arguments.names or kernels
    arguments.targets = arguments.targets.split(",")
    for given, known in (arguments.names, kernels), (arguments.targets, TARGETS):
        if unknown := set(given) - set(known):
            parser.error(f"{', '.join(sorted(unknown))} is not one of: {', '.join(known)}")
    return arguments


def compare_on(
    cards: list[SimulatedCard], kernel: str, title: str, variables: dict[str, str]
) -> tuple[dict[str, Pair], list[str]]:
    """Prints a row. Returns its pairs by target, and its failures."""
    pairs, failures, cells = {}, [], []
    for card in cards:
        try:
            if pair := card.compare(kernel, variables):
                pairs[card.target] = pair
            cells.append(
                f"{pair.ratio:.2f} ({pair.ours.spills}, {pair.theirs.spills})" if pair else ""
            )
        except ContestantError as error:
            failures.append(f"{kernel} failed on {card.target}: {error}")
            cells.append("failed")
    print_row(title, cells)
    return pairs, failures


def main() -> int:
    arguments = parse_arguments()
    targets = arguments.targets
    cards = [SimulatedCard(each, arguments.build.resolve(), arguments.hip) for each in targets]
    print("anywarp's instructions over HIP's (anywarp's spilled registers, HIP's)\n")
    print_row("Kernel", targets)
    print_row("-" * 22, [f"{'-' * 10}:"] * len(targets))
    rows = [compare_on(cards, kernel, kernel, {}) for kernel in arguments.names]
    columns = [[pairs[each].ratio for pairs, _ in rows if each in pairs] for each in targets]
    for title, summary in ("geometric mean", geometric_mean), ("most", max):
        print_row(title, [f"{summary(ratios):.2f}" if ratios else "" for ratios in columns])
    if "hgemm_mma" in arguments.names:
        fast = {"ANYWARP_AMD_HALVES": "fast"}
        rows.append(compare_on(cards, "hgemm_mma", "hgemm_mma, fast halves", fast))
    failures = [failure for _, failures in rows for failure in failures]
    for failure in failures:
        print(failure, file=sys.stderr)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
