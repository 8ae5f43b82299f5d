"""Has the installed RADV compile kernels for Radeons that the machine need not have.

It takes a Mesa with RADV_FORCE_FAMILY, such as 25.0. Nothing is run.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
# What the self-test would find on a real card: RADV splits an exact fma of floats on GCN.
FAMILIES = {"polaris10": "fma", "vega20": "fma", "navi21": "", "navi31": ""}
MOST_INSTRUCTIONS = 1.25


class Radeon:
    def __init__(self, family: str, build: Path, driver: Path) -> None:
        self._corpus = build / "lib/anywarp/corpus"
        self._variables = os.environ | {
            "RADV_FORCE_FAMILY": family,
            "VK_DRIVER_FILES": str(driver),
            "MESA_SHADER_CACHE_DISABLE": "true",
            "ANYWARP_VULKAN_WITHOUT": FAMILIES[family],
            "ANYWARP_VULKAN_FMA": "fast",  # as GLSL's is
            "ANYWARP_CACHE_MIB": "0",
            "ANYWARP_LOG": "error",
        }

    def compile(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        command = [self._corpus, "--vulkan", *arguments]
        return subprocess.run(
            command, env=self._variables, capture_output=True, text=True, check=False
        )

    def statistics(self, *arguments: str | Path) -> dict[str, int]:
        result = self.compile("--statistics", "--sample=1", *arguments)
        if not result.stdout.startswith("{"):
            sys.exit(f"RADV did not compile {arguments[-1]}:\n{result.stdout}{result.stderr}")
        numbers: dict[str, int] = json.loads(result.stdout.splitlines()[0])
        return numbers


def find_driver() -> Path:
    for folder in "/etc", "/usr/local/share", "/usr/share":
        for name in "radeon_icd.x86_64.json", "radeon_icd.json":
            if (path := Path(folder, "vulkan/icd.d", name)).exists():
                return path
    sys.exit("RADV is not installed. Debian and Ubuntu have it in mesa-vulkan-drivers.")


def benchmark_blocks(folder: Path) -> dict[str, str]:
    names = sorted(path.stem for path in folder.glob("*.ptx"))
    answers = subprocess.check_output(
        [folder / "contestant", "native", folder],
        input="".join(f"block {name}\n" for name in names),
        text=True,
    )
    return dict(zip(names, (",".join(line.split()) for line in answers.splitlines()), strict=True))


def build_shaders(build: Path, environments: Path) -> dict[str, Path]:
    compiler = environments / "vulkan/bin/glslang"
    shaders = {source.stem: build / f"bench/{source.stem}.spv" for source in HERE.glob("*.comp")}
    for name, output in shaders.items():
        options = ["--quiet", "--target-env", "vulkan1.3", "-o", str(output)]
        subprocess.run([compiler, *options, HERE / f"{name}.comp"], check=True)
    return shaders


def build_like_glsl(name: str, folder: Path) -> Path:
    """GLSL flushes subnormals, approximates exp and division, and unrolls only when told."""
    source = (HERE.parent.parent / f"bench/kernels/{name}.cu").read_text()
    rolled = folder / f"{name}.like-glsl.cu"
    rolled.write_text(
        re.sub(r"(?<!unroll\n)^ *for \(", "#pragma unroll 1\nfor (", source, flags=re.MULTILINE)
    )
    output = rolled.with_suffix(".txt")
    options = ["-ptx", "-arch=compute_80", "--use_fast_math"]
    subprocess.run(["nvcc", *options, rolled, "-o", output], check=True)
    return output


def check_benchmark(
    radeon: Radeon, folder: Path, blocks: dict[str, str], shaders: dict[str, Path]
) -> bool:
    ours = {
        name: radeon.statistics(f"--block={block}", folder / f"{name}.ptx")
        for name, block in blocks.items()
    }
    spilling = [name for name, it in ours.items() if it["Spilled VGPRs"] or it["Spilled SGPRs"]]
    print(f"{len(ours)} benchmark kernels compile; spilling: {', '.join(spilling) or 'none'}")
    passed = not spilling
    for name, shader in sorted(shaders.items()):
        yardstick = radeon.statistics(shader)["Instructions"]
        alike = radeon.statistics(f"--block={blocks[name]}", build_like_glsl(name, folder))
        ratio, usual = alike["Instructions"] / yardstick, ours[name]["Instructions"] / yardstick
        print(
            f"{name}: {ratio:.2f}x GLSL's {yardstick} instructions; with nvcc's defaults {usual:.2f}x"
        )
        passed &= ratio <= MOST_INSTRUCTIONS
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev compat radeon", description=__doc__)
    parser.add_argument("--family", action="append", choices=FAMILIES)
    parser.add_argument("--sample", type=int, default=300, help="kernels of llama.cpp")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--environments", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    driver = find_driver()
    blocks = benchmark_blocks(arguments.build / "bench")
    shaders = build_shaders(arguments.build, arguments.environments)
    passed = True
    for family in arguments.family or FAMILIES:
        print(f"== {family}", flush=True)
        radeon = Radeon(family, arguments.build, driver)
        passed &= check_benchmark(radeon, arguments.build / "bench", blocks, shaders)
        if arguments.sample > 0:
            result = radeon.compile(
                "--only-sample",
                f"--sample={arguments.sample}",
                arguments.environments / "corpus-llama/lib/libggml-cuda.so",
            )
            print(result.stdout.partition("Parsed")[0] or result.stderr, flush=True)
            passed &= result.returncode == 0
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
