// The life of all legacy descriptors, and the contents of those of tensors and filters.
#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {
namespace {

constexpr int kLeastTensorAxes = 2;
constexpr int kLeastFilterAxes = 3;

/// Of tensors and filters. The vectorized ones are valid, and not supported.
Type elementType(DataType type) {
  return type.among({CUDNN_DATA_FLOAT, CUDNN_DATA_DOUBLE, CUDNN_DATA_HALF, CUDNN_DATA_BFLOAT16,
                     CUDNN_DATA_INT8, CUDNN_DATA_UINT8, CUDNN_DATA_INT32, CUDNN_DATA_INT8x4,
                     CUDNN_DATA_UINT8x4, CUDNN_DATA_INT8x32});
}

/// Vectorized channels are valid only with a vectorized type.
Tensor inFormat(Type type, cudnnTensorFormat_t format, const std::vector<int64_t>& sizes) {
  Tensor tensor = tensorOf(type, sizes);
  if (choose("format", format, {false, true})) {
    expect(tensor.rank > 2);
    for (int axis = 2; axis < tensor.rank; ++axis) {
      tensor.axes[axis].stride *= tensor.size(1);
    }
    tensor.axes[1].stride = 1;
  }
  return tensor;
}

int64_t elementsSpanned(const Tensor& tensor) {
  const auto [lowest, end] = tensor.span();
  return tensor.rank == 0 ? 0 : end - lowest;
}

/// The getters have 32 bits for a stride.
Tensor withinLegacyLimit(const Tensor& tensor) {
  if (elementsSpanned(tensor) > INT32_MAX) {
    fail(Status::NotSupported, "a tensor spans 2^31 elements or more. Use the backend API.");
  }
  return tensor;
}

void storeAxes(const Tensor& tensor, int64_t dnn::Axis::* member, std::span<int* const> outputs) {
  for (int axis = 0; axis < std::ssize(outputs); ++axis) {
    pointee(outputs[axis]) = axis < tensor.rank ? static_cast<int>(tensor.axes[axis].*member) : 0;
  }
}

}  // namespace

void createDescriptor(NewHandle output) { output.hold(Descriptor{}); }
SERVE(cudnnCreateTensorDescriptor, createDescriptor);
SERVE(cudnnCreateFilterDescriptor, createDescriptor);
SERVE(cudnnCreateConvolutionDescriptor, createDescriptor);
SERVE(cudnnCreateActivationDescriptor, createDescriptor);
SERVE(cudnnCreateOpTensorDescriptor, createDescriptor);
SERVE(cudnnCreatePoolingDescriptor, createDescriptor);
SERVE(cudnnCreateLRNDescriptor, createDescriptor);
SERVE(cudnnCreateDropoutDescriptor, createDescriptor);
SERVE(cudnnCreateRNNDescriptor, createDescriptor);
SERVE(cudnnCreateRNNDataDescriptor, createDescriptor);
SERVE(cudnnCreateCTCLossDescriptor, createDescriptor);
SERVE(cudnnCreateSpatialTransformerDescriptor, createDescriptor);

void destroyDescriptor(DescriptorHandle descriptor) { descriptor.destroy(); }
SERVE(cudnnDestroyTensorDescriptor, destroyDescriptor);
SERVE(cudnnDestroyFilterDescriptor, destroyDescriptor);
SERVE(cudnnDestroyConvolutionDescriptor, destroyDescriptor);
SERVE(cudnnDestroyActivationDescriptor, destroyDescriptor);
SERVE(cudnnDestroyOpTensorDescriptor, destroyDescriptor);
SERVE(cudnnDestroyPoolingDescriptor, destroyDescriptor);
SERVE(cudnnDestroyLRNDescriptor, destroyDescriptor);
SERVE(cudnnDestroyDropoutDescriptor, destroyDescriptor);
SERVE(cudnnDestroyRNNDescriptor, destroyDescriptor);
SERVE(cudnnDestroyRNNDataDescriptor, destroyDescriptor);
SERVE(cudnnDestroyCTCLossDescriptor, destroyDescriptor);
SERVE(cudnnDestroySpatialTransformerDescriptor, destroyDescriptor);

void setTensor(Layout layout, DataType type, int rank, const int* sizes, const int* strides) {
  const std::vector<int64_t> steps = listOf(strides, rank, kLeastTensorAxes, dnn::kMostAxes);
  if (std::ranges::count(steps, 0) != 0) {
    fail(Status::InvalidValue, "a stride is zero");
  }
  layout.edit() = withinLegacyLimit(
      tensorOf(elementType(type), listOf(sizes, rank, kLeastTensorAxes, dnn::kMostAxes), steps));
}
SERVE(cudnnSetTensorNdDescriptor, setTensor);

