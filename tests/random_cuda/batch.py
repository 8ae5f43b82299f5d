"""Builds a file of kernels for both sides, runs it, and compares the results."""

import hashlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from grammar.kernel import LAUNCH_MARK
from runner import RESULT_MARK, Launch, Result

HERE = Path(__file__).resolve().parent
HEADER = '#include "random_cuda.cuh"\n'
REFUSAL = "It runs on the CPU instead"
NVCC = ["nvcc", "-ptx", "-arch=compute_80", "-fmad=false", "-w", f"-I{HERE / 'include'}"]
HOST = ["clang++", "-std=c++20", "-fPIC", "-march=native", "-w", f"-I{HERE / 'include'}"]


class Verdict(Enum):
    AGREES = "agree"
    DIFFERS = "differ"
    FAILS = "fail"
    CRASHES = "crash"
    HANGS = "hang"
    REFUSED = "refused by name, and right on the CPU"
    LEFT_OUT = "not run, as they meet a subnormal and the device may flush it"
    ILLEGAL = "illegal"  # a fault of the generator


@dataclass(frozen=True)
class Run:
    result: Result | None
    messages: str
    status: int = 0


@dataclass(frozen=True)
class Outcome:
    name: str
    verdict: Verdict
    messages: str

    @property
    def fell_back(self) -> bool:
        return "thread engine" in self.messages


def execute(command: Sequence[str], given: str = "") -> tuple[int, str]:
    # A pipe could be held open by anywarp's compiler, which is a detached process.
    with tempfile.TemporaryFile("w+") as output:
        done = subprocess.run(
            command, input=given, text=True, stdout=output, stderr=output, check=False
        )
        output.seek(0)
        return done.returncode, output.read()


def build(command: Sequence[str]) -> None:
    status, output = execute(command)
    if status != 0:
        raise RuntimeError(f"{' '.join(command)} failed:\n{output}")


class Bench:
    """Keeps each file's PTX and expected results in a folder, for other devices and builds."""

    def __init__(self, folder: Path, command: Sequence[str], flushes: bool, timeout: int) -> None:
        self.folder, self.command, self.flushes, self.timeout = folder, command, flushes, timeout
        sources = [HERE / "oracle.cpp", HERE / "runner.py", *sorted(HERE.glob("include/*"))]
        self._version = b"".join(path.read_bytes() for path in sources) + str(NVCC[:-1]).encode()
        folder.mkdir(parents=True, exist_ok=True)

    def judge(self, kernels: str, keep: bool = True) -> list[Outcome]:
        sources = kernels.split(LAUNCH_MARK)[1:]
        launches = [json.loads(source.partition("\n")[0]) for source in sources]
        place = self.folder / self._key(kernels)
        if not place.exists():
            self._prepare(place, kernels, launches)
        expected = [Run(**run) for run in json.loads((place / "expected.json").read_text())]
        unfit = [self._unfit(x["name"], want) for x, want in zip(launches, expected, strict=True)]
        fit = [launch for launch, reason in zip(launches, unfit, strict=True) if not reason]
        actual = iter(self._run(self.command, place / "kernels.ptx", fit))
        if not keep:
            shutil.rmtree(place)
        return [
            reason or self._compare(launch["name"], want, next(actual))
            for launch, want, reason in zip(launches, expected, unfit, strict=True)
        ]

    def _unfit(self, name: str, want: Run) -> Outcome | None:
        """Why a kernel has no one right answer. The device has no say, so no fault hides here."""
        if not want.result:
            return Outcome(name, Verdict.ILLEGAL, f"{want.messages} ({want.status})")
        if self.flushes and want.result["subnormal"]:
            return Outcome(name, Verdict.LEFT_OUT, "")
        return None

    def _key(self, text: str) -> str:
        return hashlib.sha256(self._version + text.encode()).hexdigest()[:16]

    def _compare(self, name: str, want: Run, got: Run) -> Outcome:
        assert want.result
        if got.result and got.result["checksum"] == want.result["checksum"]:
            verdict = Verdict.REFUSED if REFUSAL in got.messages else Verdict.AGREES
        elif got.result:
            verdict = Verdict.DIFFERS
        elif -got.status in (signal.SIGPROF, signal.SIGALRM):
            verdict = Verdict.HANGS
        elif got.status < 0:
            verdict = Verdict.CRASHES
        else:
            verdict = Verdict.FAILS
        return Outcome(name, verdict, got.messages)

    def _oracle(self) -> Path:
        path = self.folder / f"oracle-{self._key('')}.o"
        if not path.exists():
            with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as made:
                options = ["-O1", "-U_FORTIFY_SOURCE", "-c", str(HERE / "oracle.cpp")]
                build([*HOST, *options, "-o", made.name])
            os.replace(made.name, path)
        return path

    def _prepare(self, place: Path, kernels: str, launches: list[Launch]) -> None:
        work = Path(tempfile.mkdtemp(dir=self.folder))
        source, library = work / "kernels.cu", work / "kernels.so"
        source.write_text(HEADER + kernels)
        build([*NVCC, str(source), "-o", str(work / "kernels.ptx")])
        options = ["-O0", "-ffp-contract=off", "-shared", "-fuse-ld=lld", str(self._oracle())]
        build([*HOST, *options, "-xc++", str(source), "-o", str(library)])
        runs = self._run([], library, launches)
        library.unlink()
        (work / "expected.json").write_text(json.dumps([vars(run) for run in runs]))
        try:
            work.rename(place)
        except OSError:  # another run has made the same
            shutil.rmtree(work)

    def _run(self, under: Sequence[str], file: Path, launches: list[Launch]) -> list[Run]:
        """Starts again after each kernel that ends the process."""
        runner = [sys.executable, "-BS", str(HERE / "runner.py"), str(file), str(self.timeout)]
        runs: list[Run] = []
        while len(runs) < len(launches):
            status, output = execute([*under, *runner], json.dumps(launches[len(runs) :]))
            messages: list[str] = []
            for line in output.splitlines():
                if line.startswith(RESULT_MARK):
                    runs.append(Run(json.loads(line.removeprefix(RESULT_MARK)), " ".join(messages)))
                    messages = []
                else:
                    messages.append(line)
            if len(runs) < len(launches):
                runs.append(Run(None, " ".join(messages), status))
        return runs
