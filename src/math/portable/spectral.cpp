#include "math/portable/spectral.h"

#include "math/host/host.h"
#include "math/portable/launch.h"

namespace anywarp::math::portable {
namespace {

bool launchBatch(const Stream& stream, const char* name, const SmallProblemParameters& parameters) {
  constexpr int kThreads = SmallProblemParameters::kThreads;
  if (parameters.count < kThreads) {
    return false;
  }
  launch(stream, {Source::Spectral, name, parameters.a.type},
         {piecesOf(parameters.count, kThreads), 1, kThreads}, parameters);
  return true;
}

}  // namespace

bool solveInThreads(const Stream& stream, const HermitianProblem& problem) {
  const Matrices a{problem.a, problem.a.leading * problem.a.columns};
  const auto order = static_cast<int>(problem.a.rows);
  Elements values = elementsOf(problem.values);
  values.stride = order;
  const Transpose op = problem.triangle == Triangle::Upper ? Transpose::Adjoint : Transpose::No;
  return launchBatch(stream, "eigh",
                     {elementsOf(Operand{a, op}),
                      values,
                      problem.vectors ? elementsOf(Operand{a}) : Elements{},
                      {},
                      elementsOf(problem.info),
                      problem.info.size,
                      order,
                      order,
                      order,
                      problem.failureCode});
}

bool solveInThreads(const Stream& stream, const SingularProblem& problem) {
  const Matrix& shape = problem.a.first;
  // A wide matrix is decomposed as its adjoint, which exchanges U and V.
  const bool wide = shape.rows < shape.columns;
  const Matrices& tall = wide ? problem.v.matrices : problem.u;
  const Matrices& square = wide ? problem.u : problem.v.matrices;
  const auto order = static_cast<int>(shape.shorterSide());
  return launchBatch(
      stream, "svd",
      {elementsOf(Operand{problem.a, wide ? Transpose::Adjoint : Transpose::No}),
       elementsOf(Operand{problem.values}), elementsOf(Operand{tall}), elementsOf(Operand{square}),
       elementsOf(problem.info), problem.info.size, static_cast<int>(shape.size() / order), order,
       std::max(order, static_cast<int>(tall.first.columns)), problem.failureCode});
}

}  // namespace anywarp::math::portable
