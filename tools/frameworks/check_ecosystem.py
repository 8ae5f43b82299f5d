"""Libraries that bring kernels of their own to PyTorch's models, against results on "cpu"."""

import copy
import os
import tempfile
from typing import Any

import torch
from checks import check, expect, main
from llama_model import llama
from servers import free_port
from speech import SENTENCE, spoken
from torch.nn import functional

VOCABULARY = 64
TOKENS = torch.randint(VOCABULARY, (2, 16), generator=torch.Generator().manual_seed(1))


def compare_losses(ours: list[float], theirs: list[float], tolerance: float) -> str:
    gap = max(abs(here - there) for here, there in zip(ours, theirs, strict=True)) / theirs[0]
    figures = f"loss {theirs[0]:.3f} to {theirs[-1]:.3f}, followed within {gap:.1e}"
    return expect(theirs[-1] < 0.9 * theirs[0] and gap < tolerance, figures)


def qlora_losses(folder: str, device: str) -> list[float]:
    from bitsandbytes.nn import Linear4bit
    from bitsandbytes.optim import AdamW8bit
    from peft import LoraConfig, get_peft_model
    from transformers import AutoModelForCausalLM, BitsAndBytesConfig

    quantization = BitsAndBytesConfig(
        load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True
    )
    base = AutoModelForCausalLM.from_pretrained(
        folder, quantization_config=quantization, device_map=device
    )
    quantized = [it.weight.device.type for it in base.modules() if isinstance(it, Linear4bit)]
    expect(set(quantized) == {device}, f"the quantized layers are on {quantized}")
    torch.manual_seed(1)  # the adapters are drawn on the host
    model = get_peft_model(base, LoraConfig(r=8, target_modules="all-linear")).train()
    adapters = [it for it in model.parameters() if it.requires_grad]
    optimizer = AdamW8bit(adapters, 3e-3, min_8bit_size=256)
    tokens, history = TOKENS.to(device), []
    for _ in range(10):
        loss = model(tokens, labels=tokens).loss
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        history.append(loss.item())
    return history


@check
def qlora() -> str:
    """peft's adapters on bitsandbytes' NF4 weights, with its 8-bit optimizer."""
    from transformers import LlamaConfig, LlamaForCausalLM

    shape = LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=2,
        initializer_range=0.1,
    )
    with tempfile.TemporaryDirectory() as folder:
        LlamaForCausalLM(shape).save_pretrained(folder)
        return compare_losses(qlora_losses(folder, "cuda"), qlora_losses(folder, "cpu"), 2e-3)


def losses(model: Any, optimizer: Any, backward: Any, device: Any) -> list[float]:
    tokens, history = TOKENS.to(device), []
    for _ in range(10):
        loss = functional.cross_entropy(model(tokens).transpose(1, 2), tokens.roll(-1))
        backward(loss)
        optimizer.step()
        optimizer.zero_grad()
        history.append(loss.item())
    return history


@check
def deepspeed() -> str:
    """ZeRO's second stage through accelerate, with the fused Adam that DeepSpeed builds by nvcc."""
    from accelerate import Accelerator, DeepSpeedPlugin
    from accelerate.utils import DummyOptim

    os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(free_port()))
    os.environ.update(RANK="0", LOCAL_RANK="0", WORLD_SIZE="1", NCCL_SOCKET_IFNAME="=lo")
    adam = {"lr": 3e-3, "weight_decay": 0.01}
    settings = {
        "train_micro_batch_size_per_gpu": len(TOKENS),
        "gradient_clipping": 0.0,
        "optimizer": {"type": "AdamW", "params": adam},
        "zero_optimization": {"stage": 2, "reduce_bucket_size": 1 << 16},
    }
    accelerator = Accelerator(deepspeed_plugin=DeepSpeedPlugin(settings))
    theirs = llama(VOCABULARY, width=32, heads=4, layers=2)
    ours = copy.deepcopy(theirs)
    engine, optimizer = accelerator.prepare(ours, DummyOptim(ours.parameters()))
    used = engine.device.type, type(engine.basic_optimizer).__name__
    expect(used == ("cuda", "FusedAdam"), f"it uses {used}")
    history = losses(engine, optimizer, accelerator.backward, engine.device)
    accelerator.end_training()
    reference = torch.optim.AdamW(theirs.parameters(), **adam)
    return compare_losses(history, losses(theirs, reference, torch.Tensor.backward, "cpu"), 1e-4)


@check
def faster_whisper() -> str:
    """CTranslate2 runs it, with a beam search, in three of its formats."""
    from ctranslate2.converters import TransformersConverter
    from faster_whisper import WhisperModel

    def transcribe(folder: str, device: str, kind: str) -> tuple[str, float]:
        model = WhisperModel(folder, device, compute_type=kind)
        (segment,), _ = model.transcribe(spoken().astype("f"), language="en", beam_size=2)
        return segment.text.strip(), segment.avg_logprob

    # The CPU has no halves. Rounding to 8 bits magnifies any difference in the last place.
    formats = (
        ("float32", "float32", 1e-4),
        ("float16", "float32", 2e-3),
        ("int8_float32", "int8_float32", 0.05),
    )
    converter = TransformersConverter("openai/whisper-tiny", copy_files=["tokenizer.json"])
    with tempfile.TemporaryDirectory() as scratch:
        folder = converter.convert(f"{scratch}/model")
        figures = "the same text, with a mean log-probability within"
        for kind, on_host, tolerance in formats:
            text, found = transcribe(folder, "cuda", kind)
            wanted, expected = transcribe(folder, "cpu", on_host)
            same = text == wanted and text.startswith(SENTENCE[:19])
            expect(same, f'in {kind} it wrote {text!r}, and on "cpu" {wanted!r}')
            figures += f" {abs(found - expected):.1e} ({kind})"
            expect(abs(found - expected) < tolerance, figures)
    return figures


if __name__ == "__main__":
    torch.manual_seed(1)
    main("ecosystem")
