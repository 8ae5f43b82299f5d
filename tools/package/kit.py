"""Makes the card kit: one archive that tests and times anywarp on a GPU, with nothing installed."""

import argparse
import itertools
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from notices import package_section
from package import without_owner

ROOT = Path(__file__).resolve().parents[2]
NAME = "anywarp-card-kit"
LARGEST_BYTES = 55_000_000

# What kernels, cuBLAS and cuSOLVER need of an installation.
PRODUCT = [
    "bin/anywarp",
    "lib/anywarp/anywarp-compile",
    "lib/anywarp/anywarp-probe",
    "lib/anywarp/libanywarp-loader.so",
    "lib/anywarp/libanywarp-math.so",
    "lib/anywarp/libanywarp.so",
    "lib/anywarp/libcublas.so.13",
    "lib/anywarp/libcuda.so.1",
    "lib/anywarp/libcudart.so.13",
    "lib/anywarp/libcusolver.so.12",
    "lib/anywarp/static-runtimes.txt",
    "share/anywarp/THIRD-PARTY-NOTICES.txt",
]

# A program's place in the kit, and in the build.
PROGRAMS = {
    "check-card": "tools/kit/check-card",
    "bench/contestant": "bench/portable_contestant",
    "bench/math": "tools/kit/math_contestant",
    "lib/anywarp/amd_test": "lib/anywarp/amd_test",  # these two find the probe beside themselves
    "lib/anywarp/vulkan_test": "lib/anywarp/vulkan_test",
    "tests/card": "tools/kit/card",
    "tests/cudart13_test": "tests/api/cudart13_test",
    "tests/device": "tools/kit/device",
    "tests/driver_test": "tests/api/driver_test",
    "tests/instructions_test": "tests/instructions/instructions_test",
    "tests/ipc_peer": "tests/api/ipc_peer",
    "tests/textures": "tools/kit/textures",
}

# The conda package of each library that those link, beside glibc's and CUDA's.
LIBRARIES = {
    "libOpenCL": "ocl-icd",
    "libgcc_s": None,  # GCC's two are in an installation's notices
    "libgmock": None,  # it is a part of gtest
    "libgmp": "gmp",
    "libgtest": "gtest",
    "libmpfr": "mpfr",
    "libomp": "llvm-openmp",
    "libstdc++": None,
}

# A group of tests, its program, and where that runs: on NVIDIA's driver too, on any of our
# devices, or on one driver's.
SUITES = [
    ("instructions", "tests/instructions_test", "any"),
    ("driver", "tests/driver_test", "any"),
    ("runtime", "tests/cudart13_test", "anywarp"),
    ("kernels", "lib/anywarp/amd_test", "amd"),
    ("kernels", "lib/anywarp/vulkan_test", "vulkan"),
]
CARD_CASES = ["addresses", "mapped", "prefetched", "streams", "mixed", "huge", "long-grid 4"]
AMD_CASES = [
    "transfers",
    "large-copies",
    "side-by-side",
    "events",
    "shared-sizes",
    "spilled",
    "cooperative",
    "heap",
    "host-memory",
    "peers",
    "halves",
]


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def tests_in(program: Path) -> Iterator[str]:
    lines = (ROOT / "tests/vulkan/missing_features.txt").read_text().splitlines()
    left_out = [line for line in lines if line[:1].isupper()]
    suite = ""
    for line in output_of(program, "--gtest_list_tests").splitlines():
        word = line.split()[0]
        if not line.startswith(" "):
            suite = word
        elif not any(fnmatchcase(suite + word, pattern) for pattern in left_out):
            yield suite + word


def plan(build: Path) -> Iterator[str]:
    """In the form that tools/kit/plan.cpp reads. Suites take turns, in case time runs out."""
    for case in CARD_CASES:
        yield f"anywarp programs {case.split()[0]} tests/card {case}"
    yield from (f"amd programs {case} tests/device {case}" for case in AMD_CASES)
    yield "anywarp programs textures tests/textures"
    suites = [
        [
            f"{sides} {group} {test} {program} --gtest_brief --gtest_filter={test}"
            for test in tests_in(build / PROGRAMS[program])
        ]
        for group, program, sides in SUITES
    ]
    yield from filter(None, itertools.chain.from_iterable(itertools.zip_longest(*suites)))
    yield from (f"kernel {path.stem}" for path in sorted((build / "bench").glob("*.ptx")))


def copy(source: Path, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(source, target))


def copy_binary(source: Path, target: Path, kit: Path) -> None:
    """It finds the kit's libraries, but not anywarp's own, so that NVIDIA's may serve it."""
    copy(source, target)
    output_of("llvm-strip", target)
    libraries = os.path.relpath(kit / "lib/tests", target.parent)
    output_of("patchelf", "--set-rpath", f"$ORIGIN/{libraries}", target)


def gather(build: Path, kit: Path) -> None:
    prefix = kit.parent / "prefix"
    output_of("cmake", "--install", build, "--prefix", prefix)
    for name in PRODUCT:
        copy(prefix / name, kit / name)
    shutil.copytree(prefix / "lib/anywarp/rocr", kit / "lib/anywarp/rocr")
    for name, source in PROGRAMS.items():
        copy_binary(build / source, kit / name, kit)
    linked = output_of("ldd", *(build / source for source in PROGRAMS.values()))
    for name, path in dict(re.findall(r"(\S+) => (/.*) \(", linked)).items():
        if name.split(".")[0] in LIBRARIES:
            copy_binary(Path(path), kit / "lib/tests" / name, kit)
    for source, target in ("bench", "bench"), ("tests/instructions", "tests"):
        for path in (build / source).glob("*.ptx"):
            copy(path, kit / target / path.name)
    with (kit / PRODUCT[-1]).open("a", encoding="utf-8") as notices:
        for library, package in LIBRARIES.items():
            if package:
                use = f"{library}, in the folder lib/tests"
                notices.write(package_section(Path(sys.prefix), package, use))
    copy(ROOT / "docs/card-kit.md", kit / "README.md")
    (kit / "plan.txt").write_text("".join(f"{line}\n" for line in plan(build)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", required=True, type=Path)
    parser.add_argument("--output", type=Path, help="default: packages, in the build folder")
    options = parser.parse_args()
    path = (options.output or options.build / "packages") / f"{NAME}.tar.xz"
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        gather(options.build.resolve(), Path(scratch, NAME))
        with tarfile.open(path, "w:xz", preset=2) as archive:
            archive.add(Path(scratch, NAME), NAME, filter=without_owner)
    if path.stat().st_size > LARGEST_BYTES:
        sys.exit(f"{path} has {path.stat().st_size} bytes, and must stay under {LARGEST_BYTES}.")
    print(path)


if __name__ == "__main__":
    main()
