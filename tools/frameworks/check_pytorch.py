"""PyTorch, Triton and bitsandbytes on "cuda", against PyTorch's own CPU back end."""

import copy
import itertools
import tempfile
from typing import Any

import device_math  # noqa: F401
import library_features  # noqa: F401
import profiler  # noqa: F401
import speech_and_text  # noqa: F401
import torch
from checks import check, close, expect, is_software_gpu, main
from llama_model import llama
from operator_exceptions import EXCEPTIONS, surprises
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel


def on_host(tensor: Any) -> Any:
    return tensor.detach().cpu().double()


def results_and_gradients(layer: Any, inputs: tuple[Any, ...], device: str, kind: Any) -> list[Any]:
    if isinstance(layer, nn.Module):
        layer = copy.deepcopy(layer).to(device, kind)
    leaves = [tensor.detach().to(device, kind).requires_grad_() for tensor in inputs]
    outputs = layer(*leaves)
    outputs = [outputs] if isinstance(outputs, torch.Tensor) else list(outputs)
    weights = [torch.arange(it.numel()).view(it.shape).cos().bfloat16().to(it) for it in outputs]
    torch.autograd.backward(outputs, weights)
    state = [*layer.parameters(), *layer.buffers()] if isinstance(layer, nn.Module) else []
    return outputs + [it.grad if it.requires_grad else it for it in leaves + state]


def agree(layer: Any, *inputs: Any, kind: Any = torch.float32, reference: Any = None) -> None:
    """Forward and backward, against doubles."""
    ours = results_and_gradients(layer, inputs, "cuda", kind)
    theirs = results_and_gradients(reference or layer, inputs, "cpu", torch.float64)
    for actual, expected in zip(ours, theirs, strict=True):
        close(on_host(actual), on_host(expected), max(4 * torch.finfo(kind).eps, 2e-5))


@check
def operators() -> str:
    from operators import MATCHES, verdicts

    found = verdicts()
    unexpected = list(surprises(found, MATCHES))
    expect(not unexpected, "".join(f"\n  {line}" for line in unexpected))
    ways = ", ".join(f"{list(found.values()).count(way)} {way}" for way in MATCHES)
    return f"of {len(found)}, all match but the {len(EXCEPTIONS)} exceptions: {ways}"


@check
def convolutions() -> None:
    kinds = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
    formats = {2: torch.channels_last, 3: torch.channels_last_3d}
    for axes, transposed, kind in itertools.product((1, 2, 3), ("", "Transpose"), kinds):
        x = torch.randn(3, 8, *(7, 9, 10)[-axes:])
        for options in ({}, {"stride": 2, "padding": 1, "groups": 2}, {"dilation": 2, "groups": 8}):
            layer = getattr(nn, f"Conv{transposed}{axes}d")(8, 16, 3, **options)
            agree(layer, x, kind=kind)
            if axes in formats:
                agree(layer, x.contiguous(memory_format=formats[axes]), kind=kind)


@check
def other_layers_of_cudnn() -> None:
    images = torch.randn(4, 6, 9, 8) + 3
    for layer in (nn.BatchNorm2d(6), nn.BatchNorm2d(6).eval()):
        agree(layer, images)
        agree(layer, images.contiguous(memory_format=torch.channels_last))
    agree(nn.BatchNorm1d(20), torch.randn(50, 20))
    agree(nn.InstanceNorm2d(6, affine=True), images)
    grid = torch.rand(4, 5, 7, 2) * 2.4 - 1.2
    agree(lambda x, grid: functional.grid_sample(x, grid, align_corners=True), images, grid)
    labels = torch.tensor([1, 1, 2, 3, 4, 2], dtype=torch.int32)

    def transcription_loss(scores: Any) -> Any:
        return functional.ctc_loss(scores.log_softmax(2), labels, [12] * 3, [3, 1, 2], 0, "none")

    agree(transcription_loss, torch.randn(12, 3, 5))


class Recurrent(nn.Module):  # type: ignore[misc]
    def __init__(self, network: Any, lengths: list[int] | None) -> None:
        super().__init__()
        self.network, self.lengths = network, lengths

    def forward(self, x: Any, *first: Any) -> list[Any]:
        if self.lengths:
            x = nn.utils.rnn.pack_padded_sequence(x, self.lengths, enforce_sorted=False)
        y, last = self.network(x, first if len(first) == 2 else first[0])
        return [y.data if self.lengths else y, *(last if len(first) == 2 else [last])]


