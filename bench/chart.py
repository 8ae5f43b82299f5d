"""Draws the ratios against each peer as bars, in SVG."""

from html import escape
from math import log2
from statistics import median

from report import Result

COLOURS = ["#1f6fb2", "#e08a1e", "#5a9e4b", "#8a5fb0"]
BAR = 8
DOUBLING = 80  # pixels
EVEN = 230  # where the ratio is 1
TOP = 44
TICKS = [0.5, 1, 2, 4, 8, 16, 32]


def _place(ratio: float) -> float:
    return EVEN + DOUBLING * log2(min(max(ratio, TICKS[0]), TICKS[-1]))


def _text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def chart(results: list[Result], peers: list[str]) -> str:
    """The kernels are in the order of their ratios against the first peer."""
    rows = [result for result in results if result.ratios(peers[0])]
    rows.sort(key=lambda result: -median(result.ratios(peers[0])))
    step = BAR * len(peers) + 6
    width, height = _place(TICKS[-1]) + 30, TOP + step * len(rows) + 6
    font = 'font-family="sans-serif" font-size="12"'
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" {font}>',
        '<rect width="100%" height="100%" fill="white"/>',
        _text(10, 16, "How many times faster anywarp is than"),
    ]
    for tick in TICKS:
        parts.append(f'<path d="M{_place(tick)} {TOP - 4}V{height}" stroke="#ccc"/>')
        parts.append(_text(_place(tick), TOP - 8, f"{tick}x", "middle"))
    for row, result in enumerate(rows):
        parts.append(_text(_place(TICKS[0]) - 8, TOP + (row + 0.55) * step, result.name, "end"))
    for index, (peer, colour) in enumerate(zip(peers, COLOURS, strict=False)):
        parts.append(_text(270 + 70 * index, 16, peer, colour=colour))
        for row, result in enumerate(rows):
            if ratios := result.ratios(peer):
                y = TOP + row * step + (index + 0.5) * BAR
                line = f"M{EVEN} {y}H{_place(median(ratios)):.1f}"
                parts.append(f'<path d="{line}" stroke="{colour}" stroke-width="{BAR}"/>')
    return "\n".join([*parts, "</svg>", ""])
