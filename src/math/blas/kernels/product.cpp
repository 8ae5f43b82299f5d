#include "math/blas/gemm.h"
#include "math/blas/kernels/bands.h"
#include "math/blas/kernels/parameters.h"
#include "math/kernels/launch.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kProductPtx[]{
#embed "blas/product.ptx" suffix(, 0)
};

}  // namespace

void Gemm::launchKernels(const Stream& stream) const {
  using Parameters = ProductParameters;
  const Operand transposedB{b.matrices, transposed(b.op)};
  const Type type = d.type() == Type::I32 ? Type::I64 : arithmeticOf(a.type());
  const int64_t tiles =
      piecesOf(d.rows(), Parameters::kTileRows) * piecesOf(d.columns(), Parameters::kTileColumns);
  launch(stream, {kProductPtx, a.type() == Type::I8 ? "product_of_bytes" : "product", type},
         {tiles, count},
         Parameters{elementsOf(a), elementsOf(transposedB), elementsOf(c), elementsOf(d),
                    elementsOf(Operand{rowAlphas}), elementsOf(Operand{rowBetas}),
                    elementsOf(Operand{epilogue.bias}), elementsOf(Operand{epilogue.auxiliary}),
                    factorOf(alpha, type), factorOf(beta, type), d.rows(), d.columns(), a.columns(),
                    count, epilogue.activation});
  if (epilogue.biasGradient.first.data != 0) {
    const std::array summed{d, a, transposedB};
    launchRowSums(stream, type, summed[static_cast<size_t>(epilogue.summed)], epilogue.biasGradient,
                  count);
  }
}

}  // namespace anywarp::math
