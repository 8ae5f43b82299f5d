// Whatever method an entry point's name suggests, a large matrix gets divide and conquer.
#include "math/solver/spectral.h"

#include <optional>

#include "math/blas/host/gemm.h"
#include "math/host/convert.h"
#include "math/host/fortran.h"
#include "math/host/vectorized.h"
#include "math/solver/host/batch.h"
#include "math/solver/host/by_reduction.h"
#include "math/solver/host/copying.h"
#include "math/solver/host/small_batches.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE_PAIR(kHeevd, syevd, heevd);
ANYWARP_ROUTINE_PAIR(kHegvd, sygvd, hegvd);
ANYWARP_ROUTINE(kGeev, geev);
ANYWARP_ROUTINE(kGesdd, gesdd);
ANYWARP_ROUTINE_PAIR(kHeev, syev, heev);
ANYWARP_ROUTINE_PAIR(kHegv, sygv, hegv);
ANYWARP_ROUTINE(kGesvd, gesvd);

/// Divide and conquer finds vectors in a workspace of so many squares of the order, which LAPACK
/// counts in 32 bits. Past that, QR iteration takes over: it is slower, and needs less.
bool canDivideAndConquer(int64_t squares, int64_t order) {
  constexpr double kMostElements = 0x1p31 - 0x1p26;  // the rest is for terms of lower order
  return 1.0 * squares * order * order < kMostElements;
}

/// LAPACK may reject any other, or iterate on it for a long time.
bool isFinite(const HostMatrix& a, std::optional<Triangle> triangle = {}) {
  return std::isfinite(largestPart(a, triangle));
}

int solveHermitian(Host& host, const HermitianProblem& problem, const Pencil& pencil,
                   const HostMatrix& a, const HostVector& values) {
  const bool generalized = pencil.kind != 0;
  const HostMatrix b = host.write(pencil.b);
  int code = problem.failureCode;
  const double largest = largestPart(a, problem.triangle);
  if (!isFinite(b, problem.triangle)) {
    code = static_cast<int>(a.rows) + 1;
  } else if (std::isfinite(largest) && !generalized && problem.vectors && suitsReduction(a)) {
    code = eighByReduction(host, a, problem.triangle, largest, values) ? 0 : code;
  } else if (std::isfinite(largest)) {
    const bool divides = !problem.vectors || canDivideAndConquer(2, a.rows);
    const std::array routines{kHeev, kHegv, kHeevd, kHegvd};
    const bool takesReals = !divides && isComplex(a.type);
    const HostVector reals = host.temporary(values.type, takesReals ? 3 * a.rows : 0);
    code = callLapack(
        host, routines.at((divides ? 2 : 0) + (generalized ? 1 : 0)), a.type,
        {Argument::onlyIf(generalized, pencil.kind), problem.vectors ? 'V' : 'N', problem.triangle,
         a.rows, a, Argument::onlyIf(generalized, b), values.data, Workspace::Elements,
         Argument::onlyIf(takesReals, reals.data), Argument::onlyIf(divides, Workspace::Real),
         Argument::onlyIf(divides, Workspace::Integers)});
  }
  if (code != 0) {
    fill(values, kNotANumber);
    fill(a.block(0, 0, a.rows, problem.vectors ? a.rows : 0), kNotANumber);
  }
  return code == 0 || (generalized && code > a.rows) ? code : problem.failureCode;
}

int64_t countUpTo(const HostVector& values, double bound) {
  int64_t count = 0;
  while (count < values.size && elementOf(values, count).real() <= bound) {
    ++count;
  }
  return count;
}

double frobeniusNorm(const HostMatrix& a) {
  double norm = 0;
  for (int64_t column = 0; column < a.columns; ++column) {
    for (int64_t row = 0; row < a.rows; ++row) {
      norm = std::hypot(norm, std::abs(elementOf(a.column(column), row)));
    }
  }
  return norm;
}

/// One member of a batch.
class Decomposition {
 public:
  Decomposition(Host& host, const SingularProblem& problem, int64_t index)
      : host_(host), problem_(problem), index_(index) {}

