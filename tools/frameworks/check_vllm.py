"""vLLM, and the FlashInfer that comes with it, as `anywarp env create vllm` installs them."""

import os

import torch
from checks import check, close, expect, main
from plain_attention import attention
from servers import free_port, request, serving

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "The capital of France is"


@check
def vllm_server() -> str:
    """It computes in bfloat16, which may break a near tie another way. So each of its tokens must
    have nearly the probability that transformers on "cpu" gives it, and nearly the highest."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    port = free_port()
    command = f"""vllm serve {MODEL} --host 127.0.0.1 --port {port} --enforce-eager
        --max-model-len 64 --max-num-batched-tokens 64 --max-num-seqs 2
        --gpu-memory-utilization 0.08 --kv-cache-memory-bytes {64 << 20}"""
    question = {"prompt": PROMPT, "max_tokens": 6, "temperature": 0, "logprobs": 0}
    with serving(command.split(), port, "/v1/models", os.environ | {"VLLM_HOST_IP": "127.0.0.1"}):
        answer = request(port, "/v1/completions", question)["choices"][0]
    reported = torch.tensor(answer["logprobs"]["token_logprobs"])

    tokens = torch.tensor(AutoTokenizer.from_pretrained(MODEL).encode(PROMPT + answer["text"]))
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    expected = model(tokens[None, :-1]).logits[0, -6:].detach().log_softmax(1)
    chosen = expected.gather(1, tokens[-6:, None])[:, 0]
    worst = float(torch.cat([reported - chosen, expected.amax(1) - chosen]).abs().max())
    # Two steps of bfloat16, for logits between 16 and 32.
    return expect(worst < 0.25, f"{answer['text']!r}, with log-probabilities within {worst:.3f}")


@check
def flashinfer() -> None:
    """It builds each operation by nvcc, for machine code alone."""
    import flashinfer

    tolerance = 2 * torch.finfo(torch.half).eps
    x, weights = torch.randn(4, 128).half(), torch.randn(128).half()
    expected = torch.nn.functional.rms_norm(x.double(), (128,), weights.double(), 1e-6)
    close(flashinfer.rmsnorm(x.cuda(), weights.cuda()).cpu(), expected, tolerance)

    q, (k, v) = torch.randn(1, 4, 64).half(), torch.randn(2, 300, 2, 64).half()
    decoded = flashinfer.single_decode_with_kv_cache(q[0].cuda(), k.cuda(), v.cuda())
    close(decoded.cpu(), attention(q, k, v, causal=False)[0], tolerance)


if __name__ == "__main__":
    torch.manual_seed(1)
    main("vllm")
