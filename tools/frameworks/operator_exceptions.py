"""The operators whose results on "cuda" and "cpu" cannot match, through no fault of anywarp's."""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple


class KnownFailure(NamedTuple):
    reason: str
    symptom: str  # a part of the verdict, so that another failure of the operator is not excused


_ONLY_FOR_CUDA = KnownFailure(
    "PyTorch has it only for CUDA, so there is no result to compare",
    "CUDAGuardImpl initialized with non-CUDA DeviceType: cpu",
)
_SAVED_STATISTICS = KnownFailure(
    "outside training, PyTorch's CUDA version returns statistics and the CPU's returns none",
    "'shape' do not match: torch.Size([2]) != torch.Size([0])",
)

EXCEPTIONS = {
    "_native_batch_norm_legit": _SAVED_STATISTICS,
    "_softmax_backward_data": KnownFailure(
        "a sample mixes half and float, which PyTorch rejects on both devices",
        "expected scalar type Float but found Half",
    ),
    "as_strided.partial_views": KnownFailure(
        "it reads outside its view, and the sample's copy on the host has only the view",
        "Tensor-likes are not close",
    ),
    "jiterator_2inputs_2outputs": _ONLY_FOR_CUDA,
    "jiterator_4inputs_with_extra_args": _ONLY_FOR_CUDA,
    "jiterator_binary": _ONLY_FOR_CUDA,
    "jiterator_binary_return_by_ref": _ONLY_FOR_CUDA,
    "jiterator_unary": _ONLY_FOR_CUDA,
    "native_batch_norm": _SAVED_STATISTICS,
    "sparse.mm.reduce": KnownFailure(
        "PyTorch has it only for the CPU",
        "Could not run 'aten::_sparse_mm_reduce_impl' with arguments from the 'SparseCsrCUDA'",
    ),
}


def surprises(verdicts: Mapping[str, str], matches: Collection[str]) -> Iterator[str]:
    """A line for each failure that is not listed, and for each exception that no longer holds."""
    for name, verdict in verdicts.items():
        known = EXCEPTIONS.get(name)
        if verdict in matches:
            if known:
                yield f"{name} now matches {verdict}. Remove its exception"
        elif not known:
            yield f"{name}: {verdict}"
        elif known.symptom not in verdict:
            yield f"{name}: {verdict}. Its exception is another: {known.reason}"
    for name in sorted(EXCEPTIONS.keys() - verdicts.keys()):
        yield f"{name} is not among the operators. Remove its exception"
