"""Generates the parts of the replaced libraries that follow from NVIDIA's headers."""

import argparse
from pathlib import Path

import coverage_page
import emit
import headers
from library import Library

API = Path(__file__).resolve().parent.parent


class Generator:
    def __init__(self, compiler: str, output: Path) -> None:
        self.compiler = compiler
        self.output = output

    def write(self, name: str, text: str) -> None:
        """An unchanged file keeps its time, so that nothing is rebuilt for it."""
        path = self.output / name
        if not path.exists() or path.read_text() != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)

    def write_library(self, library: Library, header: str, preamble: str, api: str) -> None:
        self.write(f"{library.key}/{header}", emit.declarations(library, preamble))
        self.write(f"{library.key}/entries.cpp", emit.entries(library, header, api))
        self.write(f"{library.key}/jumps.c", emit.jumps(library))

    def driver(self, include: Path) -> Library:
        """The newest header declares every older version of each function too."""
        text = headers.preprocess(self.compiler, API / "driver/prototypes.h", include)
        library = Library("cuda", "libcuda.so.1", "driver", headers.prototypes(text, "cu"))
        for header in ("cudaGL.h", "cudaEGL.h", "cudaVDPAU.h"):
            library.interop |= headers.interop_names(include / header)
        library.scan(sorted((API / "driver").glob("*.cpp")))
        preamble = (
            "#define __CUDA_API_VERSION_INTERNAL\n"
            f'#include "{include}/cuda.h"\n'
            "#undef __CUDA_API_VERSION_INTERNAL"
        )
        self.write_library(library, "driver_api.h", preamble, "Driver")
        codes = headers.enumerators(text, "cudaError_enum")
        self.write("cuda/driver_errors.inc", emit.error_names(codes))
        typedefs = "".join(path.read_text() for path in include.glob("cuda*Typedefs.h"))
        self.write("cuda/procedures.inc", emit.procedures(library, headers.introductions(typedefs)))
        return library

    def runtime(self, version: str, include: Path, driver: Library) -> Library:
        text = headers.preprocess(self.compiler, API / "cudart/prototypes.h", include)
        prototypes = headers.prototypes(text, "(?:__)?cuda")
        library = Library(f"cudart{version}", f"libcudart.so.{version}", "cudart", prototypes)
        for header in ("cuda_gl_interop.h", "cuda_egl_interop.h", "cuda_vdpau_interop.h"):
            library.interop |= headers.interop_names(include / header)
        library.scan(sorted((API / "cudart").glob("*.cpp")))
        library.forward(API / "cudart/forwards.txt", version, driver)
        preamble = '#include "driver_api.h"\n#include <cuda_runtime_api.h>'
        self.write_library(library, "cudart_api.h", preamble, "Runtime")
        codes = headers.enumerators(text, "cudaError")
        self.write(f"{library.key}/cudart_errors.inc", emit.error_names(codes))
        return library

    def management(self, include: Path) -> Library:
        text = headers.preprocess(self.compiler, API / "nvml/prototypes.h", include)
        library = Library(
            "nvidia_ml", "libnvidia-ml.so.1", "nvml", headers.prototypes(text, "nvml")
        )
        library.scan(sorted((API / "nvml").glob("*.cpp")))
        preamble = f'#define NVML_NO_UNVERSIONED_FUNC_DEFS\n#include "{include}/nvml.h"'
        self.write_library(library, "nvml_api.h", preamble, "Management")
        return library


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", required=True, help="a C compiler, to preprocess with")
    for option in ("--cuda12", "--cuda13", "--output"):
        parser.add_argument(option, required=True, type=Path)
    options = parser.parse_args()

    generator = Generator(options.compiler, options.output)
    driver = generator.driver(options.cuda13)
    runtimes = [
        generator.runtime("12", options.cuda12, driver),
        generator.runtime("13", options.cuda13, driver),
    ]
    management = generator.management(options.cuda12)
    generator.write("coverage.md", coverage_page.text([runtimes, [driver], [management]]))


if __name__ == "__main__":
    main()
