"""Turns the benchmark's CUDA kernels into OpenCL C. It knows only what they use."""

import re
from pathlib import Path

HERE = Path(__file__).resolve().parent
KERNELS = HERE / "kernels"

INDEX_FUNCTIONS = {
    "threadIdx": "get_local_id",
    "blockIdx": "get_group_id",
    "blockDim": "get_local_size",
    "gridDim": "get_num_groups",
}


def uses_shuffles(kernel: str) -> bool:
    return "__shfl" in (KERNELS / f"{kernel}.cu").read_text()


def opencl_source(kernel: str) -> str:
    if (twin := KERNELS / f"{kernel}.cl").exists():
        return twin.read_text()
    warps = "__attribute__((intel_reqd_sub_group_size(32))) " if uses_shuffles(kernel) else ""

    def signature(match: re.Match[str]) -> str:
        parameters = (f"global {each}" if "*" in each else each for each in match[2].split(","))
        return f"{warps}kernel void {match[1]}({','.join(parameters)})"

    def index(match: re.Match[str]) -> str:
        # Signed indices let a compiler assume that they do not wrap, which helps the peers.
        return f"((int){INDEX_FUNCTIONS[match[1]]}({'xyz'.index(match[2])}))"

    source = (KERNELS / f"{kernel}.cu").read_text()
    source = re.sub(r"#include .*", "", source)
    source = re.sub(r'extern "C" __global__ void (\w+)\(([^)]*)\)', signature, source)
    source = re.sub(rf"\b({'|'.join(INDEX_FUNCTIONS)})\.([xyz])\b", index, source)
    return (HERE / "prelude.cl").read_text() + source
