#pragma once

#include <nccl.h>

#include <functional>
#include <vector>

#define EXPECT_NCCL(call) EXPECT_EQ(call, ncclSuccess)

namespace anywarp {

/// Device memory.
template <typename T>
class Buffer {
 public:
  explicit Buffer(const std::vector<T>& values) : count_(values.size()) {
    void* data = nullptr;
    EXPECT_EQ(cudaMalloc(&data, count_ * sizeof(T)), cudaSuccess);
    data_.reset(static_cast<T*>(data), cudaFree);
    cudaMemcpy(data, values.data(), count_ * sizeof(T), cudaMemcpyDefault);
    cudaDeviceSynchronize();
  }

  T* data() const { return data_.get(); }

  std::vector<T> read(cudaStream_t stream) const {
    std::vector<T> values(count_);
    cudaMemcpyAsync(values.data(), data(), count_ * sizeof(T), cudaMemcpyDefault, stream);
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    return values;
  }

 private:
  size_t count_;
  std::shared_ptr<T> data_;
};

/// The ranks of one communicator, in this process and on its devices in turn, each with a stream.
class Ranks {
 public:
  explicit Ranks(int count);
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks();

  int size() const { return static_cast<int>(handles.size()); }
  /// Makes a call for each rank, in one group.
  void together(const std::function<ncclResult_t(int rank)>& call) const;

  /// Gives each rank an input and an output, and returns the outputs after the call.
  template <typename T>
  std::vector<std::vector<T>> exchange(const std::vector<std::vector<T>>& inputs,
                                       size_t outputCount, auto call) const {
    const std::vector<Buffer<T>> sources(inputs.begin(), inputs.end());
    const std::vector blanks(size(), std::vector<T>(outputCount));
    const std::vector<Buffer<T>> targets(blanks.begin(), blanks.end());
    together([&](int rank) {
      return call(sources[rank].data(), targets[rank].data(), handles[rank], streams[rank]);
    });
    std::vector<std::vector<T>> outputs;
    for (int rank = 0; rank < size(); ++rank) {
      outputs.push_back(targets[rank].read(streams[rank]));
      EXPECT_EQ(sources[rank].read(streams[rank]), inputs[rank]);
    }
    return outputs;
  }

  std::vector<ncclComm_t> handles;
  std::vector<cudaStream_t> streams;
};

/// Polls for as long as the communicator's state is `state`.
ncclResult_t stateAfter(ncclResult_t state, ncclComm_t handle);

}  // namespace anywarp
