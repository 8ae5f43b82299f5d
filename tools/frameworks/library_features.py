"""What PyTorch reaches only when asked: cuDNN's attention, and cuBLASLt's 8-bit floats."""

import itertools
import os
import subprocess
import sys
from typing import Any

import torch
from checks import check, close, expect
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def attended(inputs: list[Any], device: str, kind: Any, **options: Any) -> list[Any]:
    """The result, and the gradients of the queries, the keys and the values."""
    leaves = [it.to(device, kind).requires_grad_() for it in inputs]
    if (mask := options.get("attn_mask")) is not None:
        options["attn_mask"] = mask.to(device, kind if mask.is_floating_point() else mask.dtype)
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION if device == "cuda" else SDPBackend.MATH):
        result = functional.scaled_dot_product_attention(*leaves, **options)
    result.backward(torch.arange(result.numel()).view(result.shape).cos().bfloat16().to(result))
    return [it.detach().cpu().double() for it in (result, *(leaf.grad for leaf in leaves))]


@check
def cudnn_attention() -> None:
    bias = torch.randn(150, 136).bfloat16()
    bias[5] = -torch.inf
    cases: list[tuple[int, int, dict[str, Any]]] = [
        (150, 4, {}),
        (150, 4, {"is_causal": True, "scale": 0.2}),
        (1, 4, {}),
        (150, 2, {"is_causal": True, "enable_gqa": True}),
        (150, 4, {"attn_mask": bias}),
        (150, 4, {"attn_mask": torch.rand(2, 1, 150, 136) < 0.7}),
    ]
    for (queries, groups, options), kind in itertools.product(cases, (torch.half, torch.bfloat16)):
        q = torch.randn(2, queries, 4, 64).to(kind).transpose(1, 2)
        inputs = [q, *torch.randn(2, 2, groups, 136, 64).to(kind)]
        ours = attended(inputs, "cuda", kind, **options)
        theirs = attended(inputs, "cpu", torch.double, **options)
        for actual, expected in zip(ours, theirs, strict=True):
            close(actual, expected, 2 * torch.finfo(kind).eps)


@check
def cudnn_attention_with_dropout() -> str:
    """The values are an identity, so the result shows which weights were kept."""
    q, k = torch.randn(2, 1, 2, 64, 64).half()
    v = torch.eye(64).expand_as(q).contiguous().half()
    ours = attended([q, k, v], "cuda", torch.half, dropout_p=0.25)
    leaves = [it.double().requires_grad_() for it in (q, k, v)]
    kept = (ours[0] != 0).double()
    result = ((leaves[0] @ leaves[1].mT / 8).softmax(3) * kept / 0.75) @ leaves[2]
    result.backward(torch.arange(result.numel()).view(result.shape).cos().bfloat16().to(result))
    for actual, expected in zip(ours, (result, *(it.grad for it in leaves)), strict=True):
        close(actual, expected.detach(), 2 * torch.finfo(torch.half).eps)
    return expect(abs(kept.mean() - 0.75) < 0.02, f"{kept.mean():.1%} of the weights are kept")


@check
def cudnn_attention_of_nested_tensors() -> None:
    members = [torch.randn(3, length, 2, 64).half() for length in (70, 3, 141)]
    nested = [
        torch.nested.nested_tensor(list(parts), layout=torch.jagged, device="cuda").transpose(1, 2)
        for parts in zip(*members, strict=True)
    ]
    with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
        results = functional.scaled_dot_product_attention(*nested)
    for result, member in zip(results.unbind(), members, strict=True):
        expected = functional.scaled_dot_product_attention(*member.transpose(1, 2).double())
        close(result.cpu().double(), expected, 2 * torch.finfo(torch.half).eps)


def scaled_products() -> None:
    narrow = (torch.float8_e4m3fn, torch.float8_e5m2)
    results = (torch.float32, torch.half, torch.bfloat16, narrow[0])
    for first, kind, biased in itertools.product(narrow, results, (False, True)):
        a, b = torch.randn(48, 96).to(first), torch.randn(32, 96).to(narrow[0]).t()
        bias = torch.randn(32).to(torch.half if kind == torch.half else torch.bfloat16)
        biased &= kind != torch.float32  # PyTorch refuses it
        scales = [torch.tensor(it).cuda() for it in (0.5, 3.0)]
        product = torch._scaled_mm(
            a.cuda(), b.cuda(), *scales, bias.cuda() if biased else None, out_dtype=kind
        )
        expected = 1.5 * a.double() @ b.double() + biased * bias.double()
        close(product.cpu().double(), expected, max(torch.finfo(kind).eps / 2, 1e-6))


@check
def products_of_8_bit_floats() -> None:
    """PyTorch asks for capability 8.9, which a process has from its start."""
    variables = os.environ | {"ANYWARP_CAPABILITY": "8.9"}
    subprocess.run([sys.executable, __file__], env=variables, check=True, timeout=300)


if __name__ == "__main__":
    torch.manual_seed(1)
    scaled_products()