  int run() {
    const HostMatrix a = problem_.keepsA ? copyOf(host_, host_.read(member(problem_.a)))
                                         : host_.write(member(problem_.a));
    const HostMatrix values = host_.write(member(problem_.values));
    const HostMatrix u = host_.write(member(problem_.u));
    const View v{host_.write(member(problem_.v.matrices)), problem_.v.op};
    const double largest = largestPart(a);
    const bool vectors = u.columns > 0 || v.columns() > 0 || problem_.residuals.onHost;
    values_ = host_.temporary(values.type, a.shorterSide(), 1);
    if (!std::isfinite(largest) ||
        !(vectors && suitsReduction(a) ? reduce(a, largest, u, v) : factor(a, vectors, u, v))) {
      for (const HostMatrix& result : {values, u, v.stored}) {
        fill(result, kNotANumber);
      }
      storeResidual(kNotANumber.real());
      return problem_.failureCode;
    }
    convert(values_.block(0, 0, values.rows, 1), values);
    convert(u_.block(0, 0, u.rows, u.columns), u);
    const HostMatrix wanted = v_.block(0, 0, v.rows(), v.columns()).stored;
    if (v_.op == v.op) {
      convert(wanted, v.stored);
    } else {
      copyScaled(host_, {wanted, Transpose::Adjoint}, v.stored);
    }
    if (problem_.residuals.onHost) {
      storeResidual(residual(values));
    }
    return 0;
  }

 private:
  Matrix member(const Matrices& batch) const { return host_.member(batch, index_); }

  /// Residuals need vectors that there may be no room for.
  bool reduce(const HostMatrix& a, double largest, const HostMatrix& u, const View& v) {
    const int64_t least = problem_.residuals.onHost ? problem_.values.first.rows : 0;
    u_ = u.columns >= least ? u : host_.temporary(a.type, a.rows, least);
    v_ = v.columns() >= least && !swapsAxes(v.op)
             ? v
             : View{host_.temporary(a.type, a.columns, std::max(least, v.columns()))};
    return svdByReduction(host_, a, largest, values_.column(0), u_, v_.stored);
  }

  /// Straight into the results, where they have the shape that LAPACK writes.
  bool factor(const HostMatrix& a, bool vectors, const HostMatrix& u, const View& v) {
    const int64_t rank = a.shorterSide();
    const int64_t wanted = std::max(u.columns, v.columns());
    const bool full = wanted > rank;
    const auto room = [&](const HostMatrix& result, int64_t rows, int64_t columns) {
      const bool fits = result.rows == rows && result.columns == columns;
      return fits ? result : host_.temporary(a.type, rows, vectors ? columns : 0);
    };
    const auto isA = [&](const Matrices& it) { return it.first.data == problem_.a.first.data; };
    u_ = room(isA(problem_.u) ? HostMatrix{} : u, a.rows, full ? a.rows : rank);
    const HostMatrix adjointV =
        room(swapsAxes(v.op) && !isA(problem_.v.matrices) ? v.stored : HostMatrix{},
             full ? a.columns : rank, a.columns);
    v_ = {adjointV, Transpose::Adjoint};
    const bool complex = isComplex(a.type);
    const char job = full ? 'A' : 'S';
    if (vectors && !canDivideAndConquer(complex ? 5 : 4, rank)) {
      return callLapack(
                 host_, kGesvd, a.type,
                 {job, job, a.rows, a.columns, a, values_.data, u_, adjointV, Workspace::Elements,
                  Argument::onlyIf(complex, host_.temporary(values_.type, 5 * rank).data)}) == 0;
    }
    const int64_t reals = vectors ? rank * (5 * rank + 2 * std::max(a.rows, a.columns)) : 0;
    const HostVector realWork = host_.temporary(values_.type, complex ? reals + 7 * rank : 0);
    return callLapack(host_, kGesdd, a.type,
                      {vectors ? job : 'N', a.rows, a.columns, a, values_.data, u_, adjointV,
                       Workspace::Elements, Argument::onlyIf(complex, realWork.data),
                       host_.temporary(Type::I32, 8 * rank).data}) == 0;
  }

