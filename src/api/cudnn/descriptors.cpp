// The life of all legacy descriptors, and the contents of those of tensors and filters.
#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {
namespace {

Tensor inFormat(Type type, cudnnTensorFormat_t format, const std::vector<int64_t>& sizes) {
  Tensor tensor = tensorOf(type, sizes);
  if (format == CUDNN_TENSOR_NCHW_VECT_C) {
    fail(Status::NotSupported, "vectorized channels are not supported");
  }
  if (choose("format", format, {false, true}) && tensor.rank > 2) {
    for (int axis = 2; axis < tensor.rank; ++axis) {
      tensor.axes[axis].stride *= tensor.size(1);
    }
    tensor.axes[1].stride = 1;
  }
  return tensor;
}

void storeAxes(const Tensor& tensor, int64_t dnn::Axis::* member, std::span<int* const> outputs) {
  for (size_t axis = 0; axis < outputs.size(); ++axis) {
    storeIfWanted(outputs[axis], tensor.axes.at(axis).*member);
  }
}

}  // namespace

/// Serves cudnnCreate{Tensor,Filter,Convolution,Activation,OpTensor,Pooling,Dropout}Descriptor
///   cudnnCreate{RNN,RNNData,CTCLoss,SpatialTransformer}Descriptor
void createDescriptor(NewHandle output) { output.hold(Descriptor{}); }

/// Serves cudnnDestroy{Tensor,Filter,Convolution,Activation,OpTensor,Pooling,Dropout}Descriptor
///   cudnnDestroy{RNN,RNNData,CTCLoss,SpatialTransformer}Descriptor
void destroyDescriptor(const DescriptorHandle& descriptor) { descriptor.destroy(); }

/// Serves cudnnSetTensorNdDescriptor
void setTensor(Layout layout, Type type, int rank, const int* sizes, const int* strides) {
  layout.edit() = tensorOf(type, listOf(sizes, rank, 1, dnn::kMostAxes),
                           listOf(strides, rank, 1, dnn::kMostAxes));
}

/// Serves cudnnSetTensor4dDescriptorEx
void setStridedImages(Layout layout, Type type, int n, int c, int h, int w, int nStride,
                      int cStride, int hStride, int wStride) {
  setTensor(layout, type, 4, std::array{n, c, h, w}.data(),
            std::array{nStride, cStride, hStride, wStride}.data());
}

/// Serves cudnnSetTensorNdDescriptorEx
void setInFormat(Layout layout, cudnnTensorFormat_t format, Type type, int rank, const int* sizes) {
  layout.edit() = inFormat(type, format, listOf(sizes, rank, 1, dnn::kMostAxes));
}

/// Serves cudnnSetTensor4dDescriptor
void setImages(Layout layout, cudnnTensorFormat_t format, Type type, int n, int c, int h, int w) {
  layout.edit() = inFormat(type, format, {n, c, h, w});
}

/// Serves cudnnSetFilterNdDescriptor
void setFilter(Layout layout, Type type, cudnnTensorFormat_t format, int rank, const int* sizes) {
  setInFormat(layout, format, type, rank, sizes);
}

/// Serves cudnnSetFilter4dDescriptor
void setPlaneFilter(Layout layout, Type type, cudnnTensorFormat_t format, int k, int c, int h,
                    int w) {
  setImages(layout, format, type, k, c, h, w);
}

/// Serves cudnnGetTensorNdDescriptor
void getTensor(Layout layout, int room, cudnnDataType_t* type, int* rank, int* sizes,
               int* strides) {
  storeIfWanted(type, dataTypeOf(layout->type));
  storeIfWanted(rank, layout->rank);
  for (int axis = 0; axis < std::min(room, layout->rank); ++axis) {
    storeIfWanted(sizes != nullptr ? sizes + axis : nullptr, layout->size(axis));
    storeIfWanted(strides != nullptr ? strides + axis : nullptr, layout->axes[axis].stride);
  }
}

/// Serves cudnnGetTensor4dDescriptor
void getImages(Layout layout, cudnnDataType_t* type, int* n, int* c, int* h, int* w, int* nStride,
               int* cStride, int* hStride, int* wStride) {
  storeIfWanted(type, dataTypeOf(layout->type));
  storeAxes(*layout, &dnn::Axis::size, std::array{n, c, h, w});
  storeAxes(*layout, &dnn::Axis::stride, std::array{nStride, cStride, hStride, wStride});
}

/// Serves cudnnGetFilterNdDescriptor
void getFilter(Layout layout, int room, cudnnDataType_t* type, cudnnTensorFormat_t* format,
               int* rank, int* sizes) {
  getTensor(layout, room, type, rank, sizes, nullptr);
  storeIfWanted(format, layout->axes[1].stride == layout->elements(2) &&
                                layout->axes[layout->rank - 1].stride == 1
                            ? CUDNN_TENSOR_NCHW
                            : CUDNN_TENSOR_NHWC);
}

/// Serves cudnnGetFilter4dDescriptor
void getPlaneFilter(Layout layout, cudnnDataType_t* type, cudnnTensorFormat_t* format, int* k,
                    int* c, int* h, int* w) {
  getFilter(layout, 0, type, format, nullptr, nullptr);
  storeAxes(*layout, &dnn::Axis::size, std::array{k, c, h, w});
}

/// Serves cudnnGet{Tensor,Filter}SizeInBytes
void getBytes(Layout layout, size_t* bytes) {
  pointee(bytes) = layout->span().second * sizeOf(layout->type);
}

}  // namespace anywarp::math::cudnn
