"""Whisper and GPT-2 through transformers, and what starting PyTorch costs."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import numpy as np
from checks import check, expect, race
from speech import SENTENCE, spoken

Task = Callable[[], str]

os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


def transcription(device: str) -> Task:
    from transformers import AutoModelForSpeechSeq2Seq, AutoProcessor

    name = "openai/whisper-tiny"
    processor = AutoProcessor.from_pretrained(name)
    model = AutoModelForSpeechSeq2Seq.from_pretrained(name).to(device)
    features = processor(spoken(), sampling_rate=16000, return_tensors="pt").input_features

    def transcribe() -> str:
        tokens = model.generate(features.to(device), language="en")
        return str(processor.decode(tokens[0], skip_special_tokens=True))

    return transcribe


def continuation(device: str) -> Task:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "openai-community/gpt2"
    tokenizer = AutoTokenizer.from_pretrained(name)
    model = AutoModelForCausalLM.from_pretrained(name).to(device)
    prompt = tokenizer(SENTENCE, return_tensors="pt").to(device)
    return lambda: str(tokenizer.decode(model.generate(**prompt, max_new_tokens=32)[0]))


def compare(prepare: Callable[[str], Task]) -> str:
    ours, theirs = prepare("cuda"), prepare("cpu")
    text = ours()
    expect(text == theirs(), f"it wrote {text!r}")
    here, there = race(ours, theirs)
    return expect(
        here <= 2 * there, f"{here:.2f} against {there:.2f} s ({here / there:.2f}x), {text!r}"
    )


def cost_of(code: str, **variables: str) -> tuple[float, float]:
    """Of a process: seconds, and its peak of megabytes. Its rusage would count this one's peak."""
    start = time.perf_counter()
    status = subprocess.check_output(
        [sys.executable, "-B", "-c", f"{code}; print(open('/proc/self/status').read())"],
        env=os.environ | variables,
        cwd=os.path.dirname(__file__),
        text=True,
    )
    return time.perf_counter() - start, int(status.partition("VmHWM:")[2].split()[0]) / 1000


@check
def whisper() -> str:
    return compare(transcription)


@check
def gpt2() -> str:
    return compare(continuation)


@check
def warm_start() -> str:
    """Against the same on "cpu", without anywarp's loader."""
    code = "import torch; assert (torch.ones(9, device='{}') + 1).sum().item() == 18"
    rounds = [
        (cost_of(code.format("cuda")), cost_of(code.format("cpu"), LD_AUDIT="")) for _ in range(4)
    ]
    ours, theirs = np.min(rounds, axis=0)
    seconds, megabytes = ours - theirs
    return expect(seconds < 1 and megabytes < 200, f"adds {seconds:.2f} s and {megabytes:.0f} MB")


@check
def cold_start() -> str:
    """Whisper with an empty cache, against Whisper on "cpu"."""
    code = "import speech_and_text; speech_and_text.transcription('{}')()"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as cache:
        folders = {"ANYWARP_CACHE_DIR": cache, "PYTORCH_KERNEL_CACHE_PATH": cache}
        own = cost_of(code.format("cpu"))[0]
        seconds = cost_of(code.format("cuda"), ANYWARP_DRAFTS="auto", **folders)[0] - own
    return expect(seconds < 60, f"adds {seconds:.1f} s")
