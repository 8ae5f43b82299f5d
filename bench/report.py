"""Prints the benchmark's tables, in Markdown."""

from dataclasses import dataclass, field
from statistics import geometric_mean, median

OURS = "anywarp"


@dataclass
class Result:
    name: str
    shuffles: bool = False
    float_operations: float = 0
    bytes_moved: float = 0
    seconds: dict[str, list[float]] = field(default_factory=dict)  # by contestant, for each round
    failures: dict[str, str] = field(default_factory=dict)

    def ratios(self, peer: str) -> list[float]:
        """For each round, how many times faster than the peer anywarp was."""
        pairs = zip(self.seconds.get(peer, []), self.seconds.get(OURS, []), strict=False)
        return [theirs / ours for theirs, ours in pairs]


@dataclass
class Ceilings:
    float_operations: float
    bytes_moved: float

    def share(self, result: Result) -> float:
        """Of whichever ceiling binds. Data that fits in a cache can take it above 1."""
        least = max(
            result.float_operations / self.float_operations, result.bytes_moved / self.bytes_moved
        )
        return least / median(result.seconds[OURS])


def print_row(name: str, cells: list[str]) -> None:
    print(f"| {name:<22} | {' | '.join(f'{cell:>11}' for cell in cells)} |", flush=True)


def print_heading(title: str, peers: list[str], ceilings: bool = False) -> None:
    cells = [OURS, *["of ceiling"] * ceilings]
    for peer in peers:
        cells += [peer, f"{'ratio (range)':>19}"]
    print()
    print_row(title, cells)
    print_row("-" * 22, [f"{'-' * max(10, len(cell) - 1)}:" for cell in cells])


def print_result(
    result: Result, peers: list[str], unit: float = 1e-3, ceilings: Ceilings | None = None
) -> None:
    def time_of(contestant: str) -> str:
        if contestant in result.failures:
            return "failed"
        rounds = result.seconds.get(contestant)
        return f"{median(rounds) / unit:.2f}" if rounds else ""

    cells = [time_of(OURS)]
    if ceilings:
        cells.append(f"{ceilings.share(result):.0%}" if OURS in result.seconds else "")
    for peer in peers:
        ratios = result.ratios(peer)
        spread = f"{median(ratios):.2f} ({min(ratios):.2f}-{max(ratios):.2f})" if ratios else ""
        cells += [time_of(peer), f"{spread:>19}"]
    print_row(result.name, cells)


def print_means(results: list[Result], peers: list[str]) -> None:
    groups = {
        "all kernels": results,
        "without shuffles": [result for result in results if not result.shuffles],
        "with shuffles": [result for result in results if result.shuffles],
    }
    print()
    for peer in peers:
        for title, group in groups.items():
            ratios = {each.name: median(each.ratios(peer)) for each in group if each.ratios(peer)}
            if ratios:
                worst = min(ratios, key=lambda name: ratios[name])
                print(
                    f"Against {peer}, {title} ({len(ratios)}): geometric mean "
                    f"{geometric_mean(ratios.values()):.2f}x; least {ratios[worst]:.2f}x ({worst})"
                )
