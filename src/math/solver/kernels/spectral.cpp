// Batches of small matrices, with one in each thread.
#include "math/solver/spectral.h"

#include "math/kernels/launch.h"
#include "math/solver/kernels/parameters.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kSpectralPtx[]{
#embed "solver/spectral.ptx" suffix(, 0)
};

Verdict suitsThreads(const auto& problem) {
  const Verdict verdict = problem.suitsLanes();
  // The host is then faster, staging included.
  if (verdict && problem.info.size < SmallProblemParameters::kThreads) {
    return Verdict::no("its batch would not fill a warp");
  }
  return verdict;
}

void launchBatch(const Stream& stream, const char* name, const SmallProblemParameters& parameters) {
  constexpr int kThreads = SmallProblemParameters::kThreads;
  launch(stream, {kSpectralPtx, name, parameters.a.type},
         {piecesOf(parameters.count, kThreads), 1, kThreads}, parameters);
}

}  // namespace

Verdict HermitianProblem::suitsKernels(const Capabilities& /*device*/) const {
  return suitsThreads(*this);
}

void HermitianProblem::launchKernels(const Stream& stream) const {
  const Matrices batch{a, a.leading * a.columns};
  const auto order = static_cast<int>(a.rows);
  Elements batchOfValues = elementsOf(values);
  batchOfValues.stride = order;
  const Transpose op = triangle == Triangle::Upper ? Transpose::Adjoint : Transpose::No;
  launchBatch(stream, "eigh",
              {elementsOf(Operand{batch, op}),
               batchOfValues,
               vectors ? elementsOf(Operand{batch}) : Elements{},
               {},
               elementsOf(info),
               info.size,
               order,
               order,
               order,
               failureCode});
}

Verdict SingularProblem::suitsKernels(const Capabilities& /*device*/) const {
  return suitsThreads(*this);
}

void SingularProblem::launchKernels(const Stream& stream) const {
  const Matrix& shape = a.first;
  // A wide matrix is decomposed as its adjoint, which exchanges U and V.
  const bool wide = shape.rows < shape.columns;
  const Matrices& tall = wide ? v.matrices : u;
  const Matrices& square = wide ? u : v.matrices;
  const auto order = static_cast<int>(shape.shorterSide());
  launchBatch(stream, "svd",
              {elementsOf(Operand{a, wide ? Transpose::Adjoint : Transpose::No}),
               elementsOf(Operand{values}), elementsOf(Operand{tall}), elementsOf(Operand{square}),
               elementsOf(info), info.size, static_cast<int>(shape.size() / order), order,
               std::max(order, static_cast<int>(tall.first.columns)), failureCode});
}

}  // namespace anywarp::math
