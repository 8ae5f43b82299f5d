#include "api/cublaslt/scaling.h"

namespace anywarp::math::cublaslt {
namespace {

using ScaleMode = FactorScales::Mode;

ScaleMode scaleModeIn(const Descriptor& product, int attribute) {
  using enum FactorScales::Mode;
  const auto mode = product.as<int>(attribute);
  if (mode == CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3) {
    fail(Status::NotSupported, "the scale mode VEC16_UE4M3, of 4-bit floats, is not supported");
  }
  return choose("scale mode", mode, {Whole, Whole, Runs32, Outer, Runs128, Blocks128});
}

FactorScales factorScalesIn(const Descriptor& product, int mode, int pointer) {
  return {scaleModeIn(product, mode), product.as<Address>(pointer)};
}

/// Only 8-bit floats take a scale.
Narrowing narrowingIn(const Descriptor& product, Type type, int scale, int maximum) {
  return {is8BitFloat(type) ? product.as<Address>(scale) : 0, product.as<Address>(maximum)};
}

void expectNoScaling(const Descriptor& product) {
  for (const int attribute :
       {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, CUBLASLT_MATMUL_DESC_B_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER, CUBLASLT_MATMUL_DESC_AMAX_D_POINTER,
        CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER,
        CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER}) {
    if (product.get(attribute) != 0) {
      fail(Status::InvalidValue, "scales and maxima are only for products of 8-bit floats");
    }
  }
}

}  // namespace

Type scaleTypeOfProduct(cublasComputeType_t compute, Type a, Type b, Type c, Type d) {
  if (std::ranges::none_of(std::array{a, b, c, d}, is8BitFloat)) {
    return scaleTypeOf(compute, a, b, d);
  }
  const auto holdsResults = [](Type type) {
    return type == Type::F32 || type == Type::F16 || type == Type::BF16 || is8BitFloat(type);
  };
  if (!is8BitFloat(a) || !is8BitFloat(b) || !holdsResults(c) || !holdsResults(d)) {
    fail(Status::NotSupported,
         "with 8-bit floats, A and B must both have them, and C and D floats of up to 32 bits");
  }
  return scaleTypeOf(compute, Type::F32, Type::F32, Type::F32);
}

std::optional<Scaling> scalingOf(const Descriptor& product, const Gemm& gemm) {
  if (!is8BitFloat(gemm.a.type())) {
    expectNoScaling(product);
    return std::nullopt;
  }
  const auto auxiliary = product.as<cudaDataType>(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE);
  Scaling scaling{factorScalesIn(product, CUBLASLT_MATMUL_DESC_A_SCALE_MODE,
                                 CUBLASLT_MATMUL_DESC_A_SCALE_POINTER),
                  factorScalesIn(product, CUBLASLT_MATMUL_DESC_B_SCALE_MODE,
                                 CUBLASLT_MATMUL_DESC_B_SCALE_POINTER),
                  product.as<Address>(CUBLASLT_MATMUL_DESC_C_SCALE_POINTER),
                  narrowingIn(product, gemm.d.type(), CUBLASLT_MATMUL_DESC_D_SCALE_POINTER,
                              CUBLASLT_MATMUL_DESC_AMAX_D_POINTER),
                  narrowingIn(product, DataType{auxiliary}.orIfUnset(gemm.d.type()),
                              CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER,
                              CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER)};
  const ScaleMode found = scaleModeIn(product, CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE);
  if (scaleModeIn(product, CUBLASLT_MATMUL_DESC_C_SCALE_MODE) != ScaleMode::Whole ||
      scaleModeIn(product, CUBLASLT_MATMUL_DESC_D_SCALE_MODE) != ScaleMode::Whole ||
      scaleModeIn(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE) != ScaleMode::Whole ||
      (found != ScaleMode::Whole && found != ScaleMode::Runs32)) {
    fail(Status::NotSupported,
         "C, D and the auxiliary matrix take only the scale mode SCALAR_32F, and D_OUT only "
         "VEC32_UE8M0");
  }
  if (gemm.count > 1 && std::max({scaling.a.mode, scaling.b.mode, found}) != ScaleMode::Whole) {
    fail(Status::NotSupported, "a batch takes only the scale mode SCALAR_32F");
  }
  scaling.d.runScales = product.as<Address>(CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER);
  if (scaling.d.runScales != 0 && (found != ScaleMode::Runs32 || !is8BitFloat(gemm.d.type()))) {
    fail(Status::InvalidValue, "D_OUT's scales need the mode VEC32_UE8M0, and 8-bit floats in D");
  }
  return scaling;
}

}  // namespace anywarp::math::cublaslt
