#pragma once

#include <cudnn.h>

#include <any>

#include "api/math/binding.h"
#include "math/dnn/network.h"
#include "math/dnn/pointwise.h"
#include "math/dnn/pooling.h"
#include "math/dnn/response_norm.h"

namespace anywarp::math::cudnn {

using dnn::Function;
using dnn::Network;
using dnn::Output;
using dnn::Sequences;
using dnn::Tensor;

extern const StatusCodes kStatusCodes;
extern const Version kVersionInCuda11;
extern const Version kVersionInCuda12;
extern const Version kVersionInCuda13;

struct Handle {
  Stream stream;
};

/// All legacy descriptors are of this one type, and get their kind when they are set.
struct Descriptor {
  std::any contents;
  cudnnTensorFormat_t format = CUDNN_TENSOR_NCHW;  // of a filter, whose strides may not tell
};

/// It is looked up only when it is used, as many arguments may be null.
class DescriptorHandle {
 public:
  explicit DescriptorHandle(const void* handle) : handle_(handle) {}

  explicit operator bool() const { return handle_ != nullptr; }
  void destroy() const { expect(!*this || handles<Descriptor>().remove(handle_) != nullptr); }
  const void* handle() const { return handle_; }
  Descriptor& descriptor() const {
    return *handles<Descriptor>().get(handle_, Status::InvalidValue);
  }

 protected:
  std::any& contents() const { return descriptor().contents; }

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

  /// The defaults, if it has not been set.
  Contents orBlank() const {
    const auto* found = std::any_cast<Contents>(&contents());
    return found != nullptr ? *found : Contents{};
  }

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
  cudnnConvolutionMode_t mode = CUDNN_CONVOLUTION;
  cudnnDataType_t computeType = CUDNN_DATA_FLOAT;
  cudnnMathType_t mathType = CUDNN_DEFAULT_MATH;
  int groups = 1;
  cudnnReorderType_t reordering = CUDNN_DEFAULT_REORDER;  // only vectorized filters have any
};

struct ActivationOptions {
  Function function() const;

  cudnnActivationMode_t mode{};
  cudnnNanPropagation_t nan{};
  double coefficient = 0;
  double swishBeta = 1;
};

struct OperationOptions {
  Function function() const;

  cudnnOpTensorOp_t operation{};
  cudnnDataType_t computeType{};
  cudnnNanPropagation_t nan{};
};

struct PoolOptions : dnn::Pool {
  cudnnPoolingMode_t mode{};
  int axes = 0;
};

/// Of an LSTM's memory.
struct Clipping {
  cudnnRNNClipMode_t mode = CUDNN_RNN_CLIP_NONE;
  cudnnNanPropagation_t nan = CUDNN_NOT_PROPAGATE_NAN;
  double least = 0;
  double greatest = 0;
};

struct NetworkOptions : Network {
  cudnnRNNAlgo_t algorithm{};
  cudnnDataType_t computeType{};
  cudnnMathType_t mathType{};
  const void* dropoutHandle = nullptr;
  uint32_t flags = 0;
  Clipping clipping;
};

struct CtcOptions {
  cudnnDataType_t computeType{};
  bool appliesSoftmax = false;
  bool skipsImpossible = false;
  int longestLabel = 0;
};

/// Each kind of descriptor takes some of the types.
struct DataType {
  /// Throws `otherwise` unless it is one of these.
  Type among(std::initializer_list<cudnnDataType_t> valid,
             Status otherwise = Status::InvalidValue) const;

  cudnnDataType_t value;
};

using math::decode;
Handle& decode(cudnnHandle_t handle);
inline DataType decode(cudnnDataType_t type) { return {type}; }
/// Throws if we do not have it.
Type typeOf(cudnnDataType_t type);
cudnnDataType_t dataTypeOf(Type type);
inline Layout decode(cudnnTensorDescriptor_t it) { return Layout(it); }
inline Layout decode(cudnnFilterDescriptor_t it) { return Layout(it); }
inline Layout decode(cudnnSpatialTransformerDescriptor_t it) { return Layout(it); }
inline auto decode(cudnnConvolutionDescriptor_t it) { return Held<ConvolutionOptions>(it); }
inline auto decode(cudnnActivationDescriptor_t it) { return Held<ActivationOptions>(it); }
inline auto decode(cudnnOpTensorDescriptor_t it) { return Held<OperationOptions>(it); }
inline auto decode(cudnnPoolingDescriptor_t it) { return Held<PoolOptions>(it); }
inline auto decode(cudnnLRNDescriptor_t it) { return Held<dnn::ResponseNorm>(it); }
inline auto decode(cudnnDropoutDescriptor_t it) { return Held<dnn::Dropout>(it); }
inline auto decode(cudnnRNNDescriptor_t it) { return Held<NetworkOptions>(it); }
inline auto decode(cudnnRNNDataDescriptor_t it) { return Held<Sequences>(it); }
inline auto decode(cudnnCTCLossDescriptor_t it) { return Held<CtcOptions>(it); }

struct Decoder {
  static decltype(auto) decode(int /*position*/, auto argument) { return cudnn::decode(argument); }
};

/// Throws unless there are 1 to 8 axes, and all sizes are positive. Without strides it is packed.
Tensor tensorOf(Type type, std::span<const int64_t> sizes, std::span<const int64_t> strides = {});

/// For the last of a volume's axes. Throws if one is not valid.
dnn::Slides slidesOf(std::span<const dnn::Slide> slides);

/// A true convolution is a cross-correlation with this.
Tensor flipped(Tensor filter, cudnnConvolutionMode_t mode);

bool propagates(cudnnNanPropagation_t nan);
cudnnMathType_t checkedMathType(cudnnMathType_t type);

/// Fills the `room` of an array with `valueOf(index)` below `count`, and then with zeros.
void storeList(int* list, int room, int64_t count, const auto& valueOf) {
  expect(list != nullptr || room <= 0);
  for (int index = 0; index < room; ++index) {
    list[index] = index < count ? static_cast<int>(valueOf(index)) : 0;
  }
}

/// Throws unless there are from `least` to `most`.
std::vector<int64_t> listOf(const int* values, int count, int least, int most);

}  // namespace anywarp::math::cudnn