@check
def recurrent_networks() -> None:
    forms: list[tuple[Any, dict[str, Any], tuple[int, ...]]] = [
        (nn.LSTM, {}, (12, 12)),
        (nn.LSTM, {"proj_size": 5, "bias": False}, (5, 12)),
        (nn.GRU, {}, (12,)),
        (nn.RNN, {}, (12,)),
        (nn.RNN, {"nonlinearity": "relu"}, (12,)),
    ]
    for (kind, options, sizes), both, lengths in itertools.product(
        forms, (False, True), (None, [3, 6, 1, 6])
    ):
        network = Recurrent(kind(7, 12, 2, bidirectional=both, **options), lengths)
        agree(network, torch.randn(6, 4, 7), *(torch.randn(2 + 2 * both, 4, it) for it in sizes))


@check
def attention() -> None:
    cases = [
        (SDPBackend.FLASH_ATTENTION, torch.float16),
        (SDPBackend.FLASH_ATTENTION, torch.bfloat16),
        (SDPBackend.EFFICIENT_ATTENTION, torch.float16),
        (SDPBackend.EFFICIENT_ATTENTION, torch.float32),
    ]
    # Lavapipe takes minutes to compile each kernel for the wider heads.
    shape = (1, 2, 150, 32) if is_software_gpu(torch.cuda.get_device_name()) else (2, 3, 150, 64)
    for (backend, kind), causal in itertools.product(cases, (False, True)):

        def plain(*inputs: Any, causal: bool = causal) -> Any:
            return functional.scaled_dot_product_attention(*inputs, is_causal=causal)

        inputs = torch.randn(3, *shape).to(kind)
        agree(sdpa_kernel(backend)(plain), *inputs, kind=kind, reference=plain)


def losses(model: Any, x: Any, labels: Any, device: str, narrow: Any = None) -> Any:
    model, x, labels = copy.deepcopy(model).to(device), x.to(device), labels.to(device)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3)
    scaler = torch.amp.GradScaler(device, 256, enabled=narrow == torch.float16)
    history = []
    for _ in range(20):
        with torch.autocast(device, narrow, enabled=narrow is not None):
            loss = functional.cross_entropy(model(x).flatten(0, -2), labels.flatten())
        optimizer.zero_grad()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        history.append(loss.item())
    return torch.tensor(history)


def train(model: Any, x: Any, labels: Any, autocasts: tuple[Any, ...]) -> str:
    expected = losses(model, x, labels, "cpu")
    figures = f"loss {expected[0]:.3f} to {expected[-1]:.3f}, followed within"
    expect(expected[-1] < 0.8 * expected[0], figures)
    for narrow in (None, *autocasts):
        gap = (losses(model, x, labels, "cuda", narrow) - expected).abs().max() / expected[0]
        figures += f" {gap:.1e} ({narrow or torch.float32})"
        expect(gap < (0.02 if narrow else 0.002), figures)
    return figures


@check
def training_of_mlp() -> str:
    model = nn.Sequential(nn.Linear(20, 64), nn.ReLU(), nn.Linear(64, 5))
    return train(model, torch.randn(32, 20), torch.randint(5, (32,)), ())


@check
def training_of_cnn() -> str:
    model = nn.Sequential(
        *(nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2)),
        *(nn.Conv2d(16, 32, 3, stride=2), nn.ReLU(), nn.Flatten(), nn.Linear(288, 10)),
    )
    batch = torch.randn(32, 3, 16, 16), torch.randint(10, (32,))
    return train(model, *batch, (torch.float16, torch.bfloat16))


@check
def training_of_transformer() -> str:
    layer = nn.TransformerEncoderLayer(64, 4, 128, dropout=0, batch_first=True)
    model = nn.Sequential(nn.Embedding(50, 64), nn.TransformerEncoder(layer, 2), nn.Linear(64, 50))
    tokens = torch.randint(50, (8, 24))
    return train(model, tokens, tokens.roll(1, 1), (torch.float16, torch.bfloat16))


