#include "api/cublaslt/descriptor.h"

#include "api/cublaslt/arguments.h"

namespace anywarp::math::cublaslt {
namespace {

constexpr auto kLayoutAttributes = std::to_array<Attribute>({
    {CUBLASLT_MATRIX_LAYOUT_TYPE, 4},
    {CUBLASLT_MATRIX_LAYOUT_ORDER, 4, CUBLASLT_ORDER_COL},
    {CUBLASLT_MATRIX_LAYOUT_ROWS, 8},
    {CUBLASLT_MATRIX_LAYOUT_COLS, 8},
    {CUBLASLT_MATRIX_LAYOUT_LD, 8},
    {CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 4, 1},
    {CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, 8},
    {CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, 8},
    {CUBLASLT_MATRIX_LAYOUT_BATCH_MODE, 4},
});

constexpr auto kProductAttributes = std::to_array<Attribute>({
    {CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, 4},
    {CUBLASLT_MATMUL_DESC_SCALE_TYPE, 4},
    {CUBLASLT_MATMUL_DESC_POINTER_MODE, 4},
    {CUBLASLT_MATMUL_DESC_TRANSA, 4},
    {CUBLASLT_MATMUL_DESC_TRANSB, 4},
    {CUBLASLT_MATMUL_DESC_TRANSC, 4},
    {CUBLASLT_MATMUL_DESC_FILL_MODE, 4, CUBLAS_FILL_MODE_FULL},
    {CUBLASLT_MATMUL_DESC_EPILOGUE, 4, CUBLASLT_EPILOGUE_DEFAULT},
    {CUBLASLT_MATMUL_DESC_BIAS_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_BIAS_DATA_TYPE, 4, -1},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_DATA_TYPE, 4, -1},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_AMAX_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_SCALE_MODE, 4, 0, 12},
    {CUBLASLT_MATMUL_DESC_ALPHA_VECTOR_BATCH_STRIDE, 8},
    {CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 4},
    {CUBLASLT_MATMUL_DESC_FAST_ACCUM, 1},
    {CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_C_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_D_SCALE_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_D_OUT_SCALE_POINTER, 8, 0, 12},
    {CUBLASLT_MATMUL_DESC_AMAX_D_POINTER, 8},
    {CUBLASLT_MATMUL_DESC_A_SCALE_MODE, 4, 0, 12},
    {CUBLASLT_MATMUL_DESC_B_SCALE_MODE, 4, 0, 12},
    {CUBLASLT_MATMUL_DESC_C_SCALE_MODE, 4, 0, 12},
    {CUBLASLT_MATMUL_DESC_D_SCALE_MODE, 4, 0, 12},
    {CUBLASLT_MATMUL_DESC_D_OUT_SCALE_MODE, 4, 0, 12},
    {CUBLASLT_MATMUL_DESC_EMULATION_DESCRIPTOR, 8, 0, 12},
});

constexpr auto kTransformAttributes = std::to_array<Attribute>({
    {CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSA, 4},
    {CUBLASLT_MATRIX_TRANSFORM_DESC_TRANSB, 4},
});

constexpr auto kPreferenceAttributes = std::to_array<Attribute>({
    {CUBLASLT_MATMUL_PREF_SEARCH_MODE, 4},
    {CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, 8},
    {CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, 4, CUBLASLT_REDUCTION_SCHEME_MASK},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, 4, 256},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, 4, 256},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, 4, 256},
    {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, 4, 256},
    {CUBLASLT_MATMUL_PREF_MAX_WAVES_COUNT, 4},
    {CUBLASLT_MATMUL_PREF_IMPL_MASK, 8, -1},
    {2, 4, 1, 11, 11},   // MATH_MODE_MASK
    {4, 4, 1, 11, 11},   // GAUSSIAN_MODE_MASK
    {10, 4, 3, 11, 11},  // POINTER_MODE_MASK
    {11, 4, 1, 11, 11},  // EPILOGUE_MASK
    {13, 4, 0, 11, 11},  // SM_COUNT_TARGET
});

constexpr auto kAlgorithmAttributes = std::to_array<Attribute>({
    {CUBLASLT_ALGO_CONFIG_ID, 4},
    {CUBLASLT_ALGO_CONFIG_TILE_ID, 4},
    {CUBLASLT_ALGO_CONFIG_SPLITK_NUM, 4, 1},
    {CUBLASLT_ALGO_CONFIG_REDUCTION_SCHEME, 4},
    {CUBLASLT_ALGO_CONFIG_CTA_SWIZZLING, 4},
    {CUBLASLT_ALGO_CONFIG_CUSTOM_OPTION, 4},
    {CUBLASLT_ALGO_CONFIG_STAGES_ID, 4},
    {CUBLASLT_ALGO_CONFIG_INNER_SHAPE_ID, 2},
    {CUBLASLT_ALGO_CONFIG_CLUSTER_SHAPE_ID, 2},
});

