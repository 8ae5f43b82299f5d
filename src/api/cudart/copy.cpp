#include "api/cudart/copy.h"

#include "api/objects.h"
#include "runtime/code/registry.h"
#include "runtime/memory/array.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

using namespace api;
using namespace cudart;

CopyEnd linear(const void* pointer, size_t pitch = 0) {
  return {.base = addressOf(pointer), .pitch = pitch};
}

/// Says which side each end is on. An array must be on the device's.
CopyOperation directed(CopyOperation copy, cudaMemcpyKind kind) {
  expect(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault, Status::InvalidDirection);
  if (kind == cudaMemcpyDefault) {
    return copy;
  }
  const auto place = [](CopyEnd& end, bool onDevice) {
    expect(onDevice || end.side != Side::Device, Status::InvalidDirection);
    end.side = onDevice ? Side::Device : Side::Host;
  };
  place(copy.destination, kind == cudaMemcpyHostToDevice || kind == cudaMemcpyDeviceToDevice);
  place(copy.source, kind == cudaMemcpyDeviceToHost || kind == cudaMemcpyDeviceToDevice);
  return copy;
}

CopyEnd symbolEnd(const void* symbol, size_t offset, size_t bytes) {
  const VariableRange range = registry().variable(symbol, currentContext());
  expect(offset <= range.bytes && bytes <= range.bytes - offset);
  return {Side::Device, range.address + offset};
}

/// An array's x counts texels, and a pointer's counts bytes.
CopyEnd boxEnd(cudaArray_t array, cudaPos at, const cudaPitchedPtr& pointer) {
  expect((array == nullptr) != (pointer.ptr == nullptr));
  if (array == nullptr) {
    return {Side::Either, addressOf(pointer.ptr), nullptr, pointer.pitch, pointer.ysize, at.x, at.y,
            at.z};
  }
  CopyEnd end = arrayEnd(array, 0, at.y, at.z);
  end.xBytes = at.x * end.array->shape().format.bytes();
  return end;
}

/// Takes cudaMemcpy3DParms or cudaMemcpy3DPeerParms.
CopyOperation boxCopy(const auto& p, cudaMemcpyKind kind) {
  CopyOperation copy{boxEnd(p.dstArray, p.dstPos, p.dstPtr),
                     boxEnd(p.srcArray, p.srcPos, p.srcPtr),
                     {p.extent.width, p.extent.height, p.extent.depth}};
  copy.extent.rowBytes *= unitBytes(copy);
  return directed(std::move(copy), kind);
}

CopyOperation peerCopy(void* to, int toDevice, const void* from, int fromDevice, size_t bytes) {
  visibleDevice(toDevice);
  visibleDevice(fromDevice);
  return linearCopy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

/// The oldest calls see an array as one run of bytes, which wraps from row to row.
CopyEnd runInArray(cudaArray_const_t handle, size_t x, size_t y, size_t bytes) {
  const std::shared_ptr<Array> array = handles<Array>().get(handle);
  const Pitched layout = array->layout();
  expect(x < layout.rowPitch && y < array->extent().rows);
  const uint64_t offset = y * layout.rowPitch + x;
  expect(bytes <= layout.slicePitch - offset);
  return {.side = Side::Device, .array = array, .xBytes = offset, .wraps = true};
}

void fill(const cudaPitchedPtr& to, int value, const cudaExtent& extent, cudaStream_t stream,
          Blocking blocking) {
  const Fill box{{addressOf(to.ptr), to.pitch, to.pitch * to.ysize},
                 {extent.width, extent.height, extent.depth},
                 static_cast<uint8_t>(value)};
  fillMemory(*streamFor(stream), box, blocking);
}

}  // namespace

uint64_t cudart::unitBytes(const CopyOperation& copy) {
  const Array* array = copy.source.array ? copy.source.array.get() : copy.destination.array.get();
  return array == nullptr ? 1 : array->shape().format.bytes();
}

CopyOperation cudart::linearCopy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return directed({linear(to), linear(from), {bytes}}, kind);
}

CopyOperation cudart::copyToSymbol(const void* symbol, const void* from, size_t bytes,
                                   size_t offset, cudaMemcpyKind kind) {
  return directed({symbolEnd(symbol, offset, bytes), linear(from), {bytes}}, kind);
}

CopyOperation cudart::copyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                     cudaMemcpyKind kind) {
  return directed({linear(to), symbolEnd(symbol, offset, bytes), {bytes}}, kind);
}

CopyOperation cudart::copyFrom(const cudaMemcpy3DParms& parameters) {
  return boxCopy(parameters, parameters.kind);
}

void cudart::cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  copySynchronously(linearCopy(to, from, bytes, kind));
}

void cudart::cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                             cudaStream_t stream) {
  copyAsynchronously(linearCopy(to, from, bytes, kind), stream);
}

void cudart::cudaMemcpyPeer(void* to, int toDevice, const void* from, int fromDevice,
                            size_t bytes) {
  copySynchronously(peerCopy(to, toDevice, from, fromDevice, bytes));
}

void cudart::cudaMemcpyPeerAsync(void* to, int toDevice, const void* from, int fromDevice,
                                 size_t bytes, cudaStream_t stream) {
  copyAsynchronously(peerCopy(to, toDevice, from, fromDevice, bytes), stream);
}

void cudart::cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                                cudaMemcpyKind kind) {
  copySynchronously(copyToSymbol(symbol, from, bytes, offset, kind));
}

void cudart::cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                     size_t offset, cudaMemcpyKind kind, cudaStream_t stream) {
  copyAsynchronously(copyToSymbol(symbol, from, bytes, offset, kind), stream);
}

