"""Decides, for each function that a replaced library exports, what serves it."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from headers import Prototype

_PER_THREAD = re.compile(r"_pt(sz|ds)$")
_VERSION = re.compile(r"_v(\d)$")


class Coverage(Enum):
    WORKS = auto()
    NO_EFFECT = auto()
    REFUSED = auto()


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

    def scan(self, sources: list[Path]) -> None:
        """Finds definitions such as `void driver::cuInit(`, and the comment that may mark one."""
        pattern = re.compile(
            rf"^((?:///.*\n)*)(\w[\w *]*?)\s{self.namespace}::(\w+)\(", re.MULTILINE
        )
        for source in sources:
            for comment, result, name in pattern.findall(source.read_text()):
                if name in self.prototypes:
                    self.definitions[name] = Definition(
                        self.namespace, self.prototypes[name], result, _coverage(comment)
                    )

    def forward(self, table: Path, version: str, driver: "Library") -> None:
        """Reads the table of runtime functions that are a driver function under another name."""
        targets = {}
        for line in table.read_text().splitlines():
            if words := line.partition("#")[0].split():
                targets[words[0]] = words[1] if words[1:] else "cu" + words[0].removeprefix("cuda")
        for name, prototype in self.prototypes.items():
            target = targets.get(f"{name}@{version}") or targets.get(base_name(name))
            if target and not is_per_thread(name):
                self.forwards[name] = _driver_definition(driver, target, prototype)


def _coverage(comment: str) -> Coverage:
    if comment.startswith("/// No effect"):
        return Coverage.NO_EFFECT
    return Coverage.REFUSED if comment.startswith("/// Refused") else Coverage.WORKS


def _driver_definition(driver: Library, target: str, caller: Prototype) -> Definition:
    candidates = [target.removesuffix("_v1")] if _VERSION.search(target) else versions(target)
    for candidate in candidates:
        found = driver.served_by(candidate)
        if found and len(found.prototype.parameters) == len(caller.parameters):
            return found
    raise ValueError(f"no version of {target} is defined with the parameters of {caller.name}")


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