@check
def graphs() -> None:
    model = nn.Sequential(nn.Conv1d(4, 8, 3), nn.GELU(), nn.Flatten(), nn.Linear(64, 3))
    on_device, x = copy.deepcopy(model).cuda(), torch.zeros(5, 4, 10, device="cuda")
    on_device(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = on_device(x)
    for values in torch.randn(3, 5, 4, 10):
        x.copy_(values)
        graph.replay()
        close(on_host(y), on_host(model(values)))


@check
def compilation() -> None:
    def block(x: Any, weights: Any) -> Any:
        return functional.layer_norm(functional.gelu(x @ weights), (48,)).softmax(-1).cumsum(0)

    agree(torch.compile(block), torch.randn(40, 32), torch.randn(32, 48), reference=block)


@check
def compiled_sines() -> None:
    """libdevice's reduction of large angles keeps an array in local memory."""

    def waves(x: Any) -> Any:
        return x.sin() + 2 * x.cos()

    x = torch.cat([torch.linspace(-7, 7, 200), torch.logspace(4, 30, 200)])
    agree(torch.compile(waves), x, reference=waves)
    noise = on_host(torch.compile(lambda it: torch.randn_like(it) + it)(torch.zeros(10**5).cuda()))
    normal = torch.distributions.Normal(0.0, 1.0).cdf(noise.sort().values)
    # The Kolmogorov-Smirnov distance, which a true sample passes all but once in 10^8 times.
    close(normal, torch.linspace(0, 1, len(noise)), 0.01)


@check
def compiled_llama() -> None:
    model = llama(vocabulary=50, width=32, heads=4, layers=2)
    tokens = torch.randint(50, (2, 12))
    ours, theirs = copy.deepcopy(model).cuda(), model.double()
    logits = [torch.compile(ours, fullgraph=True)(tokens.cuda()), theirs(tokens)]
    for each in logits:
        functional.cross_entropy(each.transpose(1, 2), tokens.roll(-1).to(each.device)).backward()
    close(on_host(logits[0]), on_host(logits[1]))
    for actual, expected in zip(ours.parameters(), theirs.parameters(), strict=True):
        close(on_host(actual.grad), on_host(expected.grad))


@check
def extension() -> None:
    from torch.utils.cpp_extension import load_inline

    source = """
    __global__ void cubes(const float* x, float* y, int size) {
      const int at = blockIdx.x * blockDim.x + threadIdx.x;
      if (at < size) y[at] = x[at] * x[at] * x[at];
    }
    at::Tensor cube(at::Tensor x) {
      at::Tensor y = at::empty_like(x);
      cubes<<<(x.numel() + 255) / 256, 256>>>(x.data_ptr<float>(), y.data_ptr<float>(), x.numel());
      return y;
    }"""
    with tempfile.TemporaryDirectory() as folder:
        declaration = "at::Tensor cube(at::Tensor x);"
        module = load_inline("cubes", declaration, source, functions="cube", build_directory=folder)
    x = torch.randn(1000)
    close(on_host(module.cube(x.cuda())), x**3)


@check
def triton() -> None:
    from triton_kernels import multiply, softmax

    x = torch.randn(70, 300)
    close(on_host(softmax(x.cuda())), x.softmax(1))
    for kind in (torch.float16, torch.float32):
        a, b = torch.randn(100, 72).to(kind), torch.randn(72, 90).to(kind)
        close(on_host(multiply(a.cuda(), b.cuda())), a.double() @ b.double(), 2e-3)


@check
def bitsandbytes() -> None:
    from bitsandbytes import matmul_4bit
    from bitsandbytes.functional import dequantize_4bit, get_4bit_type, quantize_4bit

    weights = torch.randn(96, 256)
    blocks = weights.view(-1, 64)
    scales = blocks.abs().amax(1, keepdim=True)
    for form in ("nf4", "fp4"):
        code = get_4bit_type(form, "cpu")
        nearest = code[((blocks / scales)[..., None] - code).abs().argmin(-1)] * scales
        packed, state = quantize_4bit(weights.cuda(), blocksize=64, quant_type=form)
        close(on_host(dequantize_4bit(packed, state)), nearest.view_as(weights))
        for x in (torch.randn(1, 256), torch.randn(9, 256)):
            product = matmul_4bit(x.cuda(), packed.t(), state)
            close(on_host(product), x @ nearest.view_as(weights).T)


if __name__ == "__main__":
    torch.manual_seed(1)
    main("pytorch")
