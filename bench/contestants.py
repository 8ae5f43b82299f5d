"""Starts and drives the processes that run the kernels; contestant.cpp has their commands."""

import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self

DEV = Path(__file__).resolve().parent.parent / "dev"
WITHOUT_CACHES = {"ANYWARP_CACHE_MIB": "0", "ANYWARP_DRAFTS": "never", "POCL_KERNEL_CACHE": "0"}


class ContestantError(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    name: str
    kind: str
    variables: dict[str, str]


def peer(name: str, environments: Path) -> Entry:
    """Installs it if need be."""
    environment = "openblas" if name == "native" else name
    subprocess.run([DEV, "environment", environment], check=True)
    prefix = environments / environment
    if name == "native":
        return Entry(name, "native", {"LD_LIBRARY_PATH": str(prefix / "lib")})
    # PoCL runs its environment's linker.
    path = f"{prefix / 'bin'}:{os.environ['PATH']}"
    return Entry(
        name, "opencl", {"OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors"), "PATH": path}
    )


class Contestant:
    """Is stopped between its turns, so that its idle threads cannot spin in another's."""

    def __init__(self, entry: Entry, folder: Path, cached: bool = True) -> None:
        # OPENBLAS_CORETYPE and its like would replace the library's own tuning.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
        self._process = subprocess.Popen(
            [folder / "contestant", entry.kind, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=inherited | entry.variables | ({} if cached else WITHOUT_CACHES),
        )
        self._process.send_signal(signal.SIGSTOP)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self._process.kill()
        self._process.communicate()

    def ask(self, command: str) -> list[float]:
        assert self._process.stdin and self._process.stdout
        self._process.send_signal(signal.SIGCONT)
        try:
            self._process.stdin.write(f"{command}\n".encode())
            answer = self._process.stdout.readline().decode(errors="replace").strip()
        except BrokenPipeError:
            answer = ""
        self._process.send_signal(signal.SIGSTOP)
        if not answer or answer.startswith("error"):
            raise ContestantError(answer.removeprefix("error ") or "it crashed")
        return [float(number) for number in answer.split()]
