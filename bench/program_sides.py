"""The programs, and the processes that run each on one side. programs/serving.py answers them."""

import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

HERE = Path(__file__).resolve().parent


class SideError(Exception):
    pass


@dataclass(frozen=True)
class Client:
    name: str
    script: str
    workloads: tuple[str, ...]
    tolerance: float  # of the largest result
    environment: str  # whose Python runs the script
    cpu_environment: str | None = None

    def install(self) -> None:
        subprocess.run([HERE.parent / "dev", "install-program", self.name], check=True)


PYTORCH_MODELS = (
    *("attention", "bert", "vit", "whisper", "llama_prompt", "llama_generation"),
    *("resnet", "convnext", "gpt2_training", "resnet_training", "lstm_training"),
)
LLAMA_PHASES = ("Q8_0_prompt", "Q8_0_generation", "Q4_0_prompt", "Q4_0_generation")
CLIENTS = [
    Client("pytorch", "pytorch_models", PYTORCH_MODELS, 1e-3, "pytorch"),
    Client("jax", "jax_models", ("transformer_gradient", "diffusion", "monte_carlo"), 1e-2, "jax"),
    Client("llama.cpp", "llama_models", LLAMA_PHASES, 0, "llama", "llama-native"),
    # The two sides' trajectories part, as do those of two runs on one side.
    Client("gromacs", "gromacs_water", ("water",), 1e-2, "build"),
    Client("openmm", "science", ("openmm_water",), 1e-3, "science"),
    # Its projectors for the two sides weigh a pixel differently.
    Client("astra", "science", ("astra_sirt",), 1e-2, "science"),
]


class Side:
    """Is stopped between its turns, so that its idle threads cannot spin in the other's."""

    def __init__(self, client: Client, environments: Path, launcher: Sequence[str | Path]) -> None:
        """With no launcher, it is the program's own CPU back end."""
        name = client.environment if launcher else client.cpu_environment or client.environment
        prefix = environments / name
        script = HERE / f"programs/{client.script}.py"
        self._command = [*launcher, prefix / "bin/python", "-B", script]
        self._command.append("cuda" if launcher else "cpu")
        # OPENBLAS_CORETYPE and its like would replace the library's own tuning.
        self._variables = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        self._variables |= {
            "CONDA_PREFIX": str(prefix),
            "PATH": f"{prefix / 'bin'}:{os.environ['PATH']}",
            "LLAMA_PREFIX": str(environments / "llama"),
            "GROMACS_PREFIX": str(environments / "gromacs"),
        }
        self._process: subprocess.Popen[str] | None = None

    def __enter__(self) -> Self:
        self._log = tempfile.TemporaryFile()
        return self

    def __exit__(self, *_: object) -> None:
        self._finish()
        self._log.close()

    def turn(self, workload: str) -> tuple[float, list[float]]:
        """Its seconds, and its results."""
        self._process = self._process or subprocess.Popen(
            self._command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env=self._variables,
            start_new_session=True,
        )
        assert self._process.stdin and self._process.stdout
        self._send(signal.SIGCONT)
        with suppress(BrokenPipeError):
            print(workload, file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        if not answer:
            self._finish()
            self._log.seek(0)
            raise SideError(f"it ended:\n{self._log.read()[-2000:].decode(errors='replace')}")
        self._send(signal.SIGSTOP)
        seconds, results = json.loads(answer)
        return seconds, results

    def _send(self, number: signal.Signals) -> None:
        assert self._process
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, number)

    def _finish(self) -> None:
        if self._process:
            self._send(signal.SIGCONT)
            self._process.communicate()
            self._process = None
