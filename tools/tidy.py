"""Runs clang-tidy on the CUDA files, and on each other that was rebuilt since it last passed.

Usage: tidy.py BUILD_FOLDER
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# Kernels index C arrays, write through inline PTX and call cooperative groups' static members. The
# benchmark's are also compiled as OpenCL C. A launch's default stream is a 0 that nobody wrote.
# nvcc has the math functions for floats outside std too.
CUDA_CHECKS = (
    "--checks=-modernize-avoid-c-arrays,-modernize-loop-convert,-modernize-use-nullptr,"
    "-performance-type-promotion-in-math-fn,"
    "-readability-non-const-parameter,-readability-static-accessed-through-instance"
)


def objects_by_source(build: Path) -> dict[Path, Path]:
    """Our own sources, and the units that the build joins them into. Generated ones are left out."""
    entries = json.loads((build / "compile_commands.json").read_text())
    return {
        Path(entry["file"]): build / entry["output"]
        for entry in entries
        if not Path(entry["file"]).is_relative_to(build) or "Unity" in Path(entry["file"]).parts
    }


def cuda_flags(build: Path) -> list[str]:
    """nvcc builds these files, so the build has no command that clang could use."""
    prefix = Path(os.environ["CONDA_PREFIX"])
    toolkit = prefix / "targets/x86_64-linux"
    # clang's CUDA headers include one of cuRAND's, which nothing here uses.
    stand_ins = build / "tidy-headers"
    stand_ins.mkdir(exist_ok=True)
    (stand_ins / "curand_mtgp32_kernel.h").touch()
    folders = [stand_ins, toolkit / "include", toolkit / "include/cccl", prefix / "include"]
    return [
        *("-xcuda", "-std=c++20", "--cuda-host-only", "-fgpu-rdc", "-nocudalib"),
        # The host's pass sees only the older device runtime, which lacks these two streams.
        "-DCUDA_FORCE_CDP1_IF_SUPPORTED",
        *(f"-DcudaStream{name}=nullptr" for name in ("TailLaunch", "FireAndForget")),
        # Cooperative groups offer clusters only to nvcc, unless they are told.
        "-D_CG_CLUSTER_INTRINSICS_AVAILABLE",
        *(f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version", f"-I{ROOT / 'tests'}"),
        f"-I{ROOT / 'src'}",
        *(f"-isystem{folder}" for folder in folders),
    ]


def passes(source: Path, *options: str | Path) -> bool:
    result = subprocess.run(
        ["clang-tidy", "--quiet", source, *options], capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def still_passes(build: Path, source: Path, built: Path) -> bool:
    # The object is rebuilt whenever anything that the source includes has changed.
    receipt = built.with_suffix(".tidy")
    passed_at = receipt.stat().st_mtime if receipt.exists() else 0
    inputs = [built, ROOT / ".clang-tidy"]
    if all(path.exists() and path.stat().st_mtime <= passed_at for path in inputs):
        return True
    clean = passes(source, "-p", build)
    if clean and built.exists():
        receipt.touch()
    return clean


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    flags = cuda_flags(build)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        runs = [
            pool.submit(still_passes, build, source, built)
            for source, built in objects_by_source(build).items()
        ]
        runs += [
            pool.submit(passes, source, CUDA_CHECKS, "--", *flags)
            for folder in ("bench", "examples", "src/math", "tests")
            for source in (ROOT / folder).rglob("*.cu")
        ]
    results = [run.result() for run in runs]
    print(f"clang-tidy: {sum(results)} of {len(results)} files are clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
