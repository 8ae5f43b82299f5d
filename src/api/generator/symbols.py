"""Learns what our sources define from the symbol tables of their objects."""

import subprocess
from enum import Enum, auto
from pathlib import Path


class Coverage(Enum):
    WORKS = auto()
    NO_EFFECT = auto()
    REFUSED = auto()


# The sections of the marks in api/coverage.h.
_MARKED = {"anywarp_no_effect": Coverage.NO_EFFECT, "anywarp_refuses": Coverage.REFUSED}


class Symbols:
    def __init__(self, nm: str, objects: list[Path]) -> None:
        command = [nm, "--defined-only", "--extern-only", "--demangle", "--format=sysv"]
        command += map(str, objects)
        listing = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
        rows = [line.split("|") for line in listing.splitlines() if "|" in line]
        self._coverage = {
            row[0].partition("(")[0].strip(): _MARKED.get(row[-1].strip(), Coverage.WORKS)
            for row in rows
        }

    def within(self, namespace: str) -> dict[str, Coverage]:
        """The functions and variables in a namespace of anywarp's, by their names from there."""
        prefix = f"anywarp::{namespace}::"
        return {
            name.removeprefix(prefix): coverage
            for name, coverage in self._coverage.items()
            if name.startswith(prefix)
        }
