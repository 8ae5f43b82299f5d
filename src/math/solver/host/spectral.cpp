// Whatever method an entry point's name suggests, a large matrix gets LAPACK's divide and conquer.
#include "math/solver/spectral.h"

#include <optional>

#include "math/blas/host/gemm.h"
#include "math/host/convert.h"
#include "math/host/fortran.h"
#include "math/host/vectorized.h"
#include "math/solver/host/batch.h"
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

template <typename Real>
bool allFinite(const std::byte* data, int64_t size) {
  int others = 0;
  vectorized([&]() ANYWARP_INLINE {
    int found = 0;
    for (int64_t index = 0; index < size; ++index) {
      found |= !__builtin_isfinite(reinterpret_cast<const Real*>(data)[index]);
    }
    others = found;
  });
  return others == 0;
}

/// LAPACK may reject any other, or iterate on it for a long time.
bool isFinite(const HostMatrix& a, std::optional<Triangle> triangle = {}) {
  const auto check = realOf(a.type) == Type::F32 ? allFinite<float> : allFinite<double>;
  for (int64_t column = 0; column < a.columns; ++column) {
    const int64_t top = triangle == Triangle::Lower ? column : 0;
    const int64_t bottom = triangle == Triangle::Upper ? column + 1 : a.rows;
    if (!check(a.address(top, column), (bottom - top) * (isComplex(a.type) ? 2 : 1))) {
      return false;
    }
  }
  return true;
}

int solveHermitian(Host& host, const HermitianProblem& problem, const Pencil& pencil,
                   const HostMatrix& a, const HostVector& values) {
  const bool generalized = pencil.kind != 0;
  const HostMatrix b = host.write(pencil.b);
  int code = problem.failureCode;
  if (!isFinite(b, problem.triangle)) {
    code = static_cast<int>(a.rows) + 1;
  } else if (isFinite(a, problem.triangle)) {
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
    if (!isFinite(a) || !factor(a, u, v)) {
      for (const HostMatrix& result : {values, u, v.stored}) {
        fill(result, kNotANumber);
      }
      storeResidual(kNotANumber.real());
      return problem_.failureCode;
    }
    convert(values_.block(0, 0, values.rows, 1), values);
    convert(u_.block(0, 0, u.rows, u.columns), u);
    if (swapsAxes(v.op)) {
      convert(adjointV_.block(0, 0, v.columns(), v.rows()), v.stored);
    } else {
      storeAdjoint(v.stored);
    }
    if (problem_.residuals.onHost) {
      storeResidual(residual(values));
    }
    return 0;
  }

 private:
  Matrix member(const Matrices& batch) const { return host_.member(batch, index_); }

  /// Straight into the results, where they have the shape that LAPACK writes.
  bool factor(const HostMatrix& a, const HostMatrix& u, const View& v) {
    const int64_t rank = a.shorterSide();
    const int64_t wanted = std::max(u.columns, v.columns());
    const bool full = wanted > rank;
    const bool vectors = wanted > 0 || problem_.residuals.onHost;
    const auto room = [&](const HostMatrix& result, int64_t rows, int64_t columns) {
      const bool fits = result.rows == rows && result.columns == columns;
      return fits ? result : host_.temporary(a.type, rows, vectors ? columns : 0);
    };
    const auto isA = [&](const Matrices& it) { return it.first.data == problem_.a.first.data; };
    values_ = host_.temporary(realOf(a.type), rank, 1);
    u_ = room(isA(problem_.u) ? HostMatrix{} : u, a.rows, full ? a.rows : rank);
    adjointV_ = room(swapsAxes(v.op) && !isA(problem_.v.matrices) ? v.stored : HostMatrix{},
                     full ? a.columns : rank, a.columns);
    const bool complex = isComplex(a.type);
    const char job = full ? 'A' : 'S';
    if (vectors && !canDivideAndConquer(complex ? 5 : 4, rank)) {
      return callLapack(
                 host_, kGesvd, a.type,
                 {job, job, a.rows, a.columns, a, values_.data, u_, adjointV_, Workspace::Elements,
                  Argument::onlyIf(complex, host_.temporary(values_.type, 5 * rank).data)}) == 0;
    }
    const int64_t reals = vectors ? rank * (5 * rank + 2 * std::max(a.rows, a.columns)) : 0;
    const HostVector realWork = host_.temporary(values_.type, complex ? reals + 7 * rank : 0);
    return callLapack(host_, kGesdd, a.type,
                      {vectors ? job : 'N', a.rows, a.columns, a, values_.data, u_, adjointV_,
                       Workspace::Elements, Argument::onlyIf(complex, realWork.data),
                       host_.temporary(Type::I32, 8 * rank).data}) == 0;
  }

  void storeAdjoint(const HostMatrix& v) const {
    constexpr int64_t kStrip = 16;
    host_.forEach(piecesOf(v.columns, kStrip), [&](Host& /*task*/, int64_t strip) {
      const int64_t end = std::min(v.columns, (strip + 1) * kStrip);
      withBlasType(v.type, [&]<typename T>(T) {
        for (int64_t i = 0; i < v.rows; ++i) {
          for (int64_t j = strip * kStrip; j < end; ++j) {
            v.at<T>(i, j) = conjugateIf(true, adjointV_.at<T>(j, i));
          }
        }
      });
    });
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
    multiply(host_, Number::of(type, 1), {scaled},
             {adjointV_.block(0, 0, values.rows, rest.columns)}, Number::of(type, whole ? -1 : 0),
             {rest});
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
  HostMatrix adjointV_;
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