/// The first word is this, plus the major version of CUDA.
constexpr uint64_t kInitializedMark = 0x70726177796e6100;

/// Of the descriptors that we allocate.
struct DescriptorRoom {
  cublasLtMatmulDescOpaque_t largest;
};

template <typename Opaque>
Opaque* allocateDescriptor(Opaque** output) {
  expect(output != nullptr);
  return *output = reinterpret_cast<Opaque*>(
             handles<DescriptorRoom>().add(std::make_shared<DescriptorRoom>()));
}

}  // namespace

template <typename Opaque>
Descriptor::Descriptor(Opaque* opaque, std::span<const Attribute> attributes, size_t bytesInCuda11)
    : words_(pointee(opaque).data),
      bytes_(sizeof(Opaque)),
      bytesInCuda11_(bytesInCuda11),
      attributes_(attributes) {}

Descriptor::Descriptor(cublasLtMatrixLayout_t layout) : Descriptor(layout, kLayoutAttributes) {}
Descriptor::Descriptor(cublasLtMatmulDesc_t product)
    : Descriptor(product, kProductAttributes, 184) {}
Descriptor::Descriptor(cublasLtMatrixTransformDesc_t transform)
    : Descriptor(transform, kTransformAttributes) {}
Descriptor::Descriptor(cublasLtMatmulPreference_t preference)
    : Descriptor(preference, kPreferenceAttributes, 80) {}
Descriptor::Descriptor(const cublasLtMatmulAlgo_t* algorithm)
    : Descriptor(const_cast<cublasLtMatmulAlgo_t*>(algorithm), kAlgorithmAttributes) {}

void Descriptor::initialize(size_t room, int cuda) const {
  const size_t bytes = cuda == 11 ? bytesInCuda11_ : bytes_;
  expect(room >= bytes, Status::OutOfMemory);
  std::memset(words_, 0, bytes);
  words_[0] = kInitializedMark + cuda;
  for (const Attribute& attribute : attributes_) {
    if (!find(attribute.id).empty()) {
      set(attribute.id, attribute.initial);
    }
  }
}

bool Descriptor::initialized() const {
  return words_[0] >= kInitializedMark + 11 && words_[0] <= kInitializedMark + 13;
}

std::span<std::byte> Descriptor::find(int attribute) const {
  if (!initialized()) {
    fail(Status::InvalidValue, "a descriptor is not initialized");
  }
  const auto cuda = static_cast<int>(words_[0] - kInitializedMark);
  auto* place = reinterpret_cast<std::byte*>(words_ + 1);
  for (const Attribute& known : attributes_) {
    const size_t bytes = cuda >= known.firstCuda && cuda <= known.lastCuda ? known.bytes : 0;
    if (known.id == attribute) {
      return {place, bytes};
    }
    place += bytes;
  }
  return {};
}

std::span<std::byte> Descriptor::bytesOf(int attribute) const {
  const std::span<std::byte> bytes = find(attribute);
  if (bytes.empty()) {
    fail(Status::InvalidValue, "the descriptor has no attribute {}", attribute);
  }
  return bytes;
}

int64_t Descriptor::get(int attribute) const {
  const std::span<std::byte> bytes = find(attribute);
  int64_t value = 0;
  std::ranges::copy(bytes, reinterpret_cast<std::byte*>(&value));
  return bytes.size() == 4 ? static_cast<int32_t>(value) : value;
}

void Descriptor::set(int attribute, int64_t value) const {
  const std::span<std::byte> bytes = bytesOf(attribute);
  std::memcpy(bytes.data(), &value, bytes.size());
}

void initializeLayout(Descriptor layout, size_t room, DataType type, uint64_t rows,
                      uint64_t columns, int64_t leading) {
  layout.initialize(room);
  layout.set(CUBLASLT_MATRIX_LAYOUT_TYPE, type.value);
  layout.set(CUBLASLT_MATRIX_LAYOUT_ROWS, static_cast<int64_t>(rows));
  layout.set(CUBLASLT_MATRIX_LAYOUT_COLS, static_cast<int64_t>(columns));
  layout.set(CUBLASLT_MATRIX_LAYOUT_LD, leading);
}
SERVE(cublasLtMatrixLayoutInit_internal, initializeLayout);

