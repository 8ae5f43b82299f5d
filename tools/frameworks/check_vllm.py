"""vLLM, as `anywarp env create vllm` installs it."""

import os

import torch
from checks import check, expect, main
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


if __name__ == "__main__":
    main("vllm")
