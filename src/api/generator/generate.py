"""Generates the parts of libcuda, libcudart and NVML that follow from NVIDIA's headers."""

from dataclasses import dataclass
from pathlib import Path

import coverage_page
import emit
import headers
from library import Library
from step import API, Step, parser
from symbols import Symbols


@dataclass(frozen=True)
class Release:
    library: Library
    api: str  # an enumerator of api::Api
    include: Path
    preamble: str  # includes NVIDIA's header
    text: str  # of that header, preprocessed

    @property
    def header(self) -> str:
        return f"{self.library.namespace}_api.h"


def read_driver(compiler: str, include: Path) -> Release:
    """The newest header declares every older version of each function too."""
    text = headers.preprocess(compiler, API / "driver/prototypes.h", include)
    library = Library("cuda", "libcuda.so.1", "driver", headers.prototypes(text, "cu"))
    for header in ("cudaGL.h", "cudaEGL.h", "cudaVDPAU.h"):
        library.interop |= headers.interop_names(include / header)
    preamble = (
        "#define __CUDA_API_VERSION_INTERNAL\n"
        f'#include "{include}/cuda.h"\n'
        "#undef __CUDA_API_VERSION_INTERNAL"
    )
    return Release(library, "Driver", include, preamble, text)


def read_runtime(compiler: str, version: str, include: Path, *others: Path) -> Release:
    text = headers.preprocess(compiler, API / "cudart/prototypes.h", include, *others)
    prototypes = headers.prototypes(text, "(?:__)?cuda")
    key = f"cudart{version.partition('.')[0]}"
    library = Library(key, f"libcudart.so.{version}", "cudart", prototypes)
    for header in ("cuda_gl_interop.h", "cuda_egl_interop.h", "cuda_vdpau_interop.h"):
        library.interop |= headers.interop_names(include / header)
    preamble = '#include "driver_api.h"\n#include <cuda_runtime_api.h>'
    return Release(library, "Runtime", include, preamble, text)


def read_management(compiler: str, include: Path) -> Release:
    text = headers.preprocess(compiler, API / "nvml/prototypes.h", include)
    library = Library("nvidia_ml", "libnvidia-ml.so.1", "nvml", headers.prototypes(text, "nvml"))
    preamble = f'#define NVML_NO_UNVERSIONED_FUNC_DEFS\n#include "{include}/nvml.h"'
    return Release(library, "Management", include, preamble, text)


class Generator:
    def __init__(self, step: Step, cuda11: list[Path], cuda12: Path, cuda13: Path) -> None:
        self.step = step
        self.driver = read_driver(step.compiler, cuda13)
        self.runtimes = [
            read_runtime(step.compiler, "11.0", *cuda11),
            read_runtime(step.compiler, "12", cuda12),
            read_runtime(step.compiler, "13", cuda13),
        ]
        self.management = read_management(step.compiler, cuda12)
        self.releases = [self.driver, *self.runtimes, self.management]

    def write_headers(self) -> None:
        write, driver = self.step.write, self.driver
        for release in self.releases:
            text = emit.declarations(release.library, release.preamble)
            write(f"{release.library.key}/{release.header}", text)
        for runtime in self.runtimes:
            codes = headers.enumerators(runtime.text, "cudaError")
            write(f"{runtime.library.key}/cudart_errors.inc", emit.error_names(codes))
        codes = headers.enumerators(driver.text, "cudaError_enum")
        write("cuda/driver_errors.inc", emit.error_names(codes))
        typedefs = "".join(path.read_text() for path in driver.include.glob("cuda*Typedefs.h"))
        introductions = headers.introductions(typedefs)
        write("cuda/procedures.inc", emit.procedures(driver.library, introductions))

    def write_entries(self, symbols: Symbols) -> None:
        write, driver = self.step.write, self.driver.library
        for release in self.releases:
            library = release.library
            library.find_definitions(symbols)
            library.find_forwards(symbols, driver)
            write(f"{library.key}/entries.cpp", emit.entries(library, release.header, release.api))
            write(f"{library.key}/jumps.c", emit.jumps(library))
        runtimes = [runtime.library for runtime in self.runtimes]
        write("coverage.md", coverage_page.text([runtimes, [driver], [self.management.library]]))


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--cuda11", required=True, type=Path, nargs="+")
    for option in ("--cuda12", "--cuda13"):
        arguments.add_argument(option, required=True, type=Path)
    options = arguments.parse_args()

    step = Step(options)
    generator = Generator(step, options.cuda11, options.cuda12, options.cuda13)
    if step.symbols:
        generator.write_entries(step.symbols)
    else:
        generator.write_headers()


if __name__ == "__main__":
    main()
