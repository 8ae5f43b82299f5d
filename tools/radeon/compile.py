"""Has the installed RADV compile kernels for Radeons that the machine need not have.

It takes a Mesa with RADV_FORCE_FAMILY, such as 25.0. Nothing is run.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
# What the self-test would find on a real card: RADV splits an exact fma of floats on GCN.
FAMILIES = {"polaris10": "fma", "vega20": "fma", "navi21": "", "navi31": ""}
MOST_INSTRUCTIONS = 1.25
WITH_MATRIX_CORES = {"navi31"}
LLAMA = "corpus-llama/lib/libggml-cuda.so"
PYTORCH = "corpus-pytorch/lib/libtorch_cuda.so"
CAUSAL_ATTENTION = (
    "16flash_fwd_kernelI23Flash_fwd_kernel_traitsILi64ELi128ELi128ELi4ELb0ELb0EN7cutlass6half_tE"
    "19Flash_kernel_traitsILi64ELi128ELi128ELi4ES3_EELb0ELb1ELb0ELb0ELb0ELb1ELb0ELb0E"
)
# Each has its library, a part of its name, and its block.
MATRIX_KERNELS = [
    (LLAMA, "flash_attn_ext_f16ILi64ELi64ELi64ELi1ELb0E", "32,4,1"),
    (LLAMA, "flash_attn_ext_f16ILi128ELi128ELi16ELi4ELb0E", "32,4,1"),
    (LLAMA, "flash_attn_ext_f16ILi256ELi256ELi8ELi2ELb0E", "32,2,1"),
    (LLAMA, "flash_attn_ext_f16ILi256ELi256ELi8ELi8ELb0E", "32,4,1"),
    (LLAMA, "9mul_mat_qIL9ggml_type2ELi64ELb0E", "32,8,1"),
    (PYTORCH, CAUSAL_ATTENTION, "128,1,1"),
]
MOST_MATRIX_INSTRUCTIONS = 20_000


@dataclass
class Code:
    statistics: dict[str, int]
    assembly: str

    @property
    def instructions(self) -> int:
        return self.statistics["Instructions"]

    @property
    def spills(self) -> int:
        return self.statistics["Spilled VGPRs"] + self.statistics["Spilled SGPRs"]

    def count(self, pattern: str) -> int:
        return len(re.findall(rf"^\t{pattern}", self.assembly, flags=re.MULTILINE))

    @property
    def coherent_loads(self) -> int:
        return self.count(r"(?:global|flat|buffer|s)_load_.* glc\b")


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

    def compile(self, *arguments: str | Path, debug: str = "") -> subprocess.CompletedProcess[str]:
        command = [self._corpus, "--vulkan", *arguments]
        variables = self._variables | {"RADV_DEBUG": debug}
        return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)

    def code(self, *arguments: str | Path) -> Code:
        result = self.compile("--statistics", "--sample=1", *arguments, debug="asm,cs")
        if not result.stdout.startswith("{"):
            sys.exit(f"RADV did not compile {arguments[-1]}:\n{result.stdout}{result.stderr}")
        code = Code(json.loads(result.stdout.splitlines()[0]), result.stderr)
        if code.count("s_endpgm") == 0:
            sys.exit("This RADV prints no assembly for RADV_DEBUG=asm,cs.")
        return code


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
        name: radeon.code(f"--block={block}", folder / f"{name}.ptx")
        for name, block in blocks.items()
    }
    spilling = [name for name, it in ours.items() if it.spills]
    print(f"{len(ours)} benchmark kernels compile; spilling: {', '.join(spilling) or 'none'}")
    # None of them passes anything between its threads through global memory.
    coherent = [name for name, it in ours.items() if it.coherent_loads]
    print(f"with coherent loads: {', '.join(coherent) or 'none'}")
    passed = not spilling and not coherent
    for name, shader in sorted(shaders.items()):
        yardstick = radeon.code(shader).instructions
        alike = radeon.code(f"--block={blocks[name]}", build_like_glsl(name, folder))
        ratio, usual = alike.instructions / yardstick, ours[name].instructions / yardstick
        print(
            f"{name}: {ratio:.2f}x GLSL's {yardstick} instructions; with nvcc's defaults {usual:.2f}x"
        )
        passed &= ratio <= MOST_INSTRUCTIONS
    return passed


def check_coherence(radeon: Radeon, folder: Path) -> bool:
    """The loads that do need coherence must keep it."""
    ptx = folder / "coherence.txt"
    subprocess.run(
        ["nvcc", "-ptx", "-arch=compute_80", HERE / "coherence.cu", "-o", ptx], check=True
    )
    kernels = re.findall(r"\.entry (\w+_(\d+))\(", ptx.read_text())
    wrong = [
        f"{name} has {found}"
        for name, wanted in kernels
        if (found := radeon.code(f"--only={name}", "--block=256,1,1", ptx).coherent_loads)
        != int(wanted)
    ]
    print(f"{len(kernels)} cases of coherence; wrong: {', '.join(wrong) or 'none'}")
    return not wrong


def check_matrix_cores(radeon: Radeon, environments: Path) -> bool:
    passed = True
    for library, name, block in MATRIX_KERNELS:
        code = radeon.code(f"--only={name}", f"--block={block}", environments / library)
        products = code.count("v_wmma_")
        print(f"{name}: {code.instructions} instructions, {products} WMMA, {code.spills} spills")
        passed &= products > 0 and code.instructions < MOST_MATRIX_INSTRUCTIONS
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev compat radeon", description=__doc__)
    parser.add_argument("--family", action="append", choices=FAMILIES)
    parser.add_argument("--sample", type=int, default=300, help="kernels of llama.cpp")
    parser.add_argument("--driver", type=Path, help="RADV's manifest, if it is not installed")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--environments", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    driver = arguments.driver or find_driver()
    llama = arguments.environments / LLAMA
    blocks = benchmark_blocks(arguments.build / "bench")
    shaders = build_shaders(arguments.build, arguments.environments)
    passed = True
    for family in arguments.family or FAMILIES:
        print(f"== {family}", flush=True)
        radeon = Radeon(family, arguments.build, driver)
        passed &= check_benchmark(radeon, arguments.build / "bench", blocks, shaders)
        passed &= check_coherence(radeon, arguments.build / "bench")
        if family in WITH_MATRIX_CORES:
            passed &= check_matrix_cores(radeon, arguments.environments)
        if arguments.sample > 0:
            result = radeon.compile("--only-sample", f"--sample={arguments.sample}", llama)
            print(result.stdout.partition("Parsed")[0] or result.stderr, flush=True)
            passed &= result.returncode == 0
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
