#include "math/portable/blas.h"

#include "math/host/host.h"
#include "math/portable/launch.h"

namespace anywarp::math::portable {
namespace {

/// Enough to fill a large card.
constexpr int64_t kMostStridingBlocks = 1024;

int64_t stridingBlocks(int64_t size) {
  return std::clamp<int64_t>(piecesOf(size, 4 * kBlockThreads), 1, kMostStridingBlocks);
}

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
  launch(stream, {Source::Bands, "matrixVector", type},
         {piecesOf(a.rows, kBlockThreads / ways), count},
         MatrixVectorParameters{a, x, y, factorOf(alpha, type), factorOf(beta, type), count, ways});
}

void update(const Stream& stream, const Scalar& alpha, UpdateParameters parameters) {
  const Band& a = parameters.a;
  parameters.alpha = factorOf(alpha, a.elements.type);
  launch(stream, {Source::Bands, "update", a.elements.type},
         {piecesOf(a.rows, kBlockThreads), piecesOf(a.columns, 4)}, parameters);
}

bool isFloatingPoint(const Vector& vector) { return !isInteger(vector.type); }

}  // namespace

bool combine(const Stream& stream, Combination kind, const Vector& x, const Vector& y,
             std::span<const Scalar> factors) {
  const Type type = arithmeticOf(x.type);
  // With a step of zero, each result depends on the last.
  const bool writesX = kind != Combination::Copy && kind != Combination::Axpy;
  if (!isFloatingPoint(x) || x.type != y.type || y.step == 0 || (writesX && x.step == 0)) {
    return false;
  }
  CombineParameters parameters{kind, !factors.empty() && !isComplex(factors[0].known.type()),
                               x.size, elementsOf(x), elementsOf(y)};
  for (size_t index = 0; index < factors.size(); ++index) {
    parameters.factors[index] = factorOf(factors[index], type);
  }
  launch(stream, {Source::Vectors, "combine", type}, {stridingBlocks(x.size)}, parameters);
  return true;
}

bool reduce(const Stream& stream, Reduction kind, const Vector& x, const Result& result,
            const Vector& y, bool conjugate) {
  if (!isFloatingPoint(x)) {
    return false;
  }
  const Kernel kernel(Source::Vectors, "reduce", arithmeticOf(x.type));
  const int64_t blocks = stridingBlocks(x.size);
  const Scratch scratch(stream,
                        blocks > 1 || result.onHost ? blocks * ReduceParameters::kPartialBytes : 0);
  const Vector place =
      result.onHost ? Vector{result.place.type, scratch.address(), 1} : result.place;
  ReduceParameters parameters{
      kind, x.size, elementsOf(x), elementsOf(y), elementsOf(place), scratch.address()};
  parameters.x.conjugated = conjugate;
  launch(stream, kernel, {blocks}, parameters);
  if (blocks > 1) {
    parameters.merged = static_cast<int>(blocks);
    launch(stream, kernel, {1}, parameters);
  }
  if (result.onHost) {
    stream.copyToHost(place, reinterpret_cast<void*>(result.place.data));
  }
  return true;
}

void gemv(const Stream& stream, Transpose op, const Scalar& alpha, const Matrices& a,
          const Vectors& x, const Scalar& beta, const Vectors& y, int64_t count) {
  multiplyVector(stream, alpha, wholeOf({a, op}), elementsOfBatch(x), beta, elementsOfBatch(y),
                 count);
}

void gbmv(const Stream& stream, Transpose op, const Scalar& alpha, const Matrix& band,
          int64_t below, const Vector& x, const Scalar& beta, const Vector& y) {
  if (x.size > 0) {
    multiplyVector(stream, alpha, after(op, bandedOf(band, swapsAxes(op) ? x.size : y.size, below)),
                   elementsOf(x), beta, elementsOf(y));
  }
}

void symv(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const StoredTriangle& a,
          const Vector& x, const Scalar& beta, const Vector& y) {
  Band band = bandOf(a);
  band.mirrored = true;
  band.hermitian = symmetry == Symmetry::Hermitian;
  multiplyVector(stream, alpha, band, elementsOf(x), beta, elementsOf(y));
}

void applyTriangle(const Stream& stream, TriangularAction action, Transpose op, Diagonal diagonal,
                   const StoredTriangle& a, const Vector& x) {
  Band band = after(op, bandOf(a));
  band.unitDiagonal = diagonal == Diagonal::Unit;
  if (action == TriangularAction::Solve) {
    launch(stream, {Source::Bands, "solve", x.type}, {1}, SolveParameters{band, elementsOf(x)});
    return;
  }
  const Scratch scratch(stream, x.size * sizeOf(x.type));
  const Vector copy{x.type, scratch.address(), x.size};
  combine(stream, Combination::Copy, x, copy);
  multiplyVector(stream, Scalar::of(x.type, 1), band, elementsOf(copy), Scalar::of(x.type, 0),
                 elementsOf(x));
}

void ger(const Stream& stream, bool conjugate, const Scalar& alpha, const Vector& x,
         const Vector& y, const Matrix& a) {
  update(stream, alpha, {wholeOf({{a}}), elementsOf(x), elementsOf(y), {}, conjugate});
}

void syr2(const Stream& stream, Symmetry symmetry, const Scalar& alpha, const Vector& x,
          const std::optional<Vector>& y, const StoredTriangle& a) {
  Band band = bandOf(a);
  band.hermitian = symmetry == Symmetry::Hermitian;
  update(stream, alpha,
         {band, elementsOf(x), elementsOf(y.value_or(x)), {}, band.hermitian, y.has_value()});
}

void gemm(const Stream& stream, const Gemm& product) {
  using Parameters = ProductParameters;
  const Epilogue& epilogue = product.epilogue;
  const Operand b{product.b.matrices, transposed(product.b.op)};
  const Type type = product.d.type() == Type::I32 ? Type::I64 : arithmeticOf(product.a.type());
  const int64_t rows = product.d.rows();
  const int64_t columns = product.d.columns();
  launch(stream,
         {Source::Product, product.a.type() == Type::I8 ? "product_of_bytes" : "product", type},
         {piecesOf(rows, Parameters::kTileRows) * piecesOf(columns, Parameters::kTileColumns),
          product.count},
         Parameters{elementsOf(product.a), elementsOf(b), elementsOf(product.c),
                    elementsOf(product.d), elementsOf(Operand{product.rowAlphas}),
                    elementsOf(Operand{product.rowBetas}), elementsOf(Operand{epilogue.bias}),
                    elementsOf(Operand{epilogue.auxiliary}), factorOf(product.alpha, type),
                    factorOf(product.beta, type), rows, columns, product.a.columns(), product.count,
                    static_cast<Parameters::Activation>(epilogue.activation)});
  if (epilogue.biasGradient.first.data != 0) {
    const std::array summed{product.d, product.a, b};
    multiplyVector(stream, Scalar::of(type, 1),
                   wholeOf(summed[static_cast<size_t>(epilogue.summed)]), {}, Scalar::of(type, 0),
                   elementsOf(Operand{epilogue.biasGradient}), product.count);
  }
}

}  // namespace anywarp::math::portable
