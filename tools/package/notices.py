"""Prints the notices of the third-party code that an installation holds.

Usage: notices.py BUILD MATH COLLECTIVES INSTALLER ROCM, each of which is an environment
"""

import re
import sys
from pathlib import Path

# A conda package, and what anywarp takes from it.
BUILD = {
    "llvmdev": "LLVM, linked into anywarp-compile",
    "lld": "lld, linked into anywarp-compile",
    "zlib": "zlib, linked into anywarp-compile",
    "zstd": "Zstandard, linked statically",
    "lz4-c": "LZ4, linked statically",
    "xxhash": "xxHash, linked statically",
    "nlohmann_json": "JSON for Modern C++, compiled into the command",
    "cli11": "CLI11, compiled into the command",
    "libvulkan-headers": "The Vulkan headers",
    "spirv-headers": "The SPIR-V headers",
}
MATH = {
    "openblas": "OpenBLAS and LAPACK, linked into libanywarp-math.so",
    "onednn": "oneDNN, as onednn/libawnn.so.3, with its name and its symbol binding changed",
    "scipy": "SciPy's table of Sobol direction numbers, compiled into libanywarp-math.so",
}
COLLECTIVES = {"ucc": "UCC, in the folder ucc", "ucx": "UCX, in the folder ucc"}
# The changes are those of src/device/amd/copy_rocr.py.
RENAMED = "with the names of libraries and of symbols' versions changed"
ROCM = {
    "rocr-runtime": f"ROCr, as rocr/libhsa-runtime64.so.1, {RENAMED}",
    "libdrm": f"libdrm, as rocr/awldrm*, {RENAMED}",
    "libzlib": f"zlib, as rocr/awlz.so.1, {RENAMED}",
    "zstd": f"Zstandard, as rocr/awlzstd.so.1, {RENAMED}",
    "elfutils": f"""libelf, as the replaceable file rocr/awlelf.so.1, {RENAMED}.
Its source is at https://sourceware.org/elfutils/ and the licence that its own adds to is at
https://www.gnu.org/licenses/gpl-3.0.html""",
    "libnuma": f"""libnuma, as the replaceable file rocr/awlnuma.so.1, {RENAMED}.
Its source is at https://github.com/numactl/numactl""",
}

GCC = """GCC's libstdc++ and libgcc, linked statically, and as files in the folders onednn and
rocr. They are under version 3 of the GNU General Public License with the exception below. The
licence is at https://www.gnu.org/licenses/gpl-3.0.html and their source at https://gcc.gnu.org/"""

# SciPy's own licence file does not name these authors.
SOBOL = """Copyright (c) 2008, Frances Y. Kuo and Stephen Joe. All rights reserved.

The numbers are under the three-clause BSD licence, which stands in full in the section on SciPy.
Its third clause here also covers the University of New South Wales and the University of Waikato.
The authors' text is at https://web.maths.unsw.edu.au/~fkuo/sobol/licence"""


def section(title: str, texts: list[str]) -> str:
    if not texts:
        sys.exit(f"Found no licence for: {title}. Delete the environments, and build again.")
    return "\n".join(["=" * 100, title, "=" * 100, *texts, ""])


def texts_in(folders: list[Path]) -> list[str]:
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    return [path.read_text(encoding="utf-8", errors="replace") for path in files]


def package_section(environment: Path, package: str, use: str) -> str:
    records = environment.glob("conda-meta/*.json")
    installed = [path.stem for path in records if path.stem.rsplit("-", 2)[0] == package]
    versions = ", ".join(name.rsplit("-", 2)[1] for name in installed)
    folders = [environment / ".anywarp/licences" / name for name in installed]
    return section(f"{use} ({package} {versions})", texts_in(folders))


def main() -> None:
    build, math, collectives, installer, rocm = map(Path, sys.argv[1:])
    sections = ["anywarp holds parts of the following works, under these licences.\n"]
    taken = (build, BUILD), (math, MATH), (collectives, COLLECTIVES), (rocm, ROCM)
    for environment, packages in taken:
        sections += [package_section(environment, *entry) for entry in packages.items()]
    sections.append(package_section(installer, "micromamba", "micromamba, unchanged"))
    header = next(math.glob("include/gemmi/third_party/pocketfft*")).read_text(encoding="utf-8")
    notice = re.findall(r"\A/\*(.*?)\*/", header, re.DOTALL)
    sections.append(section("PocketFFT, compiled into libanywarp-math.so", notice))
    sections.append(section("The Sobol direction numbers in SciPy's table", [SOBOL]))
    sections.append(section(GCC, texts_in([build / "share/licenses/libstdc++"])))
    sys.stdout.buffer.write("\n".join(sections).encode())


if __name__ == "__main__":
    main()
