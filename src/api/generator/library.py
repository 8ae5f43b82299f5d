"""Decides, for each function that a replaced library exports, what serves it."""

import re
from dataclasses import dataclass, field

from headers import Prototype
from symbols import Coverage, Symbols

_PER_THREAD = re.compile(r"_pt(sz|ds)$")
_VERSION = re.compile(r"_v(\d)$")

STATUS_TYPES = ("CUresult", "cudaError_t", "nvmlReturn_t", "ncclResult_t")

# Where NVIDIA's function returns a status, ours returns nothing and throws to fail. These return
# whether the work is done, or a status that is an answer and no failure.
_RESULTS = {
    "cuEventQuery": "bool",
    "cuStreamQuery": "bool",
    "cudaGetLastError": "cudaError_t",
    "cudaPeekAtLastError": "cudaError_t",
    "ncclCommInitRank": "ncclResult_t",
    "ncclCommInitRankConfig": "ncclResult_t",
    "ncclCommInitRankScalable": "ncclResult_t",
    "ncclCommShrink": "ncclResult_t",
    "nvmlDeviceGetComputeRunningProcesses": "nvmlReturn_t",
    "nvmlDeviceGetComputeRunningProcesses_v2": "nvmlReturn_t",
    "nvmlDeviceGetComputeRunningProcesses_v3": "nvmlReturn_t",
    "nvmlDeviceGetHandleByUUIDV": "nvmlReturn_t",
    "nvmlDeviceGetMemoryInfo_v2": "nvmlReturn_t",
    "nvmlDeviceGetName": "nvmlReturn_t",
    "nvmlDeviceGetProcessUtilization": "nvmlReturn_t",
    "nvmlDeviceGetUUID": "nvmlReturn_t",
    "nvmlSystemGetDriverVersion": "nvmlReturn_t",
    "nvmlSystemGetNVMLVersion": "nvmlReturn_t",
}


@dataclass(frozen=True)
class Definition:
    """A function that our sources define."""

    namespace: str
    prototype: Prototype
    result: str
    coverage: Coverage


@dataclass
class Library:
    key: str  # names its generated files and its table of entries
    soname: str
    namespace: str
    prototypes: dict[str, Prototype]
    interop: set[str] = field(default_factory=set)
    definitions: dict[str, Definition] = field(default_factory=dict)
    forwards: dict[str, Definition] = field(default_factory=dict)

    def exports(self) -> list[str]:
        return sorted(self.prototypes.keys() | self.interop)

    def served_by(self, export: str) -> Definition | None:
        """Its own definition, a forward, or that of another version with the same parameters."""
        name = without_stream_suffix(export)
        if name not in self.prototypes:
            return None
        if found := self.definitions.get(name) or self.forwards.get(name):
            return found
        for other in versions(name):
            found = self.definitions.get(other)
            if found and found.prototype.parameters == self.prototypes[name].parameters:
                return found
        return None

    def our_result(self, name: str) -> str:
        theirs = self.prototypes[name].result
        return _RESULTS.get(name, "void" if theirs in STATUS_TYPES else theirs)

    def find_definitions(self, symbols: Symbols) -> None:
        for name, coverage in symbols.within(f"{self.namespace}::{self.key}").items():
            if prototype := self.prototypes.get(name):
                result = self.our_result(name)
                self.definitions[name] = Definition(self.namespace, prototype, result, coverage)

    def find_forwards(self, symbols: Symbols, driver: "Library") -> None:
        """The rows of cudart/forwards.cpp."""
        for pair in symbols.within(f"{self.namespace}::{self.key}::forwards"):
            name, target = pair.split("::")
            if name in self.definitions or name in self.forwards:
                raise ValueError(f"{name} is served twice")
            if target not in driver.definitions:
                raise ValueError(f"{name} is forwarded to {target}, which is not defined")
            self.forwards[name] = driver.definitions[target]


def is_per_thread(name: str) -> bool:
    return bool(_PER_THREAD.search(name))


def without_stream_suffix(name: str) -> str:
    return _PER_THREAD.sub("", name)


def base_name(name: str) -> str:
    return _VERSION.sub("", without_stream_suffix(name))


def versions(name: str) -> list[str]:
    """The symbols that a function may have had, newest first."""
    base = base_name(name)
    return [f"{base}_v{number}" for number in (4, 3, 2)] + [base]