  double residual(const HostMatrix& values) const {
    const Type type = u_.type;
    const bool whole = values.rows == values_.rows;
    const HostMatrix scaled = copyOf(host_, u_.block(0, 0, u_.rows, values.rows));
    for (int64_t index = 0; index < scaled.size(); ++index) {
      const double value = elementOf(values.column(0), index / scaled.rows).real();
      setElement(scaled.column(0), index, elementOf(scaled.column(0), index) * value);
    }
    const HostMatrix rest = copyOf(host_, host_.read(member(problem_.a)));
    const View v = v_.block(0, 0, rest.columns, values.rows);
    multiply(host_, Number::of(type, 1), {scaled},
             {v.stored, swapsAxes(v.op) ? Transpose::No : Transpose::Adjoint},
             Number::of(type, whole ? -1 : 0), {rest});
    return std::abs(frobeniusNorm(rest) - (whole ? 0 : frobeniusNorm(values)));
  }

  void storeResidual(double norm) const {
    if (problem_.residuals.onHost) {
      setElement(host_.write(problem_.residuals), index_, norm);
    }
  }

  Host& host_;
  const SingularProblem& problem_;
  int64_t index_;
  HostMatrix values_;
  HostMatrix u_;
  View v_;
};

bool takesLanes(const auto& problem) { return problem.suitsLanes() && hasWideVectors(); }

}  // namespace

double HermitianProblem::cost() const {
  return takesLanes(*this) ? costInLanes(a, info.size) : costInLapack(a, info.size);
}

void HermitianProblem::computeOnHost(Host& all) const {
  if (takesLanes(*this)) {
    solveInLanes(all, *this);
    return;
  }
  computeMembers(all, info.size, info, [&](Host& host, int64_t index) {
    return solveHermitian(host, *this, {}, host.write(a.block(0, index * a.rows, a.rows, a.rows)),
                          host.write(values.slice(index * a.rows, a.rows)));
  });
}

void PencilProblem::computeOnHost(Host& all) const {
  computeMembers(all, 1, standard.info, [&](Host& host, int64_t /*index*/) {
    const HostMatrix a = host.write(standard.a);
    const HostVector values = host.write(standard.values);
    const int code = solveHermitian(host, standard, pencil, a, values);
    int64_t first = selection.first;
    int64_t count = selection.count;
    if (returnsToHost()) {
      first = countUpTo(values, selection.above);
      count = countUpTo(values, selection.upTo) - first;
      setElement(host.write(selection.found), 0, count);
    }
    convert(values.slice(first, count), values.slice(0, count));
    for (int64_t column = 0; standard.vectors && column < count; ++column) {
      convert(a.column(first + column), a.column(column));
    }
    return code;
  });
}

void eig(const Stream& stream, const Matrix& a, const Vector& values, const Matrix& left,
         const Matrix& right, const Vector& info) {
  dispatchMatrix(stream, "geev", a, info, [=](Host& host) {
    const HostMatrix matrix = host.write(a);
    const HostVector results = host.write(values);
    const HostMatrix leftVectors = host.write(left);
    const HostMatrix rightVectors = host.write(right);
    if (!isFinite(matrix)) {
      fill(results, kNotANumber);
      fill(leftVectors, kNotANumber);
      fill(rightVectors, kNotANumber);
      return static_cast<int>(a.rows);
    }
    const bool complex = isComplex(a.type);
    const HostVector parts = host.temporary(realOf(a.type), 2 * a.rows);
    const int code = callLapack(
        host, kGeev, a.type,
        {left.columns > 0 ? 'V' : 'N', right.columns > 0 ? 'V' : 'N', a.rows, matrix,
         complex ? results.data : parts.data, Argument::onlyIf(!complex, parts.address(a.rows)),
         leftVectors, rightVectors, Workspace::Elements, Argument::onlyIf(complex, parts.data)});
    for (int64_t index = 0; !complex && index < results.size; ++index) {
      const double imaginary = isComplex(values.type) ? elementOf(parts, a.rows + index).real() : 0;
      setElement(results, index, {elementOf(parts, index).real(), imaginary});
    }
    return code;
  });
}

double SingularProblem::cost() const {
  return takesLanes(*this) ? costInLanes(a.first, info.size) : costInLapack(a.first, info.size);
}

void SingularProblem::computeOnHost(Host& all) const {
  if (takesLanes(*this)) {
    solveInLanes(all, *this);
    return;
  }
  computeMembers(all, info.size, info, [&](Host& host, int64_t index) {
    return a.first.size() == 0 ? 0 : Decomposition(host, *this, index).run();
  });
}

}  // namespace anywarp::math
