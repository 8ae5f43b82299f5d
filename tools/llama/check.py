"""Runs conda-forge's CUDA build of llama.cpp under anywarp, against its own CPU back end."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FORMATS = ("F16", "Q8_0", "Q4_0")
PROMPT, ANSWER = "Monday, Tuesday, Wednesday,", "Thursday"
TEXT = HERE.parent.parent / "docs/architecture.md"
CONTEXT = ("-c", "512", "--no-warmup")
PERPLEXITY_TOLERANCE = 0.01
GROWTH_TOLERANCE = 0.01


class Failure(Exception):
    pass


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    result = subprocess.run(
        command, stdin=subprocess.DEVNULL, capture_output=True, errors="replace", check=False
    )
    if result.returncode != 0:
        raise Failure(f"it ended with status {result.returncode}:\n{result.stderr[-2000:]}")
    return result


def expect_offloaded(log: str) -> None:
    """llama.cpp goes on with its CPU back end if it finds no device."""
    if not re.search(r"offloaded (\d+)/\1 layers", log) or "CUDA0 model buffer" not in log:
        raise Failure(f"not all layers were offloaded:\n{log[-2000:]}")
    if refusals := re.findall(r".*It runs on the CPU instead.*", log):
        raise Failure("\n".join(refusals))


def perplexity(log: str) -> float:
    found = re.search(r"Final estimate: PPL = ([\d.]+)", log)
    if not found:
        raise Failure(f"there is no perplexity:\n{log[-2000:]}")
    return float(found[1])


def resident_mib(process: int) -> float:
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20


@dataclass
class Llama:
    prefix: Path
    anywarp: Path

    def model(self, format: str) -> Path:
        path = self.prefix / f"models/{format}.gguf"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            unfinished = path.with_suffix(".partial")
            if format == "F16":
                run(sys.executable, "-B", HERE / "convert.py", MODEL, unfinished)
            else:
                run(*self.tool("", "quantize"), self.model("F16"), unfinished, format)
            unfinished.rename(path)
        return path

    def describe(self, format: str) -> str:
        return f"{self.model(format).stat().st_size / 2**20:.0f} MiB"

    def tool(self, device: str, name: str) -> list[str | Path]:
        """With no device to see, llama.cpp uses its own back end. It still needs a libcuda."""
        choice = [f"--device={device}", "--"] if device else ["--", "env", "CUDA_VISIBLE_DEVICES="]
        return [self.anywarp, "run", *choice, self.prefix / f"bin/llama-{name}"]

    def command(self, device: str, name: str, format: str, *options: str) -> list[str | Path]:
        return [*self.tool(device, name), "-m", self.model(format), "-ngl", "99", *options]

    def generate(self, device: str, format: str, attention: str) -> str:
        options = ("-fa", attention, *CONTEXT)
        greedy = ("-no-cnv", "--temp", "0", "-n", "16", "-p", PROMPT)
        generated = run(*self.command(device, "completion", format, *options, *greedy))
        expect_offloaded(generated.stderr)
        text = generated.stdout.strip()
        if ANSWER not in text:
            raise Failure(f"it wrote {text!r}")
        return repr(text)

    def compare(self, device: str, format: str, attention: str, tokens: int) -> str:
        text = self.generate(device, format, attention)
        options = ("-fa", attention, *CONTEXT)
        scoring = (*options, "-b", "512", "-f", str(TEXT), "--chunks", str(tokens // 512))
        log = run(*self.command(device, "perplexity", format, *scoring)).stderr
        expect_offloaded(log)
        ours = perplexity(log)
        theirs = perplexity(run(*self.command("", "perplexity", format, *scoring)).stderr)
        figures = f"perplexity {ours:.3f} against {theirs:.3f} ({ours / theirs - 1:+.2%})"
        if not abs(ours / theirs - 1) <= PERPLEXITY_TOLERANCE:
            raise Failure(figures)
        return f"{figures}, {text}"

    def endure(self, minutes: float) -> str:
        """The first third is left out: in it the context fills and the kernels are compiled."""
        endless = ("-no-cnv", "-n", "-1", "--ignore-eos", "--context-shift", "-c", "256")
        command = self.command("cpu", "completion", "Q8_0", *endless, "-p", PROMPT)
        sizes: list[float] = []
        written = []
        with tempfile.TemporaryFile() as text, tempfile.TemporaryFile("w+") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=text, stderr=log)
            try:
                while len(sizes) < 90 and process.poll() is None:
                    time.sleep(minutes * 60 / 90)
                    sizes.append(resident_mib(process.pid))
                    written.append(os.fstat(text.fileno()).st_size)
                ended = process.poll() is not None
            finally:
                process.kill()
                process.wait()
            log.seek(0)
            messages = log.read()
        if ended or written[-1] == written[60]:
            raise Failure(f"it stopped writing:\n{messages[-2000:]}")
        expect_offloaded(messages)
        settled, peak = sizes[29], max(sizes[30:])
        figures = f"{settled:.1f} MiB after a third, then at most {peak:.1f}"
        if peak > settled * (1 + GROWTH_TOLERANCE):
            raise Failure(figures)
        return f"{figures}; {written[-1]} bytes of text"


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev compat llama", description=__doc__)
    parser.add_argument("--anywarp", required=True, type=Path, help=argparse.SUPPRESS)
    parts = ("models", "cpu", "vulkan", "memory")
    parser.add_argument("--only", choices=parts, help="run one part")
    parser.add_argument("--minutes", type=float, default=15, help="of the check of memory")
    options = parser.parse_args()
    llama = Llama(Path(sys.prefix), options.anywarp)

    checks = [("models", format, partial(llama.describe, format)) for format in FORMATS]
    checks += [
        ("cpu", f"{format}, flash attention {on}", partial(llama.compare, "cpu", format, on, 1024))
        for format in FORMATS
        for on in ("on", "off")
    ]
    checks.append(
        ("vulkan", "F16 on lavapipe", partial(llama.compare, "vulkan", "F16", "off", 512))
    )
    # Its perplexity would take lavapipe over ten minutes, and that of a short text is too noisy.
    checks.append(("vulkan", "Q8_0 on lavapipe", partial(llama.generate, "vulkan", "Q8_0", "on")))
    checks.append(("memory", f"{options.minutes} minutes", partial(llama.endure, options.minutes)))
    status = 0
    for part, title, check in checks:
        if options.only in (None, part):
            try:
                print(f"{part}, {title}: {check()}", flush=True)
            except Failure as failure:
                print(f"{part}, {title}: FAILED: {failure}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
