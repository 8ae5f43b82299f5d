"""Generates the math libraries' tables of entry points, their jumps and their coverage page.

The entry points themselves are made by the compiler, from the bindings of api/math/binding.h.
CUDA 12 and 13 agree on every function that both have, which is checked here, so a binding that is
compiled against CUDA 13's headers serves both releases of a library.
"""

from dataclasses import dataclass
from pathlib import Path

import coverage_page
import headers
from emit import BANNER, jump_table
from headers import Prototype
from step import Step, parser
from symbols import Coverage, Symbols

# On the coverage page, a function stands for these forms of it too.
_UNLISTED_ENDINGS = ("_64", "_bufferSize", "_bufferSizeExt")


@dataclass(frozen=True)
class Description:
    name: str
    headers: tuple[str, ...]
    version_macros: str  # of the major, minor and patch numbers
    refused_header: str = ""  # an older API, whose declarations clash with the others

    @property
    def key(self) -> str:
        """Names its folder and its namespace."""
        return self.name.lower()


def _version_macros(prefix: str) -> str:
    return " ".join(f"{prefix}_VER_{part}" for part in ("MAJOR", "MINOR", "PATCH"))


LIBRARIES = [
    Description("cublas", ("cublas_v2.h", "cublasXt.h"), _version_macros("CUBLAS"), "cublas.h"),
    Description("cublasLt", ("cublasLt.h",), _version_macros("CUBLAS")),
    Description(
        "cusolver",
        ("cusolverDn.h", "cusolverSp.h", "cusolverSp_LOWLEVEL_PREVIEW.h", "cusolverRf.h"),
        _version_macros("CUSOLVER"),
    ),
    Description("cufft", ("cufftXt.h",), _version_macros("CUFFT")),
    Description("curand", ("curand.h",), _version_macros("CURAND")),
    Description("cusparse", ("cusparse.h",), _version_macros("CUSPARSE")),
    Description("cudnn", ("cudnn.h",), "CUDNN_MAJOR CUDNN_MINOR CUDNN_PATCHLEVEL"),
]


@dataclass(frozen=True)
class Release:
    cuda: str
    version: tuple[str, ...]  # major, minor and patch
    prototypes: dict[str, Prototype]


def read_release(compiler: str, library: Description, cuda: str, includes: list[Path]) -> Release:
    def read(names: tuple[str, ...], trailer: str = "") -> str:
        source = "".join(f"#include <{name}>\n" for name in names)
        return headers.preprocess_cxx(compiler, source + trailer, includes)

    text = read(library.headers, library.version_macros)
    older = read((library.refused_header,)) if library.refused_header else ""
    return Release(cuda, tuple(text.split()[-3:]), headers.prototypes(older + text, library.name))


class MathLibrary:
    def __init__(self, description: Description, releases: list[Release], symbols: Symbols) -> None:
        self.description = description
        self.key = description.key
        self.releases = releases
        self.prototypes: dict[str, Prototype] = {}
        for release in releases:
            for name, prototype in release.prototypes.items():
                if self.prototypes.setdefault(name, prototype) != prototype:
                    raise ValueError(f"{name} differs between CUDA 12 and 13")
        self.bindings = symbols.within(f"math::{self.key}::bindings")
        self.table = [(name, release.cuda) for release in releases for name in release.prototypes]

    def entries(self) -> str:
        lines = [
            f"namespace anywarp::math::{self.key} {{",
            "extern const StatusCodes kStatusCodes;",
        ]
        for release in self.releases:
            numbers = ", ".join([*release.version, release.cuda])
            lines.append(f"extern const Version kVersionInCuda{release.cuda}{{{numbers}}};")
        for name in self.prototypes:
            if name in self.bindings:
                lines.append(f"namespace bindings {{ extern const Binding {name}; }}")
            else:
                lines.append(f'static int {name}() {{ return refuse(kStatusCodes, "{name}"); }}')
        lines.append('extern "C" [[gnu::visibility("default")]]')
        lines.append(f"void* const anywarp_{self.key}_entries[] = {{")
        lines += [
            f"  bindings::{name}.cuda{cuda}," if name in self.bindings else f"  (void*){name},"
            for name, cuda in self.table
        ]
        return "\n".join([*lines, "}; }", ""])

    def jumps(self, release: Release) -> str:
        rows = [
            (name, index, name in self.bindings)
            for index, (name, cuda) in enumerate(self.table)
            if cuda == release.cuda
        ]
        return jump_table(self.key, rows)

    def sonames(self) -> str:
        majors = sorted({release.version[0] for release in self.releases})
        return ", ".join(f"lib{self.description.name}.so.{major}" for major in majors)

    def coverage(self) -> dict[str, Coverage]:
        return {
            name: self.bindings.get(name, Coverage.REFUSED)
            for name in self.prototypes
            if not name.endswith(_UNLISTED_ENDINGS)
        }


def main() -> None:
    arguments = parser(__doc__)
    for option in ("--cuda12", "--cuda13"):
        arguments.add_argument(option, required=True, type=Path, nargs="+", help="include folders")
    options = arguments.parse_args()

    step = Step(options)
    if not step.symbols:
        arguments.error("the bindings are read from --objects")
    entries = BANNER + '#include "api/math/entry_table.h"\n'
    coverage = {}
    for description in LIBRARIES:
        releases = [
            read_release(step.compiler, description, "12", options.cuda12),
            read_release(step.compiler, description, "13", options.cuda13),
        ]
        library = MathLibrary(description, releases, step.symbols)
        entries += library.entries()
        # Where the two releases have one soname, the newer is the library.
        for major, release in {release.version[0]: release for release in releases}.items():
            step.write(f"{library.key}{major}/jumps.c", library.jumps(release))
        coverage[library.sonames()] = library.coverage()
    step.write("entries.cpp", entries)
    step.write("math-coverage.md", coverage_page.math_text(coverage))


if __name__ == "__main__":
    main()
