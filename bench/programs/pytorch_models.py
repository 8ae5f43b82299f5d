"""Published architectures with random weights, in float, as PyTorch runs them by default."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers as hf
from serving import Turn, Workload, serve, timed
from torch import Tensor, nn

Model = tuple[nn.Module, dict[str, Tensor]]


def sample(values: Tensor) -> list[float]:
    flat = values.detach().flatten()
    return list(flat[:: max(1, len(flat) // 256)].tolist())


def on_device(make: Callable[[], Model], device: str) -> Model:
    torch.manual_seed(0)
    model, inputs = make()
    # Dropout draws other numbers on each device.
    for module in model.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0
    return model.to(device), {name: value.to(device) for name, value in inputs.items()}


def inference(make: Callable[[], Model], device: str) -> Turn:
    model, inputs = on_device(make, device)
    return timed(torch.inference_mode()(lambda: sample(model.eval()(**inputs)[0])))


def training(make: Callable[[], Model], device: str) -> Turn:
    model, inputs = on_device(make, device)
    optimizer = torch.optim.AdamW(model.train().parameters(), lr=1e-5)

    def step() -> list[float]:
        optimizer.zero_grad()
        loss = model(**inputs)[0]
        loss.backward()
        optimizer.step()
        return sample(loss)

    return timed(step)


def generation(device: str) -> Turn:
    model, inputs = on_device(partial(llama, 1, 16), device)
    options = {"max_new_tokens": 16, "min_new_tokens": 16, "do_sample": False, "pad_token_id": 0}
    options |= {"return_dict_in_generate": True, "output_logits": True}
    return timed(lambda: sample(model.eval().generate(**inputs, **options).logits[-1]))


def attention(device: str) -> Turn:
    torch.manual_seed(0)
    operands = [torch.randn(2, 8, 1024, 64).to(device) for _ in range(3)]
    return timed(lambda: sample(nn.functional.scaled_dot_product_attention(*operands)))


def tokens(batch: int, length: int) -> dict[str, Tensor]:
    return {"input_ids": torch.randint(1, 8000, (batch, length))}


def images(batch: int, size: int) -> dict[str, Tensor]:
    return {"pixel_values": torch.randn(batch, 3, size, size)}


def bert() -> Model:
    return hf.BertModel(hf.BertConfig(num_hidden_layers=4)), tokens(4, 128)


def llama(batch: int, length: int) -> Model:
    sizes = {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 8}
    config = hf.LlamaConfig(vocab_size=8192, num_attention_heads=9, num_key_value_heads=3, **sizes)
    return hf.LlamaForCausalLM(config), tokens(batch, length)


def vit() -> Model:
    sizes = {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6}
    return hf.ViTModel(hf.ViTConfig(num_attention_heads=6, **sizes)), images(4, 224)


def whisper() -> Model:
    model = hf.WhisperModel(hf.WhisperConfig()).encoder
    return model, {"input_features": torch.randn(1, 80, 3000)}


def resnet(batch: int, size: int, labelled: bool = False) -> Model:
    config = hf.ResNetConfig(
        layer_type="basic", depths=[2] * 4, hidden_sizes=[64, 128, 256, 512], num_labels=10
    )
    labels = {"labels": torch.randint(10, (batch,))} if labelled else {}
    return hf.ResNetForImageClassification(config), images(batch, size) | labels


def convnext() -> Model:
    return hf.ConvNextModel(hf.ConvNextConfig(depths=[2, 2, 4, 2])), images(2, 224)


def gpt2() -> Model:
    sizes = {"n_embd": 384, "n_head": 6, "n_layer": 4, "vocab_size": 8192}
    config = hf.GPT2Config(attn_pdrop=0, bos_token_id=0, eos_token_id=0, **sizes)
    inputs = tokens(4, 128)
    return hf.GPT2LMHeadModel(config), inputs | {"labels": inputs["input_ids"]}


def lstm() -> Model:
    layers = nn.ModuleList([nn.Embedding(8000, 256), nn.LSTM(256, 512, 2), nn.Linear(512, 8000)])

    def forward(input_ids: Tensor) -> tuple[Tensor]:
        scores = layers[2](layers[1](layers[0](input_ids))[0])
        return (nn.functional.cross_entropy(scores.flatten(0, 1), input_ids.flatten()),)

    model: Any = layers
    model.forward = forward
    return model, tokens(32, 16)


WORKLOADS: dict[str, Workload] = {
    "attention": attention,
    "bert": partial(inference, bert),
    "vit": partial(inference, vit),
    "whisper": partial(inference, whisper),
    "llama_prompt": partial(inference, partial(llama, 1, 256)),
    "llama_generation": generation,
    "resnet": partial(inference, partial(resnet, 4, 224)),
    "convnext": partial(inference, convnext),
    "gpt2_training": partial(training, gpt2),
    "resnet_training": partial(training, partial(resnet, 16, 64, labelled=True)),
    "lstm_training": partial(training, lstm),
}

serve(WORKLOADS)
