"""Generates the math libraries' tables of entry points, their jumps and their coverage page.

The entry points themselves are made by the compiler, from the bindings of api/math/binding.h.
CUDA 12 and 13 agree on every function that both have, which is checked here, so a binding that is
compiled against CUDA 13's headers serves both releases of a library. It serves CUDA 11's too, but
for the functions that api/math/cuda11.toml lists.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import coverage_page
import headers
import tomllib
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
    prefix: str = ""  # of its functions, if that is not its name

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
    Description("cufftw", ("cufftw.h",), _version_macros("CUFFT"), prefix="fftw"),
    Description("curand", ("curand.h",), _version_macros("CURAND")),
    Description("cusparse", ("cusparse.h",), _version_macros("CUSPARSE")),
    Description("cudnn", ("cudnn.h",), "CUDNN_MAJOR CUDNN_MINOR CUDNN_PATCHLEVEL"),
]


# The parts of cuDNN that have a header. Each header includes the one before it, or none.
_CUDNN_HEADERS = {"graph": "", "ops": "graph", "cnn": "ops", "adv": "ops"}


@dataclass(frozen=True)
class Release:
    cuda: str
    version: tuple[str, ...]  # major, minor and patch
    prototypes: dict[str, Prototype]
    refused: tuple[str, ...] = ()  # functions that the bindings' headers lack, or declare otherwise


def read_headers(compiler: str, names: tuple[str, ...], includes: list[Path], end: str = "") -> str:
    source = "".join(f"#include <{name}>\n" for name in names)
    return headers.preprocess_cxx(compiler, source + end, includes)


def read_release(compiler: str, library: Description, cuda: str, includes: list[Path]) -> Release:
    text = read_headers(compiler, library.headers, includes, library.version_macros)
    if library.refused_header:
        text = read_headers(compiler, (library.refused_header,), includes) + text
    prototypes = headers.prototypes(text, library.prefix or library.name)
    return Release(cuda, tuple(text.split()[-3:]), prototypes)


def release_of_cuda11(facts: dict[str, Any] | None, cuda12: Release) -> Release:
    """Without facts, one library serves both."""
    if facts is None:
        return replace(cuda12, cuda="11")
    refused = (*facts["dropped"].split(), *facts["changed"].split())
    return Release("11", tuple(facts["version"].split(".")), cuda12.prototypes, refused)


def cudnn_parts(compiler: str, includes: list[Path]) -> dict[str, set[str]]:
    """The functions that each one's header adds."""
    declared: dict[str, set[str]] = {"": set()}
    for part in _CUDNN_HEADERS:
        text = read_headers(compiler, (f"cudnn_{part}.h",), includes)
        declared[part] = set(headers.prototypes(text, "cudnn"))
    return {part: declared[part] - declared[base] for part, base in _CUDNN_HEADERS.items()}


class MathLibrary:
    def __init__(self, description: Description, releases: list[Release], symbols: Symbols) -> None:
        self.description = description
        self.key = description.key
        self.releases = releases
        prototypes: dict[str, Prototype] = {}
        for release in releases:
            for name, prototype in release.prototypes.items():
                if prototypes.setdefault(name, prototype) != prototype:
                    raise ValueError(f"{name} differs between CUDA 12 and 13")
        self.bindings = symbols.within(f"math::{self.key}::bindings")
        # By a soname's version and a function, the CUDA whose entry point serves it, or None.
        # Releases of one soname are one library, which answers as the newest.
        self.table: dict[tuple[str, str], str | None] = {}
        for release in releases:
            for name in release.prototypes:
                bound = name in self.bindings
                self.table[release.version[0], name] = release.cuda if bound else None
        for release in releases:
            self.table |= {(release.version[0], name): None for name in release.refused}
        self.majors = sorted({major for major, _ in self.table})

    def entries(self) -> str:
        lines = [
            f"namespace anywarp::math::{self.key} {{",
            "extern const StatusCodes kStatusCodes;",
        ]
        for release in self.releases:
            numbers = ", ".join([*release.version, release.cuda])
            lines.append(f"extern const Version kVersionInCuda{release.cuda}{{{numbers}}};")
        lines += [f"namespace bindings {{ extern const Binding {it}; }}" for it in self.bindings]
        for name in sorted({name for (_, name), cuda in self.table.items() if not cuda}):
            lines.append(f'static int {name}() {{ return refuse(kStatusCodes, "{name}"); }}')
        lines.append('extern "C" [[gnu::visibility("default")]]')
        lines.append(f"void* const anywarp_{self.key}_entries[] = {{")
        lines += [f"  {self.entry(*function, cuda)}," for function, cuda in self.table.items()]
        return "\n".join([*lines, "}; }", ""])

    def entry(self, major: str, name: str, cuda: str | None) -> str:
        if (self.key, major) != ("cudnn", "8"):
            return f"bindings::{name}.cuda{cuda}" if cuda else f"(void*){name}"
        if cuda:
            return f"(void*)InRelease8<decltype(::{name}), bindings::{name}>::call"
        return f"(void*)+[] {{ return statusInRelease8({name}()); }}"

    def jumps(self, major: str, only: set[str] | None = None) -> str:
        rows = [
            (name, index, cuda is not None)
            for index, ((version, name), cuda) in enumerate(self.table.items())
            if version == major and (only is None or name in only)
        ]
        return jump_table(self.key, rows)

    def sonames(self) -> str:
        return ", ".join(f"lib{self.description.name}.so.{major}" for major in self.majors)

    def coverage(self) -> dict[str, Coverage]:
        return {
            name: self.bindings.get(name, Coverage.REFUSED)
            for _, name in self.table
            if not name.endswith(_UNLISTED_ENDINGS)
        }


def main() -> None:
    arguments = parser(__doc__)
    for option in ("--cuda12", "--cuda13"):
        arguments.add_argument(option, required=True, type=Path, nargs="+", help="include folders")
    arguments.add_argument("--cuda11", required=True, type=Path, help="the table of differences")
    arguments.add_argument("--cudnn-parts", required=True, nargs="+")
    options = arguments.parse_args()

    step = Step(options)
    if not step.symbols:
        arguments.error("the bindings are read from --objects")
    cuda11_facts = tomllib.loads(options.cuda11.read_text())
    entries = BANNER + '#include "api/cudnn/release8.h"\n#include "api/math/entry_table.h"\n'
    libraries = {}
    for description in LIBRARIES:
        cuda12 = read_release(step.compiler, description, "12", options.cuda12)
        cuda13 = read_release(step.compiler, description, "13", options.cuda13)
        cuda11 = release_of_cuda11(cuda11_facts.get(description.name), cuda12)
        library = MathLibrary(description, [cuda11, cuda12, cuda13], step.symbols)
        libraries[library.key] = library
        entries += library.entries()
        for major in library.majors:
            step.write(f"{library.key}{major}/jumps.c", library.jumps(major))
    cudnn, functions = libraries["cudnn"], cudnn_parts(step.compiler, options.cuda13)
    for part in options.cudnn_parts:
        jumps = cudnn.jumps(cudnn.majors[-1], functions.get(part, set()))
        step.write(f"cudnn_{part}{cudnn.majors[-1]}/jumps.c", jumps)
    step.write("entries.cpp", entries)
    coverage = {library.sonames(): library.coverage() for library in libraries.values()}
    step.write("math-coverage.md", coverage_page.math_text(coverage))


if __name__ == "__main__":
    main()
