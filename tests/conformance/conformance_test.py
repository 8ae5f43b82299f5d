"""Our libraries against NVIDIA's, in all that theirs do without a GPU."""

import functools
import itertools
import re
import unittest
from pathlib import Path

import generate_math
from comparison import Comparison
from declarations import Declarations
from draws import ORDERS, Draws, random_draws
from exports import Exports
from scripts import parse

CALLS = Path(__file__).parent / "calls"
COVERAGE = Path(__file__).parents[2] / "docs/math-coverage.md"
SPARSE_MATRICES = (
    "Csr >m 3 4 5 @ @ @ INDEX_32I INDEX_32I INDEX_BASE_ONE R_32F",
    "Csc >m 3 4 5 @ @ @ INDEX_32I INDEX_32I INDEX_BASE_ONE R_32F",
    "Coo >m 3 4 5 @ @ @ INDEX_32I INDEX_BASE_ONE R_32F",
    "Bsr >m 3 4 5 2 2 @ @ @ INDEX_32I INDEX_32I INDEX_BASE_ONE R_32F ORDER_ROW",
    "BlockedEll >m 6 8 2 4 @ @ INDEX_32I INDEX_BASE_ZERO R_16F",
    "SlicedEll >m 6 8 7 12 2 @ @ @ INDEX_32I INDEX_32I INDEX_BASE_ONE R_32F",
)
SPARSE_USES = (
    "{Csr,Csc,Coo,BlockedEll}Get m",
    "SpMatGet{Size,Format,IndexBase,Values,StridedBatch} m",
    "{Csr,Csc,Coo}SetPointers m @ @ @",
    "{CsrSetStridedBatch m 2 9 30,CooSetStridedBatch m 2 30,BsrSetStridedBatch m 2 9 30 30}",
    "SpMatSetAttribute m SPMAT_FILL_MODE int[1] 4",
)
LT_DESCRIPTORS = {
    "MatrixLayout": ("cublasLtMatrixLayoutAttribute_t", "R_32F 3 4 5"),
    "MatmulDesc": ("cublasLtMatmulDescAttributes_t", "COMPUTE_32F R_32F"),
    "MatrixTransformDesc": ("cublasLtMatrixTransformDescAttributes_t", "R_32F"),
    "MatmulPreference": ("cublasLtMatmulPreferenceAttributes_t", ""),
}


@functools.cache
def declarations_of(name):
    description = next(it for it in generate_math.LIBRARIES if it.name == name)
    return Declarations(description.prefix or name, *description.headers)


def texts_of_codes(declarations, enumeration, *functions):
    codes = {*declarations.enumerations[enumeration].values(), -1, 5, 1999, 12345}
    return [f"{function} {code}" for function in functions for code in sorted(codes)]


def null_handles(name):
    """Each function that we serve, with a null handle and all else in order."""
    declarations = declarations_of(name)
    sections = re.findall(r"### (?:Implemented|Accepted)([^#]*)", COVERAGE.read_text())
    served = set(re.findall(r"\w+", " ".join(sections)))
    for function, prototype in declarations.prototypes.items():
        first = next(iter(prototype.parameters), "")
        stem = re.sub(r"_64$|_bufferSize(Ext)?$", "", function)
        if served & {stem, f"{stem}_solve"} and first.endswith(("Handle_t", "Generator_t")):
            rest = [ordinary_argument(declarations, kind) for kind in prototype.parameters[1:]]
            yield " ".join([function.removeprefix(name), "0", *rest])


def ordinary_argument(declarations, kind):
    if members := declarations.enumerations.get(kind.removeprefix("const ")):
        return "CUDA_R_32F" if "CUDA_R_32F" in members else next(iter(members))
    if kind.endswith("*"):
        return ">unread"
    return {"signed char": "65"}.get(kind, "4" if declarations.number_type(kind) else "0")


