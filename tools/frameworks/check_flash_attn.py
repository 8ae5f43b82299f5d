"""flash-attn's kernels against doubles on the host. Nothing else here runs on the device."""

import ctypes
import itertools

# flash-attn needs the environment's, and PyPI's packages would load the system's older one.
ctypes.CDLL("libstdc++.so.6")

import torch
from checks import check, close, main
from flash_attn import flash_attn_func, flash_attn_varlen_func, flash_attn_with_kvcache
from plain_attention import attention

TOLERANCE = 2 * torch.finfo(torch.half).eps


@check
def results_and_gradients() -> None:
    for kind, causal in ((torch.half, True), (torch.bfloat16, False)):
        *inputs, gradient = torch.randn(4, 2, 150, 2, 64).to(kind)
        leaves = [it.cuda().requires_grad_() for it in inputs]
        q, k, v = (it.double().requires_grad_() for it in inputs)
        result, reference = flash_attn_func(*leaves, causal=causal), attention(q, k, v, causal)
        ours = result, *torch.autograd.grad(result, leaves, gradient.cuda())
        theirs = reference, *torch.autograd.grad(reference, (q, k, v), gradient.double())
        for actual, expected in zip(ours, theirs, strict=True):
            close(actual.detach().cpu().double(), expected.detach(), 2 * torch.finfo(kind).eps)


@check
def ragged_batch_with_grouped_heads() -> None:
    starts = [0, 70, 73, 214]
    inputs = [torch.randn(starts[-1], heads, 64).half() for heads in (4, 2, 2)]
    bounds = torch.tensor(starts, dtype=torch.int32).cuda()
    on_device = (it.cuda() for it in inputs)
    result = flash_attn_varlen_func(*on_device, bounds, bounds, 141, 141, causal=True).cpu()
    for start, end in itertools.pairwise(starts):
        q, k, v = (it[start:end] for it in inputs)
        close(result[start:end], attention(q, k, v, causal=True), TOLERANCE)


@check
def decoding_from_a_cache() -> None:
    cache, new = torch.randn(2, 1, 300, 2, 64).half(), torch.randn(3, 1, 1, 2, 64).half()
    q, k, v = new.cuda()
    length = torch.tensor([270], dtype=torch.int32).cuda()
    result = flash_attn_with_kvcache(q, *cache.cuda(), k, v, cache_seqlens=length, num_splits=2)
    keys, values = torch.cat([cache[:, :, :270], new[1:]], 2)
    close(result.cpu(), attention(new[0], keys, values, causal=False), TOLERANCE)


if __name__ == "__main__":
    torch.manual_seed(1)
    main("flash-attn")
