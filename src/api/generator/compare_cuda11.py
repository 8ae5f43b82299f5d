"""Prints api/math/cuda11.toml, from the headers of CUDA 11.8's math libraries and of CUDA 12's.

The build does not run it, as those headers come only in wheels of a gigabyte: PyPI's
nvidia-{cublas,cudnn,cufft,curand,cusolver,cusparse,cuda-runtime,cuda-nvcc}-cu11, with cuDNN at 8.9.
"""

import argparse
import re
import textwrap
from pathlib import Path

from generate_math import LIBRARIES, Description, Release, read_headers, read_release

_INTRODUCTION = """\
# How the math libraries of CUDA 11.8 differ from those of CUDA 12, as generator/compare_cuda11.py
# finds it. CUDA 11's sonames refuse the functions that were dropped, and those that changed their
# parameters or take an enumeration whose values have changed.
"""


class Types:
    """What the names of types mean in one release."""

    def __init__(self, text: str) -> None:
        self.aliases = {
            name: kind
            for kind, name in re.findall(r"typedef (?:struct |enum )?([\w ]+?[ *]+)(\w+) ?;", text)
        }
        self.enumerations: dict[str, dict[str, int]] = {}
        known: dict[str, int] = {}
        for tag, body, name in re.findall(r"enum (\w*) ?\{( ?CU[^}]*)\} ?(\w*)", text):
            value, members = -1, {}
            for entry in filter(str.strip, body.split(",")):
                key, _, expression = entry.partition("=")
                expression = re.sub(r"(?<=\d)[uU]\b", "", expression)
                value = eval(expression, {}, known) if expression else value + 1
                known[key.strip()] = members[key.strip()] = value
            self.enumerations[name or tag] = members

    def plain(self, kind: str) -> str:
        """Without `const` and aliases, which do not bear on a call."""
        words = [word for word in re.findall(r"\w+|\*", kind) if word != "const"]
        return " ".join(
            self.plain(self.aliases[word]) if self.aliases.get(word, word).strip() != word else word
            for word in words
        )


def changed_functions(old: Release, new: Release, types: tuple[Types, Types]) -> list[str]:
    before, after = types
    renumbered = {
        name
        for name, members in before.enumerations.items()
        if name != "cudnnStatus_t"  # api/cudnn/release8.h translates it
        and any(after.enumerations.get(name, {}).get(key, it) != it for key, it in members.items())
    }
    changed = []
    for name in old.prototypes.keys() & new.prototypes.keys():
        first, second = old.prototypes[name], new.prototypes[name]
        kinds = [before.plain(kind) for kind in (first.result, *first.parameters)]
        if kinds != [after.plain(kind) for kind in (second.result, *second.parameters)] or (
            renumbered & set(" ".join(kinds).split())
        ):
            changed.append(name)
    return changed


def section(compiler: str, library: Description, cuda11: list[Path], cuda12: list[Path]) -> str:
    old = read_release(compiler, library, "11", cuda11)
    new = read_release(compiler, library, "12", cuda12)
    before, after = (Types(read_headers(compiler, library.headers, it)) for it in (cuda11, cuda12))
    lists = {
        "dropped": list(old.prototypes.keys() - new.prototypes.keys()),
        "changed": changed_functions(old, new, (before, after)),
    }
    lines = [f"[{library.name}]", f'version = "{".".join(old.version)}"']
    for key, names in lists.items():
        text = textwrap.fill(" ".join(sorted(names)), 100)
        lines.append(f'{key} = """\n{text}\n"""' if names else f'{key} = ""')
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True, help="a C compiler, to preprocess with")
    for option in ("--cuda11", "--cuda12"):
        parser.add_argument(option, required=True, type=Path, nargs="+", help="include folders")
    options = parser.parse_args()
    sections = [section(options.compiler, it, options.cuda11, options.cuda12) for it in LIBRARIES]
    print(_INTRODUCTION, "\n\n".join(sections), sep="\n")


if __name__ == "__main__":
    main()
