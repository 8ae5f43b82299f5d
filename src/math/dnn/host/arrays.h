// Lets an operation see tensors of any type and layout as packed arrays of floats or of doubles.
#pragma once

#include "math/dispatch.h"
#include "math/dnn/tensor.h"
#include "math/host/host.h"
#include "math/host/vectorized.h"
#include "runtime/rejection.h"

namespace anywarp::math::dnn {

/// The same tensor, at the address where the host finds it.
Tensor reachToRead(Host& host, const Tensor& tensor);
Tensor reachToWrite(Host& host, const Tensor& tensor);

/// These take tensors that have been reached, of the same sizes.
void copy(Host& host, const Tensor& from, const Tensor& to);
Tensor packedCopy(Host& host, const Tensor& from, Type type);
/// `result` is packed, of floats or doubles, and is used up.
void blend(Host& host, const Tensor& result, const Output& output);

template <typename T>
class Arrays {
 public:
  static constexpr Type kType = std::is_same_v<T, float> ? Type::F32 : Type::F64;

  explicit Arrays(Host& host) : host(host) {}

  /// These give null for a tensor that is absent.
  const T* read(const Tensor& tensor) {
    if (tensor.data == 0) {
      return nullptr;
    }
    const Tensor here = reachToRead(host, tensor);
    return elementsOf(suits(here) ? here : packedCopy(host, here, kType));
  }

  /// The array is not initialized.
  T* write(Output output) {
    if (output.tensor.data == 0) {
      return nullptr;
    }
    output.tensor = reachToWrite(host, output.tensor);
    if (output.overwrites() && suits(output.tensor)) {
      return elementsOf(output.tensor);
    }
    T* result = temporary(output.tensor.elements());
    unstored_.emplace_back(output.tensor.packedAt(kType, reinterpret_cast<Address>(result)),
                           output);
    return result;
  }

  T* temporary(int64_t count) { return reinterpret_cast<T*>(host.temporary(kType, count).data); }

  T* zeros(int64_t count) {
    T* array = temporary(count);
    std::fill_n(array, count, 0);
    return array;
  }

  void storeOutputs() {
    for (const auto& [result, output] : unstored_) {
      blend(host, result, output);
    }
  }

  /// Calls `body(index)`, which must be inlined, on all threads. Each takes about so many steps.
  template <typename Body>
  void forEach(int64_t count, int64_t steps, const Body& body) {
    constexpr int64_t kLeastTask = 16384;
    const int64_t piece = piecesOf(kLeastTask, steps);
    host.forEach(piecesOf(count, piece), [&](Host& /*task*/, int64_t number) {
      vectorized([body, begin = number * piece, end = std::min(count, (number + 1) * piece)]()
                     ANYWARP_INLINE {
                       for (int64_t index = begin; index < end; ++index) {
                         body(index);
                       }
                     });
    });
  }

  Host& host;

 private:
  static bool suits(const Tensor& tensor) { return tensor.type == kType && tensor.isPacked(); }
  static T* elementsOf(const Tensor& tensor) { return reinterpret_cast<T*>(tensor.data); }

  std::vector<std::pair<Tensor, Output>> unstored_;
};

/// Calls `code(arrays)`, in the arithmetic that suits `type`.
template <typename Code>
void computeOnArrays(Host& host, Type type, const Code& code) {
  const auto run = [&](auto arrays) {
    code(arrays);
    arrays.storeOutputs();
  };
  arithmeticOf(type) == Type::F32 ? run(Arrays<float>(host)) : run(Arrays<double>(host));
}

/// The same in the stream's turn, for an operation that has no kernels.
template <typename Code>
void dispatchOnArrays(const Stream& stream, const char* name, double cost, Type type, Code code) {
  dispatchToHost(stream, name, cost,
                 [type, code = std::move(code)](Host& host) { computeOnArrays(host, type, code); });
}

}  // namespace anywarp::math::dnn
