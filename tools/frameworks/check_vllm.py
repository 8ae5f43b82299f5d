"""vLLM and FlashInfer, as `anywarp env create vllm` installs them."""

import os
from typing import Any

import torch
from checks import check, close, expect, main
from servers import free_port, request, serving
from torch.nn import functional

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "The capital of France is"


@check
def vllm_server() -> str:
    """Against transformers on "cpu"."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    prompt = tokenizer(PROMPT, return_tensors="pt")
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    expected = tokenizer.decode(model.generate(**prompt, max_new_tokens=6)[0]).removeprefix(PROMPT)

    port = free_port()
    command = f"""vllm serve {MODEL} --host 127.0.0.1 --port {port} --enforce-eager
        --max-model-len 64 --max-num-batched-tokens 64 --max-num-seqs 2
        --gpu-memory-utilization 0.08 --kv-cache-memory-bytes {64 << 20}"""
    question = {"prompt": PROMPT, "max_tokens": 6, "temperature": 0}
    with serving(command.split(), port, "/v1/models", os.environ | {"VLLM_HOST_IP": "127.0.0.1"}):
        text = request(port, "/v1/completions", question)["choices"][0]["text"]
    return expect(text == expected, f"{text!r} against {expected!r}")


@check
def flashinfer() -> None:
    """It runs nvcc, and asks for machine code alone."""
    import flashinfer

    x, weight = torch.randn(4, 128).half(), torch.randn(128).half()
    normalized = flashinfer.rmsnorm(x.cuda(), weight.cuda())
    close(normalized.cpu(), functional.rms_norm(x.float(), (128,), weight.float(), 1e-6), 2e-3)

    query, (keys, values) = torch.randn(4, 64).half(), torch.randn(2, 50, 4, 64).half()
    decoded = flashinfer.single_decode_with_kv_cache(query.cuda(), keys.cuda(), values.cuda())
    by_head: list[Any] = [each.float().transpose(0, 1) for each in (query[None], keys, values)]
    close(decoded.cpu(), functional.scaled_dot_product_attention(*by_head)[:, 0], 2e-3)


if __name__ == "__main__":
    torch.manual_seed(1)
    main("vllm")
