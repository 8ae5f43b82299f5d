"""Reads function prototypes and enumerations out of NVIDIA's headers."""

import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

_ATTRIBUTE = re.compile(r"__attribute__\s*\(\((?:[^()]|\([^()]*\))*\)\)")
_PARAMETER_NAME = re.compile(r"(?<=[\s*])\w+$")
_TYPE_WORDS = {"int", "unsigned", "long", "char", "short"}


@dataclass(frozen=True)
class Prototype:
    name: str
    result: str
    parameters: tuple[str, ...]  # their types
    names: tuple[str, ...] = field(default=(), compare=False)

    def declared(self) -> str:
        return ", ".join(f"{kind} a{index}" for index, kind in enumerate(self.parameters))

    def arguments(self) -> list[str]:
        return [f"a{index}" for index in range(len(self.parameters))]


def preprocess(compiler: str, header: Path, *includes: Path) -> str:
    """The macro makes a header declare every exported version of its functions."""
    command = [compiler, "-E", "-P", "-w", "-x", "c", "-D__CUDA_API_VERSION_INTERNAL"]
    command += [*(f"-I{include}" for include in includes), str(header)]
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return " ".join(_ATTRIBUTE.sub("", text).split())


def preprocess_cxx(compiler: str, source: str, includes: list[Path]) -> str:
    """Without the headers of the 16-bit types, which are long and declare no entry point."""
    command = [compiler, "-E", "-P", "-w", "-x", "c++", "-D__CUDA_FP16_H__", "-D__CUDA_BF16_H__"]
    command += [f"-I{include}" for include in includes]
    run = subprocess.run(
        [*command, "-"], input=source, check=True, stdout=subprocess.PIPE, text=True
    )
    return " ".join(re.sub(r"\[\[.*?\]\]", "", _ATTRIBUTE.sub("", run.stdout)).split())


def _tidy_type(text: str) -> str:
    """Without `struct` and `enum`, which could declare a new type inside our namespace."""
    text = re.sub(r"\b(struct|enum|extern)\b", "", text)
    return re.sub(r"\s*\*", "*", " ".join(text.split()))


def _parameter(text: str) -> tuple[str, str]:
    """Its type and its name. An array is a pointer."""
    text, bracket, _ = text.partition("=")[0].strip().partition("[")
    name = _PARAMETER_NAME.search(text)
    if not name or name[0] in _TYPE_WORDS:
        return _tidy_type(text), ""
    return _tidy_type(text[: name.start()] + ("*" if bracket else "")), name[0]


def prototypes(text: str, prefix: str) -> dict[str, Prototype]:
    pattern = re.compile(rf"([\w *]+?[ *])({prefix}\w+) ?\(([^()]*)\)")
    found = {}
    for statement in re.split(r"[;{}]", text):
        match = pattern.fullmatch(statement.strip().removeprefix('extern "C" '))
        if match and not match[1].startswith(("typedef", "return", "static")):
            listed = [_parameter(p) for p in match[3].split(",") if p.strip() not in ("", "void")]
            types, names = tuple(p[0] for p in listed), tuple(p[1] for p in listed)
            found[match[2]] = Prototype(match[2], _tidy_type(match[1]), types, names)
    return found


def interop_names(header: Path) -> set[str]:
    """The graphics headers include others that we lack, so only their names are read."""
    text = header.read_text(errors="replace")
    names = set(re.findall(r"\b(?:CUDAAPI|CUDARTAPI)\s+(cu\w+)\s*\(", text))
    for suffix, name in re.findall(r"#define\s+cu\w+\s+(?:__CUDA_API_(PT..)\()?(cu\w+)", text):
        names |= {name, f"{name}_{suffix.lower()}"} if suffix else {name}
    return names


def enumerators(text: str, tag: str) -> dict[int, str]:
    body = re.search(rf"enum {tag} ?\{{([^}}]*)\}}", text)
    if not body:
        raise ValueError(f"the header has no enum {tag}")
    return {int(value): name for name, value in re.findall(r"(\w+) ?= ?(\d+)", body[1])}


def introductions(typedefs: str) -> dict[str, list[int]]:
    """For each function of cudaTypedefs.h, the CUDA versions that gave it a new symbol."""
    versions: dict[str, set[int]] = {}
    for name, version in re.findall(r"\*PFN_(cu\w+?)_v(\d{4,5})\)", typedefs):
        versions.setdefault(name, set()).add(int(version))
    return {name: sorted(found) for name, found in versions.items()}
