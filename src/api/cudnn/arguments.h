#pragma once

#include <cudnn.h>

#include <any>

#include "api/math/call.h"
#include "math/dnn/network.h"
#include "math/dnn/pointwise.h"
#include "math/dnn/pooling.h"

namespace anywarp::math::cudnn {

using dnn::Function;
using dnn::Network;
using dnn::Output;
using dnn::Sequences;
using dnn::Tensor;

inline constexpr StatusCodes kStatusCodes{
    CUDNN_STATUS_BAD_PARAM,     CUDNN_STATUS_NOT_INITIALIZED,  CUDNN_STATUS_ALLOC_FAILED,
    CUDNN_STATUS_NOT_SUPPORTED, CUDNN_STATUS_EXECUTION_FAILED, CUDNN_STATUS_INTERNAL_ERROR};

struct Handle {
  Stream stream;
};

/// All legacy descriptors are of this one type, and get their kind when they are set.
struct Descriptor {
  std::any contents;
};

/// It is looked up only when it is used, as many arguments may be null.
class DescriptorHandle {
 public:
  explicit DescriptorHandle(const void* handle) : handle_(handle) {}

  explicit operator bool() const { return handle_ != nullptr; }
  void destroy() const { expect(!*this || handles<Descriptor>().remove(handle_) != nullptr); }

 protected:
  std::any& contents() const {
    return handles<Descriptor>().get(handle_, Status::InvalidValue)->contents;
  }

 private:
  const void* handle_;
};

template <typename Contents>
class Held : public DescriptorHandle {
 public:
  using DescriptorHandle::DescriptorHandle;

  const Contents& operator*() const {
    const auto* found = std::any_cast<Contents>(&contents());
    if (found == nullptr) {
      fail(Status::InvalidValue, "a descriptor has not been set");
    }
    return *found;
  }
  const Contents* operator->() const { return &**this; }

  /// Starts from the defaults if it has not been set.
  Contents& edit() const {
    auto* found = std::any_cast<Contents>(&contents());
    return found != nullptr ? *found : contents().template emplace<Contents>();
  }
};

/// Of a tensor or a filter, whose address is given with it.
class Layout : public Held<Tensor> {
 public:
  using Held::Held;

  Tensor at(const void* data) const;
  /// Absent if the address is null.
  Tensor atOrAbsent(const void* data) const { return data != nullptr ? at(data) : Tensor{}; }
  /// Factors are doubles for a tensor of doubles, and otherwise floats.
  double factor(const void* value) const;
  Output output(const void* alpha, const void* beta, const void* data) const {
    return {at(data), factor(alpha), factor(beta)};
  }
};

struct ConvolutionOptions {
  int axes = 0;
  dnn::Slides slides;
  cudnnConvolutionMode_t mode = CUDNN_CROSS_CORRELATION;
  cudnnDataType_t computeType = CUDNN_DATA_FLOAT;
  cudnnMathType_t mathType = CUDNN_DEFAULT_MATH;
  int groups = 1;
};

struct CtcOptions {
  bool appliesSoftmax = false;
};

using math::decode;
Handle& decode(cudnnHandle_t handle);
Type decode(cudnnDataType_t type);
cudnnDataType_t dataTypeOf(Type type);
inline Layout decode(cudnnTensorDescriptor_t it) { return Layout(it); }
inline Layout decode(cudnnFilterDescriptor_t it) { return Layout(it); }
inline Layout decode(cudnnSpatialTransformerDescriptor_t it) { return Layout(it); }
inline auto decode(cudnnConvolutionDescriptor_t it) { return Held<ConvolutionOptions>(it); }
inline auto decode(cudnnActivationDescriptor_t it) { return Held<Function>(it); }
inline auto decode(cudnnOpTensorDescriptor_t it) { return Held<Function>(it); }
inline auto decode(cudnnPoolingDescriptor_t it) { return Held<dnn::Pool>(it); }
inline auto decode(cudnnDropoutDescriptor_t it) { return Held<dnn::Dropout>(it); }
inline auto decode(cudnnRNNDescriptor_t it) { return Held<Network>(it); }
inline auto decode(cudnnRNNDataDescriptor_t it) { return Held<Sequences>(it); }
inline auto decode(cudnnCTCLossDescriptor_t it) { return Held<CtcOptions>(it); }

/// Throws unless there are 1 to 8 axes, and all sizes are positive. Without strides it is packed.
Tensor tensorOf(Type type, std::span<const int64_t> sizes, std::span<const int64_t> strides = {});

/// For the last of a volume's axes. Throws if one is not valid.
dnn::Slides slidesOf(std::span<const dnn::Slide> slides);

/// A true convolution is a cross-correlation with this.
Tensor flipped(Tensor filter, cudnnConvolutionMode_t mode);

/// Throws unless there are from `least` to `most`.
std::vector<int64_t> listOf(const int* values, int count, int least, int most);

}  // namespace anywarp::math::cudnn
