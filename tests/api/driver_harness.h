// Runs PTX through the public driver API. Failures are thrown, so that gtest reports them.
//
//   Module module(ptx);
//   Buffer<int> data(std::vector{1, 2, 3});
//   module.run("twice", {1}, {3}, data, 3);
//   EXPECT_THAT(data.read(), ElementsAre(2, 4, 6));
#pragma once

#include <cuda.h>

#include <array>
#include <source_location>
#include <stdexcept>
#include <string>
#include <vector>

namespace harness {

class CudaError : public std::runtime_error {
 public:
  CudaError(CUresult code, std::source_location where);

  CUresult code;
};

void check(CUresult result, std::source_location where = std::source_location::current());

/// Makes device 0's primary context current, unless the thread has one.
void useDevice();
/// Clears a sticky error. Every Module and Buffer must be gone.
void resetDevice();

struct Size {
  unsigned x = 1;
  unsigned y = 1;
  unsigned z = 1;
};

/// Device memory. Pass it to a kernel where a pointer is wanted.
template <typename T>
class Buffer {
 public:
  /// Zeroed.
  explicit Buffer(size_t count) : count_(count) {
    useDevice();
    check(cuMemAlloc(&address_, count == 0 ? 1 : bytes()));
    check(cuMemsetD8(address_, 0, bytes()));
    check(cuStreamSynchronize(nullptr));
  }
  explicit Buffer(const std::vector<T>& values) : Buffer(values.size()) { write(values); }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { cuMemFree(address_); }

  const CUdeviceptr& address() const { return address_; }
  size_t bytes() const { return count_ * sizeof(T); }

  void write(const std::vector<T>& values) {
    check(cuMemcpyHtoD(address_, values.data(), values.size() * sizeof(T)));
  }

  std::vector<T> read() const {
    std::vector<T> values(count_);
    check(cuMemcpyDtoH(values.data(), address_, bytes()));
    return values;
  }

 private:
  CUdeviceptr address_ = 0;
  size_t count_;
};

template <typename T>
void* argumentPointer(const T& value) {
  return static_cast<void*>(const_cast<T*>(&value));
}

template <typename T>
void* argumentPointer(const Buffer<T>& buffer) {
  return argumentPointer(buffer.address());
}

struct Shape {
  Size grid;
  Size block;
  unsigned sharedBytes = 0;
  CUstream stream = nullptr;
  bool cooperative = false;
};

class Module {
 public:
  /// Adds a header for sm_80 to PTX that has no .version.
  explicit Module(const std::string& ptx);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() { cuModuleUnload(handle_); }

  CUmodule handle() const { return handle_; }
  CUfunction function(const char* kernel) const;
  CUdeviceptr variable(const char* name) const;

  /// Does not wait, and does not throw for a refused launch.
  template <typename... Arguments>
  CUresult launch(const char* kernel, const Shape& shape, const Arguments&... arguments) const {
    std::array<void*, sizeof...(Arguments) + 1> pointers{argumentPointer(arguments)...};
    return launchPointers(kernel, shape, pointers.data());
  }

  /// Launches and waits.
  template <typename... Arguments>
  void run(const char* kernel, Size grid, Size block, const Arguments&... arguments) const {
    check(launch(kernel, {grid, block}, arguments...));
    check(cuCtxSynchronize());
  }

 private:
  CUresult launchPointers(const char* kernel, const Shape& shape, void** arguments) const;

  CUmodule handle_ = nullptr;
};

/// The text, after a header for sm_80 if it has no .version.
std::string completePtx(const std::string& ptx);

}  // namespace harness
