#include "api/cublaslt/product.h"

#include "api/cublaslt/scaling.h"
#include "math/blas/elementwise.h"

namespace anywarp::math::cublaslt {
namespace {

using Activation = Epilogue::Activation;
using Summed = Epilogue::Summed;

struct EpilogueForm {
  cublasLtEpilogue_t value;
  Activation activation = Activation::None;
  bool biased = false;
  bool auxiliary = false;
  std::optional<Summed> summed = {};
};

constexpr auto kEpilogueForms = std::to_array<EpilogueForm>({
    {CUBLASLT_EPILOGUE_DEFAULT},
    {CUBLASLT_EPILOGUE_BIAS, Activation::None, true},
    {CUBLASLT_EPILOGUE_RELU, Activation::Relu},
    {CUBLASLT_EPILOGUE_RELU_BIAS, Activation::Relu, true},
    {CUBLASLT_EPILOGUE_RELU_AUX, Activation::Relu, false, true},
    {CUBLASLT_EPILOGUE_RELU_AUX_BIAS, Activation::Relu, true, true},
    {CUBLASLT_EPILOGUE_GELU, Activation::Gelu},
    {CUBLASLT_EPILOGUE_GELU_BIAS, Activation::Gelu, true},
    {CUBLASLT_EPILOGUE_GELU_AUX, Activation::Gelu, false, true},
    {CUBLASLT_EPILOGUE_GELU_AUX_BIAS, Activation::Gelu, true, true},
    {CUBLASLT_EPILOGUE_DRELU, Activation::ReluGradient, false, true},
    {CUBLASLT_EPILOGUE_DRELU_BGRAD, Activation::ReluGradient, false, true, Summed::D},
    {CUBLASLT_EPILOGUE_DGELU, Activation::GeluGradient, false, true},
    {CUBLASLT_EPILOGUE_DGELU_BGRAD, Activation::GeluGradient, false, true, Summed::D},
    {CUBLASLT_EPILOGUE_BGRADA, Activation::None, false, false, Summed::A},
    {CUBLASLT_EPILOGUE_BGRADB, Activation::None, false, false, Summed::B},
});

const EpilogueForm& epilogueFormOf(const Descriptor& product) {
  const auto value = product.as<cublasLtEpilogue_t>(CUBLASLT_MATMUL_DESC_EPILOGUE);
  const auto* form = std::ranges::find(kEpilogueForms, value, &EpilogueForm::value);
  if (form == kEpilogueForms.end()) {
    fail(Status::InvalidValue, "{} is not an epilogue", static_cast<int>(value));
  }
  return *form;
}

Type typeIn(const Descriptor& descriptor, int attribute, std::optional<Type> unset = {}) {
  const DataType type{descriptor.as<cudaDataType>(attribute)};
  return unset ? type.orIfUnset(*unset) : type;
}

Transpose operationIn(const Descriptor& descriptor, int attribute) {
  return math::decode(descriptor.as<cublasOperation_t>(attribute));
}

/// A layout with one matrix serves all members of a batch.
Operand operandOf(const Descriptor& layout, Transpose op, int64_t count) {
  const int64_t order = layout.get(CUBLASLT_MATRIX_LAYOUT_ORDER);
  if (order != CUBLASLT_ORDER_COL && order != CUBLASLT_ORDER_ROW) {
    fail(Status::NotSupported, "tiled orders are not supported. Use ORDER_COL or ORDER_ROW.");
  }
  if (layout.get(CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET) != 0) {
    fail(Status::NotSupported, "planar complex matrices are not supported");
  }
  const int64_t members = layout.get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
  const bool listed = layout.get(CUBLASLT_MATRIX_LAYOUT_BATCH_MODE) != CUBLASLT_BATCH_MODE_STRIDED;
  if (members < 0 || (members != count && (members != 1 || listed))) {
    fail(Status::InvalidValue, "a layout has {} matrices, and the result {}", members, count);
  }
  const bool byRows = order == CUBLASLT_ORDER_ROW;
  Operand result =
      operand(byRows ? Transpose::Yes : Transpose::No, typeIn(layout, CUBLASLT_MATRIX_LAYOUT_TYPE),
              nullptr, layout.get(CUBLASLT_MATRIX_LAYOUT_ROWS),
              layout.get(CUBLASLT_MATRIX_LAYOUT_COLS), layout.get(CUBLASLT_MATRIX_LAYOUT_LD));
  result.op = byRows ? transposed(op) : op;
  result.matrices.stride =
      members > 1 ? layout.get(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) : 0;
  result.matrices.listed = listed;
  return result;
}

void expectShape(const char* name, const Operand& operand, int64_t rows, int64_t columns) {
  if (operand.rows() != rows || operand.columns() != columns) {
    fail(Status::InvalidValue, "{} is {} by {}, and should be {} by {}", name, operand.rows(),
         operand.columns(), rows, columns);
  }
}

Address neededAddress(const Descriptor& product, int attribute, const char* name) {
  const auto address = product.as<Address>(attribute);
  if (address == 0) {
    fail(Status::InvalidValue, "the epilogue needs the {} pointer", name);
  }
  return address;
}

Matrices columnsAt(Type type, Address address, int64_t rows, int64_t stride) {
  return {{type, address, rows, 1, std::max<int64_t>(rows, 1)}, stride};
}

Matrices auxiliaryOf(const Descriptor& product, Activation activation, const Operand& d) {
  const Address address =
      neededAddress(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, "auxiliary");
  const int64_t leading = product.get(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD);
  const int64_t stride = product.get(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE);
  expect(leading >= d.rows());
  if (activation == Activation::Relu || activation == Activation::ReluGradient) {
    expect(leading % 128 == 0 && stride % 128 == 0);
    return {{Type::U8, address, (d.rows() + 7) / 8, d.columns(), leading / 8}, stride / 8};
  }
  const Type type = typeIn(product, CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, d.type());
  return {{type, address, d.rows(), d.columns(), leading}, stride};
}

/// That which the manual's tables give, where the descriptor names none.
Type usualBiasType(const Gemm& gemm) {
  if (gemm.scaling && sizeOf(gemm.d.type()) != 2) {
    return gemm.c.type() == Type::F16 ? Type::F16 : Type::BF16;
  }
  return gemm.d.type() == Type::I8 ? Type::F32 : gemm.d.type();
}

/// Nothing says which scales the gradients' epilogues would give to 8-bit floats.
void checkEpilogueTypes(const Descriptor& product, const Gemm& gemm) {
  const EpilogueForm& form = epilogueFormOf(product);
  const auto isNarrow = [&](int attribute, Type unset) {
    return is8BitFloat(typeIn(product, attribute, unset));
  };
  const bool narrowAuxiliary =
      form.auxiliary && isNarrow(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, gemm.d.type());
  if ((form.summed && is8BitFloat(form.summed == Summed::D ? gemm.d.type() : gemm.a.type())) ||
      ((form.biased || form.summed) && isNarrow(CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, Type::F32)) ||
      (narrowAuxiliary && (form.activation == Activation::GeluGradient || !gemm.scaling))) {
    fail(Status::NotSupported, "8-bit floats cannot be a bias, or go into a gradient's epilogue");
  }
}

Epilogue epilogueOf(const Descriptor& product, const Gemm& gemm) {
  const Operand& d = gemm.d;
  const EpilogueForm& form = epilogueFormOf(product);
  Epilogue epilogue{.activation = form.activation, .summed = form.summed.value_or(Summed::D)};
  if (form.biased || form.summed) {
    (form.biased ? epilogue.bias : epilogue.biasGradient) =
        columnsAt(typeIn(product, CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, usualBiasType(gemm)),
                  neededAddress(product, CUBLASLT_MATMUL_DESC_BIAS_POINTER, "bias"),
                  form.summed == Summed::B ? d.columns() : d.rows(),
                  product.get(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE));
  }
  if (form.auxiliary) {
    epilogue.auxiliary = auxiliaryOf(product, form.activation, d);
  }
  return epilogue;
}

void setFactors(Gemm& gemm, const Descriptor& product, const void* alpha, const void* beta) {
  const Type type = typeIn(product, CUBLASLT_MATMUL_DESC_SCALE_TYPE);
  const int64_t mode = product.get(CUBLASLT_MATMUL_DESC_POINTER_MODE);
  expect(mode >= 0 && mode <= CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST);
  if (mode <= CUBLASLT_POINTER_MODE_DEVICE) {
    gemm.alpha = scalar(type, alpha, mode == CUBLASLT_POINTER_MODE_DEVICE);
    gemm.beta = scalar(type, beta, mode == CUBLASLT_POINTER_MODE_DEVICE);
    return;
  }
  expect(alpha != nullptr);
  gemm.alpha = Scalar::of(type, 1);
  gemm.rowAlphas = columnsAt(type, addressOf(alpha), gemm.d.rows(),
                             product.get(CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE));
  if (mode == CUBLASLT_POINTER_MODE_DEVICE_VECTOR) {
    expect(beta != nullptr);
    gemm.beta = Scalar::of(type, 1);
    gemm.rowBetas = columnsAt(type, addressOf(beta), gemm.d.rows(), 0);
  } else {
    gemm.beta = mode == CUBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO
                    ? Scalar::of(type, 0)
                    : scalar(type, beta, false);
  }
}

}  // namespace

Gemm describeProduct(const Descriptor& product, const ProductLayouts& layouts) {
  const int64_t count = layouts.d.get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
  Gemm gemm{operandOf(layouts.a, operationIn(product, CUBLASLT_MATMUL_DESC_TRANSA), count),
            operandOf(layouts.b, operationIn(product, CUBLASLT_MATMUL_DESC_TRANSB), count),
            operandOf(layouts.c, Transpose::No, count), operandOf(layouts.d, Transpose::No, count),
            count};
  expectShape("op(A)", gemm.a, gemm.d.rows(), gemm.a.columns());
  expectShape("op(B)", gemm.b, gemm.a.columns(), gemm.d.columns());
  expectShape("C", gemm.c, gemm.d.rows(), gemm.d.columns());
  if (product.get(CUBLASLT_MATMUL_DESC_TRANSC) != CUBLAS_OP_N ||
      product.get(CUBLASLT_MATMUL_DESC_FILL_MODE) != CUBLAS_FILL_MODE_FULL) {
    fail(Status::NotSupported, "C cannot be transposed or triangular");
  }
  const Type usual =
      scaleTypeOfProduct(product.as<cublasComputeType_t>(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE),
                         gemm.a.type(), gemm.b.type(), gemm.c.type(), gemm.d.type());
  const Type scale = typeIn(product, CUBLASLT_MATMUL_DESC_SCALE_TYPE);
  if (scale != usual && (usual != Type::F16 || scale != Type::F32)) {
    fail(Status::NotSupported, "the scale type does not go with the compute type");
  }
  if (isComplex(usual) && epilogueFormOf(product).value != CUBLASLT_EPILOGUE_DEFAULT) {
    fail(Status::NotSupported, "a complex product has no epilogue");
  }
  gemm.allowsTf32 = product.get(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE) == CUBLAS_COMPUTE_32F_FAST_TF32;
  gemm.scaling = scalingOf(product, gemm);
  checkEpilogueTypes(product, gemm);
  return gemm;
}

void matmul(Handle& /*handle*/, Descriptor product, const void* alpha, const void* a,
            Descriptor aLayout, const void* b, Descriptor bLayout, const void* beta, const void* c,
            cublasLtMatrixLayout_t cLayout, void* d, Descriptor dLayout,
            const cublasLtMatmulAlgo_t* /*algorithm*/, void* /*workspace*/, size_t /*bytes*/,
            cudaStream_t stream) {
  Gemm gemm =
      describeProduct(product, {aLayout, bLayout, cLayout != nullptr ? cLayout : dLayout, dLayout});
  gemm.a.matrices.first.data = addressOf(a);
  gemm.b.matrices.first.data = addressOf(b);
  gemm.c.matrices.first.data = addressOf(c);
  gemm.d.matrices.first.data = addressOf(d);
  gemm.epilogue = epilogueOf(product, gemm);
  setFactors(gemm, product, alpha, beta);
  math::gemm(Stream(stream), gemm);
}
SERVE(cublasLtMatmul, matmul);

void transform(Handle& /*handle*/, Descriptor options, const void* alpha, const void* a,
               cublasLtMatrixLayout_t aLayout, const void* beta, const void* b,
               cublasLtMatrixLayout_t bLayout, void* c, Descriptor cLayout, cudaStream_t stream) {
  const int64_t count = cLayout.get(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT);
  const Type type = typeIn(options, CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE);
  const int64_t mode = options.get(CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE);
  expect(mode == CUBLASLT_POINTER_MODE_HOST || mode == CUBLASLT_POINTER_MODE_DEVICE,
         Status::NotSupported);
  Operand sum = operandOf(cLayout, Transpose::No, count);
  sum.matrices.first.data = addressOf(c);
  const auto termOf = [&](const void* factor, const void* data, cublasLtMatrixLayout_t layout,
                          int operation) {
    if (data == nullptr || layout == nullptr) {
      return std::pair(Scalar::of(type, 0), sum);
    }
    Operand term = operandOf(layout, operationIn(options, operation), count);
    expectShape("a term", term, sum.rows(), sum.columns());
    term.matrices.first.data = addressOf(data);
    return std::pair(scalar(type, factor, mode == CUBLASLT_POINTER_MODE_DEVICE), term);
  };
  const auto first = termOf(alpha, a, aLayout, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA);
  const auto second = termOf(beta, b, bLayout, CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB);
  dispatch(Stream(stream),
           MatrixSum{first.first, first.second, second.first, second.second, sum, count});
}
SERVE(cublasLtMatrixTransform, transform);

}  // namespace anywarp::math::cublaslt