class Conformance(Comparison):
    def compare_calls(self, name, *more):
        scripts = [(CALLS / f"{name}.txt").read_text(), *null_handles(name), *more]
        self.compare(name, parse(declarations_of(name), "\n\n".join(scripts)))

    def test_cublas(self):
        functions = ("GetStatusName", "GetStatusString")
        texts = texts_of_codes(declarations_of("cublas"), "cublasStatus_t", *functions)
        self.compare_calls("cublas", *texts)

    def test_cublaslt(self):
        declarations = declarations_of("cublasLt")
        scripts = texts_of_codes(declarations, "cublasStatus_t", "GetStatusName", "GetStatusString")
        for kind, (enumeration, arguments) in LT_DESCRIPTORS.items():
            create = f"{kind}Create >d {arguments}"
            for attribute, size in itertools.product(
                declarations.enumerations[enumeration], (0, 1, 4, 8, 16)
            ):
                get = f"{kind}GetAttribute d {attribute} ? {size}"
                put = f"{kind}SetAttribute d {attribute} int64_t[{{0,1,2,256,12345,-1}}] {size}"
                scripts += [f"{create}\n{get}", f"{create}\n{put}\n{get}"]
        self.compare_calls("cublasLt", *scripts)

    def test_cudnn(self):
        texts = texts_of_codes(declarations_of("cudnn"), "cudnnStatus_t", "GetErrorString")
        self.compare_calls("cudnn", *texts)

    def test_parts_of_cudnn(self):
        parts = ("graph", "ops", "cnn", "adv", "heuristic", "engines_precompiled")
        names = ["cudnn", "cudnn_engines_runtime_compiled", *(f"cudnn_{it}" for it in parts)]
        functions = tuple(declarations_of("cudnn").prototypes)
        for name in names:
            self.compare(name, [Exports(functions, tuple(f"lib{it}.so.9" for it in names))])

    def test_cufftw(self):
        functions = tuple(declarations_of("cufftw").prototypes)
        self.compare("cufftw", [Exports(functions, ("libcufftw.so.12",))])

    def test_cufft(self):
        self.compare_calls("cufft")

    def test_curand(self):
        kinds = declarations_of("curand").enumerations["curandRngType_t"]
        settings = (
            "*SetPseudoRandomGeneratorSeed g 7",
            "*SetGeneratorOffset g 7",
            "*SetGeneratorOrdering g ORDERING_PSEUDO_DEFAULT",
            "*SetQuasiRandomGeneratorDimensions g 2",
            "SetStream g 0",
        )
        draws = [
            f"Generate{what} g {output} {count} {parameters}"
            for what, parameters in (
                ("{,LongLong,Uniform,UniformDouble}", ""),
                ("{Normal,NormalDouble,LogNormal,LogNormalDouble}", "0 1"),
                ("{Normal,LogNormal}", "0 -1"),
                ("Poisson", "{-1,0,2,400000,400001,3000000000}"),
            )
            for output, count in ((">x", 3), (">x", 4), (0, 0))
        ]
        # NVIDIA's take seconds to start these two.
        quick = [kind for kind in kinds if not kind.endswith(("MRG32K3A", "MT19937"))]
        pairs = [*itertools.product(kinds, settings), *itertools.product(quick, draws)]
        scripts = [f"CreateGeneratorHost >g {it}\n{line}" for it, line in pairs if "TEST" not in it]
        self.compare_calls("curand", *scripts)

    def test_curand_sequences(self):
        kind = declarations_of("curand").value
        legacy = [("order", ORDERS["legacy"])]
        cases = [
            *random_draws(kind("RNG_PSEUDO_XORWOW"), 20),
            *random_draws(kind("RNG_PSEUDO_PHILOX4_32_10"), 60),
            *random_draws(kind("RNG_PSEUDO_MRG32K3A"), 6, legacy),
            Draws(kind("RNG_PSEUDO_MRG32K3A"), (("", 81925), ("seed", 7), ("Normal", 6))),
            *random_draws(kind("RNG_QUASI_SOBOL32"), 20),
            *random_draws(kind("RNG_QUASI_SOBOL64"), 20),
        ]
        self.compare("curand", cases)

    def test_cusolver(self):
        self.compare_calls("cusolver")

    def test_cusparse(self):
        functions = ("GetErrorName", "GetErrorString")
        texts = texts_of_codes(declarations_of("cusparse"), "cusparseStatus_t", *functions)
        uses = [f"Create{it}\n{use}" for it in SPARSE_MATRICES for use in SPARSE_USES]
        self.compare_calls("cusparse", *texts, *uses)

    def test_cudart(self):
        declarations = Declarations("cuda", "cuda_runtime_api.h")
        texts = texts_of_codes(declarations, "cudaError", "GetErrorName", "GetErrorString")
        self.compare("cudart", parse(declarations, "\n\n".join(texts)))

    def test_nccl(self):
        declarations = Declarations("nccl", "nccl.h")
        texts = texts_of_codes(declarations, "ncclResult_t", "GetErrorString")
        self.compare("nccl", parse(declarations, "\n\n".join([*texts, "*GetVersion"])))


if __name__ == "__main__":
    unittest.main()