void setStridedImages(Layout layout, DataType type, int n, int c, int h, int w, int nStride,
                      int cStride, int hStride, int wStride) {
  setTensor(layout, type, 4, std::array{n, c, h, w}.data(),
            std::array{nStride, cStride, hStride, wStride}.data());
}
SERVE(cudnnSetTensor4dDescriptorEx, setStridedImages);

void setInFormat(Layout layout, cudnnTensorFormat_t format, DataType type, int rank,
                 const int* sizes) {
  layout.edit() = withinLegacyLimit(
      inFormat(elementType(type), format, listOf(sizes, rank, kLeastTensorAxes, dnn::kMostAxes)));
}
SERVE(cudnnSetTensorNdDescriptorEx, setInFormat);

void setImages(Layout layout, cudnnTensorFormat_t format, DataType type, int n, int c, int h,
               int w) {
  setInFormat(layout, format, type, 4, std::array{n, c, h, w}.data());
}
SERVE(cudnnSetTensor4dDescriptor, setImages);

void setFilter(Layout layout, DataType type, cudnnTensorFormat_t format, int rank,
               const int* sizes) {
  expect(type.value != CUDNN_DATA_INT32);
  const std::vector<int64_t> sides = listOf(sizes, rank, kLeastFilterAxes, dnn::kMostAxes);
  layout.edit() = inFormat(elementType(type), format, sides);
  layout.descriptor().format = format;
}
SERVE(cudnnSetFilterNdDescriptor, setFilter);

void setPlaneFilter(Layout layout, DataType type, cudnnTensorFormat_t format, int k, int c, int h,
                    int w) {
  setFilter(layout, type, format, 4, std::array{k, c, h, w}.data());
}
SERVE(cudnnSetFilter4dDescriptor, setPlaneFilter);

void getTensor(Layout layout, int room, cudnnDataType_t* type, int* rank, int* sizes,
               int* strides) {
  const Tensor tensor = layout.orBlank();
  storeIfWanted(type, dataTypeOf(tensor.type));
  pointee(rank) = tensor.rank;
  for (int axis = 0; axis < std::min(room, tensor.rank); ++axis) {
    storeIfWanted(sizes != nullptr ? sizes + axis : nullptr, tensor.size(axis));
    storeIfWanted(strides != nullptr ? strides + axis : nullptr, tensor.axes[axis].stride);
  }
}
SERVE(cudnnGetTensorNdDescriptor, getTensor);

void getImages(Layout layout, cudnnDataType_t* type, int* n, int* c, int* h, int* w, int* nStride,
               int* cStride, int* hStride, int* wStride) {
  const Tensor tensor = layout.orBlank();
  pointee(type) = dataTypeOf(tensor.type);
  storeAxes(tensor, &dnn::Axis::size, std::array{n, c, h, w});
  storeAxes(tensor, &dnn::Axis::stride, std::array{nStride, cStride, hStride, wStride});
}
SERVE(cudnnGetTensor4dDescriptor, getImages);

void getFilter(Layout layout, int room, cudnnDataType_t* type, cudnnTensorFormat_t* format,
               int* rank, int* sizes) {
  const Tensor filter = layout.orBlank();
  expect(room > 0);
  expect(room <= dnn::kMostAxes, Status::NotSupported);
  pointee(type) = dataTypeOf(filter.type);
  pointee(format) = layout.descriptor().format;
  pointee(rank) = filter.rank;
  storeList(sizes, room, filter.rank, [&](int axis) { return filter.size(axis); });
}
SERVE(cudnnGetFilterNdDescriptor, getFilter);

void getPlaneFilter(Layout layout, cudnnDataType_t* type, cudnnTensorFormat_t* format, int* k,
                    int* c, int* h, int* w) {
  const Tensor filter = layout.orBlank();
  pointee(type) = dataTypeOf(filter.type);
  pointee(format) = layout.descriptor().format;
  storeAxes(filter, &dnn::Axis::size, std::array{k, c, h, w});
}
SERVE(cudnnGetFilter4dDescriptor, getPlaneFilter);

void getBytes(Layout layout, size_t* bytes) {
  const Tensor tensor = layout.orBlank();
  pointee(bytes) = elementsSpanned(tensor) * sizeOf(tensor.type);
}
SERVE(cudnnGetTensorSizeInBytes, getBytes);
SERVE(cudnnGetFilterSizeInBytes, getBytes);

}  // namespace anywarp::math::cudnn
