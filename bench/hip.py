"""Builds the benchmark's kernels as HIP, with clang."""

import ctypes
import re
import subprocess
from pathlib import Path

from translate import HERE, KERNELS


def _header(hip: Path) -> str:
    """All of HIP's device headers in one, as hiprtc includes them."""
    library = ctypes.CDLL(str(hip / "lib/libhiprtc-builtins.so"))
    size = ctypes.c_uint.in_dll(library, "__hipRTC_header_size").value
    return (ctypes.c_char * size).in_dll(library, "__hipRTC_header").value.decode()


def _source(kernel: Path) -> str:
    twin = kernel.with_suffix(".hip")
    return re.sub(r"#include .*", "", (twin if twin.exists() else kernel).read_text())


def build(target: str, hip: Path, folder: Path) -> Path:
    """Returns the code object, which holds every kernel. Its assembly lies beside it."""
    source, code = folder / "kernels.hip", folder / "hip.co"
    assembly = code.with_suffix(".s")
    parts = [_header(hip), (HERE / "prelude.hip").read_text()]
    text = "\n".join(parts + [_source(kernel) for kernel in sorted(KERNELS.glob("*.cu"))])
    if code.exists() and source.read_text() == text:
        return code
    code.unlink(missing_ok=True)
    source.write_text(text)
    options = [
        *["-O3", "-S", "-mcode-object-version=5", f"--offload-arch={target}"],
        *["--offload-device-only", f"--rocm-device-lib-path={hip}/lib/amdgcn/bitcode"],
        # The header expects these of hiprtc, and of an older clang.
        *["-nogpuinc", "-D__HIPCC_RTC__"],
        f"-D__AMDGCN_WAVEFRONT_SIZE={64 if target.startswith('gfx9') else 32}",
    ]
    subprocess.run(["clang", *options, source, "-o", assembly], check=True)
    subprocess.run(
        ["clang", "--target=amdgcn-amd-amdhsa", f"-mcpu={target}", assembly, "-o", code], check=True
    )
    return code
