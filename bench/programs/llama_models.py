"""SmolLM2-135M: conda-forge's CUDA build of llama.cpp, against one that is built for this machine.

Each side tries flash attention on and off, and counts the better. The result is the text that it
generates, as a number for each character.
"""

import json
import os
import subprocess
import time
from functools import partial
from pathlib import Path

from serving import THREADS, Turn, serve

PREFIX = Path(os.environ["LLAMA_PREFIX"])
PROMPT = "Monday, Tuesday, Wednesday,"
PROMPT_TOKENS, GENERATED_TOKENS, CHECKED_TOKENS = 256, 32, 4


def run_tool(name: str, model: Path, *options: str | int) -> str:
    command = [str(PREFIX / f"bin/llama-{name}"), "-m", str(model), "-ngl", "99"]
    command += map(str, ["-t", THREADS, *options])
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)


def with_cuda(model: Path, generates: bool) -> Turn:
    greedy = ("-c", 512, "-no-cnv", "--temp", 0, "--no-display-prompt")
    text = run_tool("completion", model, *greedy, "-n", CHECKED_TOKENS, "-p", PROMPT)
    sizes = ("-p", 0, "-n", GENERATED_TOKENS) if generates else ("-p", PROMPT_TOKENS, "-n", 0)

    def turn() -> tuple[float, list[float]]:
        tests = json.loads(run_tool("bench", model, *sizes, "-fa", "0,1", "-r", 1, "-o", "json"))
        if any("CUDA" not in test["backends"] or not test["gpu_info"] for test in tests):
            raise RuntimeError("llama.cpp found no device")
        return min(test["avg_ns"] for test in tests) / 1e9, [*map(ord, text.strip())]

    return turn


def natively(model: Path, generates: bool) -> Turn:
    """It does what llama-bench does, which the package does not build."""
    import llama_cpp

    threads = {"n_threads": THREADS, "n_threads_batch": THREADS}
    contexts = [
        llama_cpp.Llama(str(model), n_ctx=512, flash_attn=flash, verbose=False, **threads)
        for flash in (False, True)
    ]
    text = contexts[0](PROMPT, max_tokens=CHECKED_TOKENS, temperature=0)["choices"][0]["text"]
    tokens = [*range(100, 100 + (GENERATED_TOKENS if generates else PROMPT_TOKENS))]
    batches = [[token] for token in tokens] if generates else [tokens]

    def seconds_of(context: llama_cpp.Llama) -> float:
        context.reset()
        start = time.perf_counter()
        for batch in batches:
            context.eval(batch)
        return time.perf_counter() - start

    return lambda: (min(map(seconds_of, contexts)), [*map(ord, text.strip())])


def prepare(format: str, generates: bool, side: str) -> Turn:
    return (with_cuda if side == "cuda" else natively)(PREFIX / f"models/{format}.gguf", generates)


serve(
    {
        f"{format}_{phase}": partial(prepare, format, phase == "generation")
        for format in ("Q8_0", "Q4_0")
        for phase in ("prompt", "generation")
    }
)
