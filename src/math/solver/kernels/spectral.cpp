#include "math/solver/spectral.h"

#include "math/blas/kernels/elementwise.h"
#include "math/solver/kernels/decomposition.h"
#include "math/solver/kernels/parameters.h"
#include "math/solver/lanewise/limits.h"

namespace anywarp::math {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)
constexpr char kInThreadsPtx[]{
#embed "solver/in_threads.ptx" suffix(, 0)
};
constexpr char kInBlocksPtx[]{
#embed "solver/in_blocks.ptx" suffix(, 0)
};
// NOLINTEND(modernize-avoid-c-arrays)

SmallProblemParameters smallProblemOf(const DecompositionBatch& problem) {
  const auto ifWanted = [](const Batch& vectors) {
    return vectors.isEmpty() ? Elements{} : vectors.elements;
  };
  return {.a = problem.a.elements,
          .values = problem.values.elements,
          .u = ifWanted(problem.u),
          .v = ifWanted(problem.v),
          .info = problem.info.elements,
          .count = problem.a.count,
          .rows = static_cast<int>(problem.a.rows),
          .columns = static_cast<int>(problem.a.columns),
          .uColumns = static_cast<int>(problem.u.columns),
          .failureCode = problem.failureCode,
          .valueCount = static_cast<int>(problem.values.rows),
          .vColumns = static_cast<int>(problem.v.columns)};
}

}  // namespace

void DecompositionBatch::solve(const Stream& stream) const {
  if (a.isEmpty()) {
    clearBatch(stream, info);
  } else if (suitsThreads()) {
    solveInThreads(stream);
  } else if (suitsBlocks()) {
    solveInBlocks(stream);
  } else {
    solveByProducts(stream);
  }
}

bool DecompositionBatch::suitsThreads() const {
  const bool wantsAll = u.columns >= a.columns && (hermitian || v.columns == a.columns);
  return a.rows <= lanewise::kLongestSideInThread && a.count >= SmallProblemParameters::kThreads &&
         info.elements.data != 0 && values.rows == a.columns &&
         (wantsAll || (u.isEmpty() && v.isEmpty()));
}

void DecompositionBatch::solveInThreads(const Stream& stream) const {
  constexpr int kThreads = SmallProblemParameters::kThreads;
  SmallProblemParameters given = smallProblemOf(*this);
  given.uColumns = std::max(given.uColumns, given.columns);
  launch(stream, {kInThreadsPtx, hermitian ? "eigh" : "svd", a.type()},
         {piecesOf(a.count, kThreads), 1, kThreads}, given);
}

// One thread of a block makes all its rotations. For a few larger matrices, the card would wait.
bool DecompositionBatch::suitsBlocks() const {
  constexpr int64_t kLongestSideOfFew = 64;
  constexpr int64_t kFew = 1;
  return a.rows <= SmallProblemParameters::kLongestSideInBlock &&
         (a.columns <= kLongestSideOfFew || a.count > kFew);
}

void DecompositionBatch::solveInBlocks(const Stream& stream) const {
  const int64_t ofV = v.isEmpty() ? 0 : a.columns;
  const int64_t vectors = u.isEmpty() && v.isEmpty() ? 0 : a.rows + ofV;
  const TemporaryBatch room(stream, a, a.rows, a.columns + vectors);
  SmallProblemParameters given = smallProblemOf(*this);
  given.room = room.elements;
  launch(stream, {kInBlocksPtx, hermitian ? "eighInBlock" : "svdInBlock", a.type()},
         {a.count, 1, SmallProblemParameters::kLongestSideInBlock}, given);
}

void HermitianProblem::launchKernels(const Stream& stream) const {
  const Batch matrices = Batch::of(Matrices{a, a.leading * a.columns}, info.size);
  DecompositionBatch{.a = triangle == Triangle::Upper ? matrices.adjoint() : matrices,
                     .hermitian = true,
                     .values = Batch::of(values, info.size),
                     .u = matrices.left(vectors ? a.columns : 0),
                     .info = Batch::of(info, info.size),
                     .failureCode = failureCode}
      .solve(stream);
}

Verdict SingularProblem::suitsKernels(const Capabilities& /*device*/) const {
  return residuals.onHost ? Verdict::no("it returns residuals there") : Verdict::yes();
}

void SingularProblem::launchKernels(const Stream& stream) const {
  DecompositionBatch problem{.a = Batch::of(a, info.size),
                             .values = Batch::of(values, info.size),
                             .u = Batch::of(u, info.size),
                             .v = Batch::of(v, info.size),
                             .info = Batch::of(info, info.size),
                             .failureCode = failureCode};
  if (problem.a.rows < problem.a.columns) {
    problem.a = problem.a.adjoint();
    std::swap(problem.u, problem.v);
  }
  problem.solve(stream);
}

}  // namespace anywarp::math
