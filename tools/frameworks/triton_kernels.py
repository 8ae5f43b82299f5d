"""Triton reads these functions' source, and takes their annotations for its own."""

# mypy: disable-error-code="no-untyped-def, untyped-decorator"

import torch
import triton
import triton.language as tl


@triton.jit
def _softmax(x, y, width, ROOM: tl.constexpr):
    columns = tl.arange(0, ROOM)
    places = tl.program_id(0) * width + columns
    values = tl.load(x + places, columns < width, -float("inf"))
    powers = tl.exp(values - tl.max(values))
    tl.store(y + places, powers / tl.sum(powers), columns < width)


@triton.jit
def _multiply(a, b, c, m, n, k, TILE: tl.constexpr):
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    columns = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    sums = tl.zeros((TILE, TILE), tl.float32)
    for start in range(0, k, 32):
        inner = start + tl.arange(0, 32)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0)
        sums = tl.dot(left, right, sums)
    tl.store(c + rows * n + columns, sums, (rows < m) & (columns < n))


def softmax(x: torch.Tensor) -> torch.Tensor:
    y = torch.empty_like(x)
    _softmax[(len(x),)](x, y, x.shape[1], triton.next_power_of_2(x.shape[1]))
    return y


def multiply(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    (m, k), n = a.shape, b.shape[1]
    c = torch.empty(m, n, device=a.device)
    _multiply[triton.cdiv(m, 64), triton.cdiv(n, 64)](a, b, c, m, n, k, 64)
    return c
