// Level 2. Its kernels see every matrix as a band.
#include "math/blas/kernels/bands.h"

#include "math/blas/kernels/parameters.h"
#include "math/blas/level1.h"
#include "math/blas/level2.h"
#include "math/kernels/launch.h"
#include "math/kernels/scratch.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kBandsPtx[]{
#embed "blas/bands.ptx" suffix(, 0)
};

Band wholeOf(const Operand& a) {
  return {elementsOf(a), a.rows(), a.columns(), a.rows(), a.columns()};
}

Band after(Transpose op, Band band) {
  if (swapsAxes(op)) {
    std::swap(band.elements.rowStep, band.elements.columnStep);
    std::swap(band.rows, band.columns);
    std::swap(band.below, band.above);
    band.packedTransposed = true;
  }
  band.elements.conjugated = conjugates(op);
  return band;
}

/// Each column of BLAS's banded storage starts one row higher than the last.
Band bandedOf(const Matrix& storage, int64_t rows, int64_t below) {
  Band band{elementsOf(Operand{{storage}}), rows, storage.columns, below, storage.rows - below - 1};
  band.elements.start = band.above;
  band.elements.columnStep -= 1;
  return band;
}

Band bandOf(const StoredTriangle& a) {
  const bool lower = a.triangle == Triangle::Lower;
  if (a.form == StoredTriangle::Form::Banded) {
    return bandedOf(a.storage, a.order, lower ? a.storage.rows - 1 : 0);
  }
  Band band{elementsOf(Operand{{a.storage}}), a.order, a.order, lower ? a.order : 0,
            lower ? 0 : a.order};
  if (a.form == StoredTriangle::Form::Packed) {
    band.packing = lower ? Band::Packing::ByShrinkingColumns : Band::Packing::ByGrowingColumns;
  }
  return band;
}

Elements elementsOfBatch(const Vectors& vectors) {
  Elements elements = elementsOf(Operand{vectors.rows, Transpose::Yes});
  if (vectors.reversed) {
    elements.start = (vectors.rows.first.columns - 1) * elements.rowStep;
    elements.rowStep = -elements.rowStep;
  }
  return elements;
}

void multiplyVector(const Stream& stream, const Scalar& alpha, const Band& a, const Elements& x,
                    const Scalar& beta, const Elements& y, int64_t count = 1) {
  const Type type = arithmeticOf(a.elements.type);
  const int ways = a.elements.rowStep == 1 ? 8 : 32;
  launch(stream, {kBandsPtx, "matrixVector", type}, {piecesOf(a.rows, kBlockThreads / ways), count},
         MatrixVectorParameters{a, x, y, factorOf(alpha, type), factorOf(beta, type), count, ways});
}

void launchUpdate(const Stream& stream, const Scalar& alpha, UpdateParameters parameters) {
  const Band& a = parameters.a;
  parameters.alpha = factorOf(alpha, a.elements.type);
  launch(stream, {kBandsPtx, "update", a.elements.type},
         {piecesOf(a.rows, kBlockThreads), piecesOf(a.columns, 4)}, parameters);
}

}  // namespace

void Gemv::launchKernels(const Stream& stream) const {
  multiplyVector(stream, alpha, wholeOf({a, op}), elementsOfBatch(x), beta, elementsOfBatch(y),
                 count);
}

void Gbmv::launchKernels(const Stream& stream) const {
  if (x.size > 0) {
    multiplyVector(stream, alpha, after(op, bandedOf(band, swapsAxes(op) ? x.size : y.size, below)),
                   elementsOf(x), beta, elementsOf(y));
  }
}

void Symv::launchKernels(const Stream& stream) const {
  Band band = bandOf(a);
  band.mirrored = true;
  band.hermitian = symmetry == Symmetry::Hermitian;
  multiplyVector(stream, alpha, band, elementsOf(x), beta, elementsOf(y));
}

void AppliedTriangle::launchKernels(const Stream& stream) const {
  Band band = after(op, bandOf(a));
  band.unitDiagonal = diagonal == Diagonal::Unit;
  if (solves()) {
    launch(stream, {kBandsPtx, "solve", x.type}, {1}, SolveParameters{band, elementsOf(x)});
    return;
  }
  const Scratch scratch(stream, x.size * sizeOf(x.type));
  const Vector copy{x.type, scratch.address(), x.size};
  Combination{CombinationKind::Copy, x, copy}.launchKernels(stream);
  multiplyVector(stream, Scalar::of(x.type, 1), band, elementsOf(copy), Scalar::of(x.type, 0),
                 elementsOf(x));
}

void Ger::launchKernels(const Stream& stream) const {
  launchUpdate(stream, alpha, {wholeOf({{a}}), elementsOf(x), elementsOf(y), {}, conjugate});
}

void Syr::launchKernels(const Stream& stream) const {
  Band band = bandOf(a);
  band.hermitian = symmetry == Symmetry::Hermitian;
  launchUpdate(stream, alpha,
               {band, elementsOf(x), elementsOf(y.value_or(x)), {}, band.hermitian, y.has_value()});
}

void launchRowSums(const Stream& stream, Type arithmetic, const Operand& a, const Matrices& sums,
                   int64_t count) {
  multiplyVector(stream, Scalar::of(arithmetic, 1), wholeOf(a), {}, Scalar::of(arithmetic, 0),
                 elementsOf(Operand{sums}), count);
}

}  // namespace anywarp::math
