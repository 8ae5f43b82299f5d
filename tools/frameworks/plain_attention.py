"""Attention as fused kernels take it, computed plainly on the host."""

from typing import Any

import torch
from torch.nn import functional


def attention(q: Any, k: Any, v: Any, causal: bool) -> Any:
    """In doubles, with heads after positions. A causal mask ends at the last key."""
    seen = torch.ones(q.shape[-3], k.shape[-3], dtype=torch.bool)
    mask = seen.tril(k.shape[-3] - q.shape[-3]) if causal else seen
    inputs = (it.double().transpose(-2, -3) for it in (q, k, v))
    return functional.scaled_dot_product_attention(*inputs, mask, enable_gqa=True).transpose(-2, -3)
