#include "math/blas/kernels/product.h"

#include "math/blas/gemm.h"
#include "math/blas/kernels/bands.h"
#include "math/blas/kernels/core_product.h"
#include "math/blas/kernels/scaled_product.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kProductPtx[]{
#embed "blas/product.ptx" suffix(, 0)
};

Type arithmeticOfProduct(const ProductParameters& given) {
  return given.d.type == Type::I32 ? Type::I64 : arithmeticOf(given.a.type);
}

/// The kernels that read ahead take longer to compile, which a small product would not repay.
const char* plainKernelFor(const ProductParameters& given) {
  constexpr double kLeastWork = 1 << 24;
  const Type type = given.a.type;
  const auto& [a, b, d] = given.gathers;
  const double work = 1.0 * given.rows * given.columns * given.depth * given.pieces.count;
  if (type != given.b.type) {
    return "product";
  }
  if (!isBlasType(type) || work * given.count < kLeastWork) {
    return type == Type::I8 ? "product_of_bytes" : "product";
  }
  if (a.hasTables() && b.hasTables() && !isComplex(type)) {
    return "largeGatheredProduct";
  }
  return a.hasTables() || b.hasTables() || d.hasTables() ? "product" : "largeProduct";
}

ProductPlan planProduct(const Stream& stream, const ProductParameters& given,
                        const ProductWishes& wishes) {
  if (auto plan = planOnCores(stream.capabilities(), given, wishes)) {
    return std::move(*plan);
  }
  return {{kProductPtx, plainKernelFor(given), arithmeticOfProduct(given)},
          kBlockThreads,
          piecesOf(given.rows, ProductParameters::kTileRows) *
              piecesOf(given.columns, ProductParameters::kTileColumns)};
}

void launchPlan(const Stream& stream, const ProductPlan& plan, const ProductParameters& given) {
  launch(stream, plan.kernel, {plan.tiles * given.pieces.count, given.count, plan.threads}, given);
}

/// Into how many pieces to cut the sums, so that a thin product keeps the card busy.
int64_t piecesOfSums(const Capabilities& device, const ProductParameters& given, int64_t tiles) {
  constexpr int64_t kLeastDepth = 256;
  const bool vanishes = given.alpha.known[0] == 0 && given.alpha.known[1] == 0;
  const bool hasMask = given.activation == EpilogueActivation::Relu && given.auxiliary.data != 0;
  // Sums of bytes are exact only in integers, and an alpha of zero excuses bad factors.
  if (given.pieces.count > 1 || given.a.type == Type::I8 || given.alpha.place.data != 0 ||
      vanishes || hasMask) {
    return 1;
  }
  return std::min(device.multiprocessors / (tiles * given.count), given.depth / kLeastDepth);
}

void launchInPieces(const Stream& stream, ProductParameters whole, int64_t wanted,
                    const ProductWishes& wishes) {
  constexpr int64_t kAlignment = 64;
  const Type type = arithmeticOfProduct(whole);
  const int64_t depth = piecesOf(piecesOf(whole.depth, wanted), kAlignment) * kAlignment;
  const int64_t count = piecesOf(whole.depth, depth);
  const TemporaryBatch sums(stream, type, whole.rows, count * whole.columns, whole.count);
  const ProductParameters pieces{
      .a = whole.a,
      .b = whole.b,
      .c = sums.elements,
      .d = sums.elements,
      .alpha = factorOf(Scalar::of(type, 1), type),
      .rows = whole.rows,
      .columns = whole.columns,
      .depth = depth,
      .wholeDepth = whole.depth,
      .count = whole.count,
      .pieces = {count, 0, 0, whole.columns * sums.elements.columnStep, depth},
      .gathers = {whole.gathers.a, whole.gathers.b},
      .part = whole.part};
  launchPlan(stream, planProduct(stream, pieces, wishes), pieces);
  whole.a = sums.elements;
  whole.pieces.count = count;
  launch(stream, {kProductPtx, "sumOfPieces", type}, sums.left(whole.columns).blocks(), whole);
}

void launchWhole(const Stream& stream, const ProductParameters& given,
                 const ProductWishes& wishes) {
  const ProductPlan plan = planProduct(stream, given, wishes);
  if (const int64_t pieces = piecesOfSums(stream.capabilities(), given, plan.tiles); pieces > 1) {
    launchInPieces(stream, given, pieces, wishes);
  } else {
    launchPlan(stream, plan, given);
  }
}

/// The product of the transposes, in the other order.
BatchProduct transposeOf(BatchProduct product) {
  std::swap(product.a, product.b);
  std::swap(product.pieces.aStep, product.pieces.bStep);
  for (Batch* batch : {&product.a, &product.b, &product.d}) {
    *batch = batch->transposed();
  }
  if (product.part != ProductPart::Whole) {
    product.part = product.part == ProductPart::Lower ? ProductPart::Upper : ProductPart::Lower;
  }
  return product;
}

}  // namespace

void BatchProduct::launch(const Stream& stream) const {
  if (d.isEmpty()) {
    return;
  }
  // Kernels store down the columns.
  if (!inPlace && d.elements.rowStep != 1 && d.elements.columnStep == 1) {
    transposeOf(*this).launch(stream);
    return;
  }
  const Type type = arithmeticOf(d.type());
  const Factor scale = factorOf(alpha, type, conjugatesAlpha);
  launchWhole(stream,
              {.a = a.elements,
               .b = b.transposed().elements,
               .c = d.elements,
               .d = d.elements,
               .alpha = scale,
               .beta = factorOf(beta, type),
               .rows = d.rows,
               .columns = d.columns,
               .depth = a.columns,
               .wholeDepth = a.columns,
               .count = d.count,
               .pieces = pieces,
               .gathers = gathers,
               .part = part,
               .realDiagonal = realDiagonal},
              {.oneTileDown = inPlace});
}

void launchProduct(const Stream& stream, const Batch& a, const Batch& b, const Batch& d) {
  BatchProduct{a, b, d}.launch(stream);
}

void subtractProduct(const Stream& stream, const Batch& a, const Batch& b, const Batch& d,
                     double share) {
  BatchProduct{a, b, d, Scalar::of(d.type(), -share), Scalar::of(d.type(), 1)}.launch(stream);
}

void Gemm::launchKernels(const Stream& stream) const {
  const Operand transposedB{b.matrices, transposed(b.op)};
  ProductParameters given{.a = elementsOf(a),
                          .b = elementsOf(transposedB),
                          .c = elementsOf(c),
                          .d = elementsOf(d),
                          .rowAlphas = elementsOf(Operand{rowAlphas}),
                          .rowBetas = elementsOf(Operand{rowBetas}),
                          .bias = elementsOf(Operand{epilogue.bias}),
                          .auxiliary = elementsOf(Operand{epilogue.auxiliary}),
                          .rows = d.rows(),
                          .columns = d.columns(),
                          .depth = a.columns(),
                          .wholeDepth = a.columns(),
                          .count = count,
                          .activation = epilogue.activation};
  const Type type = arithmeticOfProduct(given);
  given.alpha = factorOf(alpha, type);
  given.beta = factorOf(beta, type);
  if (scaling) {
    launchScaledProduct(stream, given, *scaling);
  } else {
    launchWhole(stream, given, {.allowsTf32 = allowsTf32});
  }
  if (epilogue.biasGradient.first.data != 0) {
    const std::array summed{d, a, transposedB};
    launchRowSums(stream, type, summed[static_cast<size_t>(epilogue.summed)], epilogue.biasGradient,
                  count);
  }
}

}  // namespace anywarp::math