void initializeProduct(Version version, Descriptor product, size_t room,
                       cublasComputeType_t compute, DataType scale) {
  product.initialize(room, version.cuda);
  product.set(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, compute);
  product.set(CUBLASLT_MATMUL_DESC_SCALE_TYPE, scale.value);
}
SERVE_BY_RELEASE(cublasLtMatmulDescInit_internal, initializeProduct);

void initializeTransform(Descriptor transform, size_t room, DataType scale) {
  transform.initialize(room);
  transform.set(CUBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE, scale.value);
}
SERVE(cublasLtMatrixTransformDescInit_internal, initializeTransform);

void initializePreference(Version version, Descriptor preference, size_t room) {
  preference.initialize(room, version.cuda);
}
SERVE_BY_RELEASE(cublasLtMatmulPreferenceInit_internal, initializePreference);

void createLayout(cublasLtMatrixLayout_t* output, DataType type, uint64_t rows, uint64_t columns,
                  int64_t leading) {
  initializeLayout(allocateDescriptor(output), sizeof(DescriptorRoom), type, rows, columns,
                   leading);
}
SERVE(cublasLtMatrixLayoutCreate, createLayout);

void createProduct(Version version, cublasLtMatmulDesc_t* output, cublasComputeType_t compute,
                   DataType scale) {
  initializeProduct(version, allocateDescriptor(output), sizeof(DescriptorRoom), compute, scale);
}
SERVE_BY_RELEASE(cublasLtMatmulDescCreate, createProduct);

void createTransform(cublasLtMatrixTransformDesc_t* output, DataType scale) {
  initializeTransform(allocateDescriptor(output), sizeof(DescriptorRoom), scale);
}
SERVE(cublasLtMatrixTransformDescCreate, createTransform);

void createPreference(Version version, cublasLtMatmulPreference_t* output) {
  initializePreference(version, allocateDescriptor(output), sizeof(DescriptorRoom));
}
SERVE_BY_RELEASE(cublasLtMatmulPreferenceCreate, createPreference);

void destroyDescriptor(const void* descriptor) {
  expect(descriptor == nullptr || handles<DescriptorRoom>().remove(descriptor) != nullptr);
}
SERVE(cublasLtMatrixLayoutDestroy, destroyDescriptor);
SERVE(cublasLtMatmulDescDestroy, destroyDescriptor);
SERVE(cublasLtMatrixTransformDescDestroy, destroyDescriptor);
SERVE(cublasLtMatmulPreferenceDestroy, destroyDescriptor);

void setAttribute(Descriptor descriptor, int attribute, const void* value, size_t size) {
  const std::span<std::byte> bytes = descriptor.bytesOf(attribute);
  if (value == nullptr || size != bytes.size()) {
    fail(Status::InvalidValue, "the attribute {} takes {} bytes", attribute, bytes.size());
  }
  std::memcpy(bytes.data(), value, size);
}
SERVE(cublasLtMatrixLayoutSetAttribute, setAttribute);
SERVE(cublasLtMatmulDescSetAttribute, setAttribute);
SERVE(cublasLtMatrixTransformDescSetAttribute, setAttribute);
SERVE(cublasLtMatmulPreferenceSetAttribute, setAttribute);
SERVE(cublasLtMatmulAlgoConfigSetAttribute, setAttribute);

void reportBytes(std::span<const std::byte> bytes, void* value, size_t size, size_t* needed) {
  expect(size == 0 ? needed != nullptr : value != nullptr && size == bytes.size());
  storeIfWanted(needed, bytes.size());
  std::ranges::copy(bytes.first(size), static_cast<std::byte*>(value));
}

void getAttribute(Descriptor descriptor, int attribute, void* value, size_t size, size_t* needed) {
  reportBytes(descriptor.bytesOf(attribute), value, size, needed);
}
SERVE(cublasLtMatrixLayoutGetAttribute, getAttribute);
SERVE(cublasLtMatmulDescGetAttribute, getAttribute);
SERVE(cublasLtMatrixTransformDescGetAttribute, getAttribute);
SERVE(cublasLtMatmulPreferenceGetAttribute, getAttribute);
SERVE(cublasLtMatmulAlgoConfigGetAttribute, getAttribute);

}  // namespace anywarp::math::cublaslt
