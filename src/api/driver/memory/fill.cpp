#include "api/objects.h"
#include "runtime/memory/transfer.h"

namespace anywarp {
namespace {

using namespace api;

template <typename Element>
void fill(CUdeviceptr to, size_t pitch, Element value, size_t width, size_t rows, CUstream stream,
          Blocking blocking) {
  expect(width <= SIZE_MAX / sizeof value);
  fillMemory(*streamFor(stream), {{to, pitch}, {width * sizeof value, rows}, value, sizeof value},
             blocking);
}

}  // namespace

void driver::cuMemsetD8_v2(CUdeviceptr to, unsigned char value, size_t count) {
  fill(to, 0, value, count, 1, nullptr, Blocking::Synchronous);
}

void driver::cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t count, CUstream stream) {
  fill(to, 0, value, count, 1, stream, Blocking::Asynchronous);
}

void driver::cuMemsetD2D8_v2(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                             size_t rows) {
  fill(to, pitch, value, width, rows, nullptr, Blocking::Synchronous);
}

void driver::cuMemsetD2D8Async(CUdeviceptr to, size_t pitch, unsigned char value, size_t width,
                               size_t rows, CUstream stream) {
  fill(to, pitch, value, width, rows, stream, Blocking::Asynchronous);
}

void driver::cuMemsetD16_v2(CUdeviceptr to, unsigned short value, size_t count) {
  fill(to, 0, value, count, 1, nullptr, Blocking::Synchronous);
}

void driver::cuMemsetD16Async(CUdeviceptr to, unsigned short value, size_t count, CUstream stream) {
  fill(to, 0, value, count, 1, stream, Blocking::Asynchronous);
}

void driver::cuMemsetD2D16_v2(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                              size_t rows) {
  fill(to, pitch, value, width, rows, nullptr, Blocking::Synchronous);
}

void driver::cuMemsetD2D16Async(CUdeviceptr to, size_t pitch, unsigned short value, size_t width,
                                size_t rows, CUstream stream) {
  fill(to, pitch, value, width, rows, stream, Blocking::Asynchronous);
}

void driver::cuMemsetD32_v2(CUdeviceptr to, unsigned value, size_t count) {
  fill(to, 0, value, count, 1, nullptr, Blocking::Synchronous);
}

void driver::cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream stream) {
  fill(to, 0, value, count, 1, stream, Blocking::Asynchronous);
}

void driver::cuMemsetD2D32_v2(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                              size_t rows) {
  fill(to, pitch, value, width, rows, nullptr, Blocking::Synchronous);
}

void driver::cuMemsetD2D32Async(CUdeviceptr to, size_t pitch, unsigned value, size_t width,
                                size_t rows, CUstream stream) {
  fill(to, pitch, value, width, rows, stream, Blocking::Asynchronous);
}

}  // namespace anywarp
