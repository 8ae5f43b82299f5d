"""The text of docs/coverage.md."""

import textwrap

from library import Library, base_name
from symbols import Coverage

_INTRODUCTION = """\
# API coverage

Generated from the code by `./dev build update_coverage`; a test checks that it is current.
[The CUDA APIs](api.md) says how these functions behave, and covers NVRTC and nvJitLink.

Each library exports every function of its headers. A name stands for its newest version and its
per-thread forms (`_v2`, `_ptsz`, `_ptds`).

- **Implemented** functions do their job.
- **Accepted** ones check their arguments and return success, but tune hardware that is not there.
  They do not count as implemented.
- **Refused** ones return "not supported". Outside NVML they also print their name, once.
"""

_MATH_INTRODUCTION = """\
# Coverage of the math libraries

Generated from the code by `./dev build update_coverage`; a test checks that it is current.
[The math libraries](math.md) says how these functions behave, and [API coverage](coverage.md)
explains the three kinds. A name also stands for its `_64` form and its `_bufferSize` query.

On a GPU, these are kernels. All others run on the host's cores, with their operands staged.

| Library | Kernels |
|---|---|
| cuBLAS | Levels 1 to 3, `geam`, `dgmm` and the batched solvers. Not the making of rotations. |
| cuBLASLt | `cublasLtMatmul`, with its epilogues and 8-bit floats. |
| cuDNN | Convolution, batch norm, pooling and softmax, with their gradients. |
| | Recurrent networks, and operation graphs with a product or a reduction, such as attention. |
| cuFFT | All transforms. |
| cuRAND | All generators and distributions. |
| cuSOLVER | Cholesky, LU and QR, with their solves, inverses and products. |
| | eigh, generalized too, and svd, but for an interval of values and `gesvda`'s residuals. |
| cuSPARSE | `cusparseSpMV` and `cusparseSpMM` in CSR, CSC and COO. |
| | Those formats to and from dense, `nnz`, `coo2csr`, `csr2coo` and `Csr2cscEx2`. |
| | The sorts of COO, CSR and CSC, the identity permutation, gather and scatter. |
"""

_HEADINGS = {
    Coverage.WORKS: "Implemented",
    Coverage.NO_EFFECT: "Accepted",
    Coverage.REFUSED: "Refused",
}


def _newest(libraries: list[Library]) -> dict[str, Coverage]:
    newest: dict[str, Coverage] = {}
    for library in libraries:
        for name in library.exports():  # sorted, so a later version comes later
            definition = library.served_by(name)
            if not name.startswith("__"):
                newest[base_name(name)] = definition.coverage if definition else Coverage.REFUSED
    return newest


def _page(introduction: str, libraries: dict[str, dict[str, Coverage]]) -> str:
    table = ["| Library | " + " | ".join(_HEADINGS.values()) + " |", "|---|---|---|---|"]
    sections = []
    for title, functions in libraries.items():
        names = {k: sorted(n for n, found in functions.items() if found == k) for k in _HEADINGS}
        table.append(f"| {title} | " + " | ".join(str(len(n)) for n in names.values()) + " |")
        sections.append(f"## {title}")
        for kind, heading in _HEADINGS.items():
            if names[kind]:
                listed = ", ".join(f"`{name}`" for name in names[kind])
                sections += [f"### {heading}", textwrap.fill(listed, 100)]
    return "\n\n".join([introduction.rstrip(), "\n".join(table), *sections]) + "\n"


def text(groups: list[list[Library]]) -> str:
    """A group is the releases of one library."""
    titled = {", ".join(library.soname for library in group): _newest(group) for group in groups}
    return _page(_INTRODUCTION, titled)


def math_text(libraries: dict[str, dict[str, Coverage]]) -> str:
    return _page(_MATH_INTRODUCTION, libraries)
