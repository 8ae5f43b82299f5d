"""Linear algebra, FFT and a ResNet's training step, with no library call on a GPU's host."""

import copy
import os
import re
import subprocess
import sys
from typing import Any

import torch
from checks import check, close, expect
from torch import nn
from torch.nn import functional


def decompose(a: Any) -> list[Any]:
    """Vectors have no fixed sign, so they are compared through products."""
    positive = a @ a.mT / a.shape[-1] + torch.eye(a.shape[-1], device=a.device)
    values, vectors = torch.linalg.eigh(positive)
    u, singular, vh = torch.linalg.svd(a)
    q, r = torch.linalg.qr(a)
    products = vectors * values[..., None, :] @ vectors.mT, u * singular[..., None, :] @ vh, q @ r
    solved = torch.linalg.cholesky(positive), torch.linalg.solve(positive, a)
    return [values, singular, *products, *solved]


def transform(x: Any) -> list[Any]:
    spectra = torch.fft.fft(x), torch.fft.rfft2(x), torch.fft.fftn(x)
    return [*map(torch.view_as_real, spectra), torch.fft.irfft2(spectra[1], x.shape[1:])]


def normalized(inputs: int, outputs: int, side: int, stride: int = 1) -> Any:
    convolution = nn.Conv2d(inputs, outputs, side, stride, side // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Residual(nn.Module):  # type: ignore[misc]
    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        first, second = normalized(inputs, outputs, 3, stride), normalized(outputs, outputs, 3)
        self.long = nn.Sequential(first, nn.ReLU(), second)
        self.short = normalized(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Any) -> Any:
        return functional.relu(self.long(x) + self.short(x))


def step(model: Any, images: Any) -> list[Any]:
    model = copy.deepcopy(model).to(images.device)
    labels = torch.arange(len(images), device=images.device)
    functional.cross_entropy(model(images), labels).backward()
    torch.optim.SGD(model.parameters(), 0.1, momentum=0.9).step()
    return [each for each in model.state_dict().values() if each.is_floating_point()]


def work() -> None:
    resnet = nn.Sequential(
        *(normalized(3, 8, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)),
        *(Residual(8, 8, 1), Residual(8, 16, 2)),
        *(nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(16, 10)),
    )
    cases: list[tuple[Any, tuple[int, ...]]] = [
        *((decompose, shape) for shape in ((90, 90), (40, 6, 6), (3, 40, 40))),
        (transform, (3, 20, 67)),
        (lambda images: step(resnet, images), (4, 3, 32, 32)),
    ]
    for function, shape in cases:
        x = torch.randn(shape)
        for actual, expected in zip(function(x.cuda()), function(x), strict=True):
            close(actual.cpu(), expected, 5e-4)


@check
def math_on_the_device() -> str:
    """On the CPU's device, the host's libraries are the way that is wanted."""
    command = [
        os.environ["CHECKED_LAUNCHER"],
        "run",
        "--profile",
        "--",
        sys.executable,
        "-B",
        __file__,
    ]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False)
    expect(done.returncode == 0, done.stderr)
    rows = re.findall(
        r"^ +\d+ +[\d.]+ +[\d.]+% +[\d.]+ +[\d.]+  (\w+) +(.*)", done.stderr, re.MULTILINE
    )
    on_gpu = [name for engine, name in rows if engine in ("amd", "vulkan")]
    elsewhere = [name for engine, name in rows if engine not in ("amd", "vulkan")]
    expect(not on_gpu or not elsewhere, f"these left the GPU: {', '.join(elsewhere)}")
    return f"{len(on_gpu)} kernels on a GPU, and {len(elsewhere)} kernels or calls on the host"


if __name__ == "__main__":
    torch.manual_seed(1)
    work()