void cudart::cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                  cudaMemcpyKind kind) {
  copySynchronously(copyFromSymbol(to, symbol, bytes, offset, kind));
}

void cudart::cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                       cudaMemcpyKind kind, cudaStream_t stream) {
  copyAsynchronously(copyFromSymbol(to, symbol, bytes, offset, kind), stream);
}

void cudart::cudaMemcpy2D(void* to, size_t toPitch, const void* from, size_t fromPitch,
                          size_t rowBytes, size_t rows, cudaMemcpyKind kind) {
  copySynchronously(
      directed({linear(to, toPitch), linear(from, fromPitch), {rowBytes, rows}}, kind));
}

void cudart::cudaMemcpy2DAsync(void* to, size_t toPitch, const void* from, size_t fromPitch,
                               size_t rowBytes, size_t rows, cudaMemcpyKind kind,
                               cudaStream_t stream) {
  copyAsynchronously(
      directed({linear(to, toPitch), linear(from, fromPitch), {rowBytes, rows}}, kind), stream);
}

void cudart::cudaMemcpy2DToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t pitch,
                                 size_t rowBytes, size_t rows, cudaMemcpyKind kind) {
  copySynchronously(directed({arrayEnd(to, x, y), linear(from, pitch), {rowBytes, rows}}, kind));
}

void cudart::cudaMemcpy2DToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                      size_t pitch, size_t rowBytes, size_t rows,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  copyAsynchronously(directed({arrayEnd(to, x, y), linear(from, pitch), {rowBytes, rows}}, kind),
                     stream);
}

void cudart::cudaMemcpy2DFromArray(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                   size_t y, size_t rowBytes, size_t rows, cudaMemcpyKind kind) {
  copySynchronously(directed({linear(to, pitch), arrayEnd(from, x, y), {rowBytes, rows}}, kind));
}

void cudart::cudaMemcpy2DFromArrayAsync(void* to, size_t pitch, cudaArray_const_t from, size_t x,
                                        size_t y, size_t rowBytes, size_t rows, cudaMemcpyKind kind,
                                        cudaStream_t stream) {
  copyAsynchronously(directed({linear(to, pitch), arrayEnd(from, x, y), {rowBytes, rows}}, kind),
                     stream);
}

void cudart::cudaMemcpy2DArrayToArray(cudaArray_t to, size_t toX, size_t toY,
                                      cudaArray_const_t from, size_t fromX, size_t fromY,
                                      size_t rowBytes, size_t rows, cudaMemcpyKind kind) {
  copySynchronously(
      directed({arrayEnd(to, toX, toY), arrayEnd(from, fromX, fromY), {rowBytes, rows}}, kind));
}

void cudart::cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  copySynchronously(cudart::copyFrom(pointee(copy)));
}

void cudart::cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  copyAsynchronously(cudart::copyFrom(pointee(copy)), stream);
}

void cudart::cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* copy) {
  copySynchronously(boxCopy(pointee(copy), cudaMemcpyDeviceToDevice));
}

void cudart::cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copy, cudaStream_t stream) {
  copyAsynchronously(boxCopy(pointee(copy), cudaMemcpyDeviceToDevice), stream);
}

void cudart::cudaMemcpyToArray(cudaArray_t to, size_t x, size_t y, const void* from, size_t bytes,
                               cudaMemcpyKind kind) {
  copySynchronously(directed({runInArray(to, x, y, bytes), linear(from), {bytes}}, kind));
}

void cudart::cudaMemcpyToArrayAsync(cudaArray_t to, size_t x, size_t y, const void* from,
                                    size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  copyAsynchronously(directed({runInArray(to, x, y, bytes), linear(from), {bytes}}, kind), stream);
}

void cudart::cudaMemcpyFromArray(void* to, cudaArray_const_t from, size_t x, size_t y, size_t bytes,
                                 cudaMemcpyKind kind) {
  copySynchronously(directed({linear(to), runInArray(from, x, y, bytes), {bytes}}, kind));
}

void cudart::cudaMemcpyFromArrayAsync(void* to, cudaArray_const_t from, size_t x, size_t y,
                                      size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  copyAsynchronously(directed({linear(to), runInArray(from, x, y, bytes), {bytes}}, kind), stream);
}

void cudart::cudaMemcpyArrayToArray(cudaArray_t to, size_t toX, size_t toY, cudaArray_const_t from,
                                    size_t fromX, size_t fromY, size_t bytes, cudaMemcpyKind kind) {
  copySynchronously(directed(
      {runInArray(to, toX, toY, bytes), runInArray(from, fromX, fromY, bytes), {bytes}}, kind));
}

void cudart::cudaMemset(void* to, int value, size_t bytes) {
  fill({to}, value, {bytes, 1, 1}, nullptr, Blocking::Synchronous);
}

void cudart::cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  fill({to}, value, {bytes, 1, 1}, stream, Blocking::Asynchronous);
}

void cudart::cudaMemset2D(void* to, size_t pitch, int value, size_t rowBytes, size_t rows) {
  fill({to, pitch}, value, {rowBytes, rows, 1}, nullptr, Blocking::Synchronous);
}

void cudart::cudaMemset2DAsync(void* to, size_t pitch, int value, size_t rowBytes, size_t rows,
                               cudaStream_t stream) {
  fill({to, pitch}, value, {rowBytes, rows, 1}, stream, Blocking::Asynchronous);
}

void cudart::cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  fill(to, value, extent, nullptr, Blocking::Synchronous);
}

void cudart::cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent,
                               cudaStream_t stream) {
  fill(to, value, extent, stream, Blocking::Asynchronous);
}

}  // namespace anywarp
