"""ollama's server, with a model on the device and then on its own CPU back end."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from checks import check, expect, main
from servers import free_port, request, serving

CONVERTER = Path(__file__).parent.parent / "llama/convert.py"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PROMPT = "Monday, Tuesday, Wednesday,"


def generate(port: int, **options: int) -> tuple[Any, float]:
    """The answer, and the share of the model that lay on the device."""
    options |= {"temperature": 0, "num_predict": 6, "num_ctx": 256}
    question = {"model": "small", "prompt": PROMPT, "raw": True, "stream": False, "logprobs": True}
    answer = request(port, "/api/generate", question | {"options": options})
    (loaded,) = request(port, "/api/ps")["models"]
    return answer, loaded["size_vram"] / loaded["size"]


@check
def ollama_server() -> str:
    port = free_port()
    with tempfile.TemporaryDirectory() as home:
        subprocess.run([sys.executable, "-B", CONVERTER, MODEL, f"{home}/model.gguf"], check=True)
        Path(home, "Modelfile").write_text("FROM ./model.gguf\n")
        variables = os.environ | {
            "HOME": home,
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_MODELS": f"{home}/models",
            "OLLAMA_NO_CLOUD": "1",
        }
        with serving(["ollama", "serve"], port, "/api/version", variables):
            create = ["ollama", "create", "small"]
            subprocess.run(create, cwd=home, env=variables, capture_output=True, check=True)
            (ours, offloaded), (theirs, left) = generate(port), generate(port, num_gpu=0)
    expect((offloaded, left) == (1, 0), f"{offloaded:.0%} and {left:.0%} were on the device")
    text = ours["response"]
    expect(text == theirs["response"], f"it wrote {text!r}, not {theirs['response']!r}")
    pairs = zip(ours["logprobs"], theirs["logprobs"], strict=True)
    worst = max(abs(here["logprob"] - there["logprob"]) for here, there in pairs)
    return expect(worst < 0.05, f"{text!r}, with log-probabilities within {worst:.3f}")


if __name__ == "__main__":
    main("ollama")
