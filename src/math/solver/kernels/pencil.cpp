// With B = L L', a generalized problem becomes a standard one for inv(L) A inv(L') or for L' A L.
#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"
#include "math/blas/kernels/triangles.h"
#include "math/solver/factorizations.h"
#include "math/solver/kernels/decomposition.h"
#include "math/solver/kernels/parameters.h"
#include "math/solver/spectral.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kPencilPtx[]{
#embed "solver/pencil.ptx" suffix(, 0)
};

Batch lowerHalfOf(const Matrix& hermitian, Triangle stored) {
  return Batch::of(hermitian).after(stored == Triangle::Lower ? Transpose::No : Transpose::Adjoint);
}

/// Replaces X by T X.
void multiplyInPlace(const Stream& stream, const TriangleBatch& triangle, const Batch& x) {
  const TemporaryBatch whole(stream, x);
  const TemporaryBatch product(stream, x);
  triangle.expand(stream, whole);
  launchProduct(stream, whole, x, product);
  copyBatch(stream, product, x);
}

void makeStandard(const Stream& stream, int kind, const Batch& factor, const Batch& a) {
  // X T' is the transpose of conj(T) times the transpose of X.
  for (const bool fromRight : {false, true}) {
    const TriangleBatch lower{fromRight ? factor.conjugated() : factor, Triangle::Lower};
    const Batch x = fromRight ? a.transposed() : a;
    if (kind == 1) {
      lower.solve(stream, x);
    } else {
      multiplyInPlace(stream, lower.after(Transpose::Adjoint), x);
    }
  }
}

void restoreVectors(const Stream& stream, int kind, const Batch& factor, const Batch& vectors) {
  const TriangleBatch lower{factor, Triangle::Lower};
  if (kind == 3) {
    multiplyInPlace(stream, lower, vectors);
  } else {
    lower.after(Transpose::Adjoint).solve(stream, vectors);
  }
}

}  // namespace

Verdict PencilProblem::suitsKernels(const Capabilities& /*device*/) const {
  return returnsToHost() ? Verdict::no("it returns its count of values there") : Verdict::yes();
}

void PencilProblem::launchKernels(const Stream& stream) const {
  const Batch a = Batch::of(standard.a);
  const Batch info = Batch::of(standard.info, 1);
  if (a.isEmpty()) {
    clearBatch(stream, info);
    return;
  }
  const TemporaryBatch codes(stream, Type::I32, PencilParameters::kCodes, 1, 1);
  const TemporaryBatch own(stream, a);
  const TemporaryBatch values(stream, realOf(a.type()), a.rows, 1, 1);
  const auto code = [&](int index) {
    return Vector{Type::I32, codes.elements.data + index * sizeof(int), 1};
  };
  const auto run = [&](const char* kernel, const Batch& from, const Batch& to, const Batch& told) {
    launch(stream, {kPencilPtx, kernel, from.type()}, from.blocks(),
           PencilParameters{from.elements, to.elements, told.elements, from.shape(),
                            codes.elements.data, static_cast<int>(a.rows)});
  };
  clearBatch(stream, codes);
  arrange(stream, lowerHalfOf(standard.a, standard.triangle), own,
          {Fill::Copy, Fill::RealPart, Fill::MirrorConjugate});
  const Batch factor = lowerHalfOf(pencil.b, standard.triangle);
  if (pencil.kind != 0) {
    run("checkPencil", factor, {}, {});
    CholeskyFactorization{standard.triangle, {pencil.b}, 1, code(PencilParameters::kOfCholesky)}
        .launchKernels(stream);
    makeStandard(stream, pencil.kind, factor, own);
  }
  DecompositionBatch{.a = own,
                     .hermitian = true,
                     .values = values,
                     .u = own.left(standard.vectors ? a.rows : 0),
                     .info = Batch::of(code(PencilParameters::kOfEigh), 1),
                     .failureCode = standard.failureCode}
      .solve(stream);
  run("concludePencil", values.from(selection.first, 0), Batch::of(standard.values, 1), info);
  if (standard.vectors) {
    if (pencil.kind != 0) {
      restoreVectors(stream, pencil.kind, factor, own);
    }
    run("concludePencil", own.from(0, selection.first), a, {});
  }
}

}  // namespace anywarp::math
