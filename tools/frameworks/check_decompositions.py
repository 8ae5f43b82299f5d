"""Times PyTorch's eigh and svd on "cuda" against its own CPU back end, and checks their results."""

from collections.abc import Callable
from typing import Any

import torch
from checks import check, close, main, race

# Each order, and the size of its batch.
SIZES = ((16, 4000), (32, 1000), (48, 500), (64, 500), (128, 100), (256, 16), (1024, 1), (2048, 1))


def compare(routine: Callable[[Any], Any], a: Any) -> list[float]:
    on_device = a.cuda()

    def ours() -> None:
        routine(on_device)
        torch.cuda.synchronize()

    return race(ours, lambda: routine(a), rounds=3)


def table(
    routine: Callable[[Any], Any], factors: Callable[[Any], tuple[Any, Any, Any]], hermitian: bool
) -> str:
    lines = ["", "type     order  batch  anywarp, ms  own, ms  speed-up"]
    for name, kind, tolerance in (("float", torch.float32, 2e-5), ("double", torch.float64, 1e-13)):
        for order, count in SIZES:
            a = torch.randn(count, order, order, dtype=kind)
            a = a + a.mT if hermitian else a
            u, values, vt = (it.cpu() for it in factors(routine(a.cuda())))
            close(u * values[:, None] @ vt, a, tolerance)
            for q in (u, vt):
                close(q.mT @ q, torch.eye(order).expand_as(q), tolerance)
            ours, theirs = (1e3 * it for it in compare(routine, a))
            lines.append(
                f"{name:8}{order:6}{count:7}{ours:13.1f}{theirs:9.1f}{theirs / ours:10.2f}"
            )
    return "\n".join(lines)


@check
def eigh() -> str:
    return table(torch.linalg.eigh, lambda it: (it[1], it[0], it[1].mT), hermitian=True)


@check
def svd() -> str:
    return table(torch.linalg.svd, tuple, hermitian=False)


if __name__ == "__main__":
    main("decompositions")
