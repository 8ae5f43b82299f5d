#include "api/driver/copy.h"

#include <algorithm>

#include "api/objects.h"
#include "runtime/memory/array.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

using namespace api;

CopyEnd host(const void* pointer) { return {Side::Host, addressOf(pointer)}; }
CopyEnd device(CUdeviceptr address) { return {Side::Device, address}; }
CopyEnd either(CUdeviceptr address) { return {Side::Either, address}; }

/// The driver's structs describe each end by one of three pointers and a type that picks one.
CopyEnd endOfType(CUmemorytype type, const void* pointer, CUdeviceptr address, CUarray array) {
  switch (type) {
    case CU_MEMORYTYPE_HOST:
      return host(pointer);
    case CU_MEMORYTYPE_DEVICE:
      return device(address);
    case CU_MEMORYTYPE_UNIFIED:
      return either(address);
    case CU_MEMORYTYPE_ARRAY:
      return arrayEnd(array, 0);
  }
  reject(Status::InvalidValue);
}

CUmemorytype typeOf(const CopyEnd& end) {
  if (end.array) {
    return CU_MEMORYTYPE_ARRAY;
  }
  if (end.side == Side::Either) {
    return CU_MEMORYTYPE_UNIFIED;
  }
  return end.side == Side::Host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
}

/// Takes CUDA_MEMCPY2D, CUDA_MEMCPY3D or CUDA_MEMCPY3D_PEER.
template <typename Description>
CopyOperation boxCopy(const Description& d) {
  CopyOperation copy{endOfType(d.dstMemoryType, d.dstHost, d.dstDevice, d.dstArray),
                     endOfType(d.srcMemoryType, d.srcHost, d.srcDevice, d.srcArray),
                     {d.WidthInBytes, d.Height}};
  copy.destination.pitch = d.dstPitch == 0 ? d.WidthInBytes : d.dstPitch;
  copy.destination.xBytes = d.dstXInBytes;
  copy.destination.y = d.dstY;
  copy.source.pitch = d.srcPitch == 0 ? d.WidthInBytes : d.srcPitch;
  copy.source.xBytes = d.srcXInBytes;
  copy.source.y = d.srcY;
  if constexpr (requires { d.Depth; }) {
    copy.extent.slices = d.Depth;
    copy.destination.rows = d.dstHeight == 0 ? d.Height : d.dstHeight;
    copy.destination.z = d.dstZ;
    copy.source.rows = d.srcHeight == 0 ? d.Height : d.srcHeight;
    copy.source.z = d.srcZ;
  }
  return copy;
}

CopyEnd batchEnd(const CUmemcpy3DOperand& operand, const CUextent3D& extent, uint64_t texelBytes) {
  if (operand.type == CU_MEMCPY_OPERAND_TYPE_ARRAY) {
    const CUoffset3D& offset = operand.op.array.offset;
    return arrayEnd(operand.op.array.array, offset.x * texelBytes, offset.y, offset.z);
  }
  expect(operand.type == CU_MEMCPY_OPERAND_TYPE_POINTER);
  const auto& linear = operand.op.ptr;
  return {.base = linear.ptr,
          .pitch = (linear.rowLength == 0 ? extent.width : linear.rowLength) * texelBytes,
          .rows = linear.layerHeight == 0 ? extent.height : linear.layerHeight};
}

CopyOperation batchCopy(const CUDA_MEMCPY3D_BATCH_OP& operation) {
  uint64_t texelBytes = 1;
  for (const CUmemcpy3DOperand& operand : {operation.src, operation.dst}) {
    if (operand.type == CU_MEMCPY_OPERAND_TYPE_ARRAY) {
      texelBytes = handles<Array>().get(operand.op.array.array)->shape().format.bytes();
    }
  }
  const CUextent3D& extent = operation.extent;
  return {batchEnd(operation.dst, extent, texelBytes),
          batchEnd(operation.src, extent, texelBytes),
          {extent.width * texelBytes, extent.height, extent.depth}};
}

/// Copies nothing unless all are valid. Some sources may be reused as soon as the call returns.
void copyBatch(const std::vector<CopyOperation>& copies, bool readNow, size_t* failed,
               CUstream stream) {
  for (size_t index = 0; index < copies.size(); ++index) {
    storeIfWanted(failed, index);
    checkCopy(copies[index]);
  }
  storeIfWanted(failed, SIZE_MAX);
  for (const CopyOperation& copy : copies) {
    copyAsynchronously(copy, stream);
  }
  if (readNow) {
    driver::cuStreamSynchronize(stream);
  }
}

}  // namespace

CopyOperation api::copyFrom(const CUDA_MEMCPY3D& description) { return boxCopy(description); }

CUDA_MEMCPY3D api::describe(const CopyOperation& copy) {
  const CopyEnd& from = copy.source;
  const CopyEnd& to = copy.destination;
  return {.srcXInBytes = from.xBytes,
          .srcY = from.y,
          .srcZ = from.z,
          .srcMemoryType = typeOf(from),
          .srcHost = from.side == Side::Host ? pointerTo(from.base) : nullptr,
          .srcDevice = from.side == Side::Host ? 0 : from.base,
          .srcArray = handleTo<CUarray>(from.array.get()),
          .srcPitch = from.pitch,
          .srcHeight = from.rows,
          .dstXInBytes = to.xBytes,
          .dstY = to.y,
          .dstZ = to.z,
          .dstMemoryType = typeOf(to),
          .dstHost = to.side == Side::Host ? pointerTo(to.base) : nullptr,
          .dstDevice = to.side == Side::Host ? 0 : to.base,
          .dstArray = handleTo<CUarray>(to.array.get()),
          .dstPitch = to.pitch,
          .dstHeight = to.rows,
          .WidthInBytes = copy.extent.rowBytes,
          .Height = copy.extent.rows,
          .Depth = copy.extent.slices};
}

CopyEnd api::arrayEnd(const void* handle, uint64_t xBytes, uint64_t y, uint64_t z) {
  return {.side = Side::Device,
          .array = handles<Array>().get(handle),
          .xBytes = xBytes,
          .y = y,
          .z = z};
}

void api::copySynchronously(CopyOperation copy) {
  copyMemory(*streamFor(nullptr), std::move(copy), Blocking::Synchronous);
}

void api::copyAsynchronously(CopyOperation copy, CUstream stream) {
  copyMemory(*streamFor(stream), std::move(copy), Blocking::Asynchronous);
}

void driver::cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  copySynchronously({either(to), either(from), {bytes}});
}

void driver::cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copyAsynchronously({either(to), either(from), {bytes}}, stream);
}

void driver::cuMemcpyPeer(CUdeviceptr to, CUcontext /*toContext*/, CUdeviceptr from,
                          CUcontext /*fromContext*/, size_t bytes) {
  copySynchronously({device(to), device(from), {bytes}});
}

void driver::cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*toContext*/, CUdeviceptr from,
                               CUcontext /*fromContext*/, size_t bytes, CUstream stream) {
  copyAsynchronously({device(to), device(from), {bytes}}, stream);
}

void driver::cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t bytes) {
  copySynchronously({device(to), host(from), {bytes}});
}

void driver::cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  copyAsynchronously({device(to), host(from), {bytes}}, stream);
}

void driver::cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t bytes) {
  copySynchronously({host(to), device(from), {bytes}});
}

void driver::cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copyAsynchronously({host(to), device(from), {bytes}}, stream);
}

void driver::cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  copySynchronously({device(to), device(from), {bytes}});
}

void driver::cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  copyAsynchronously({device(to), device(from), {bytes}}, stream);
}

void driver::cuMemcpyHtoA_v2(CUarray to, size_t offset, const void* from, size_t bytes) {
  copySynchronously({arrayEnd(to, offset), host(from), {bytes}});
}

void driver::cuMemcpyHtoAAsync_v2(CUarray to, size_t offset, const void* from, size_t bytes,
                                  CUstream stream) {
  copyAsynchronously({arrayEnd(to, offset), host(from), {bytes}}, stream);
}

void driver::cuMemcpyAtoH_v2(void* to, CUarray from, size_t offset, size_t bytes) {
  copySynchronously({host(to), arrayEnd(from, offset), {bytes}});
}

void driver::cuMemcpyAtoHAsync_v2(void* to, CUarray from, size_t offset, size_t bytes,
                                  CUstream stream) {
  copyAsynchronously({host(to), arrayEnd(from, offset), {bytes}}, stream);
}

void driver::cuMemcpyDtoA_v2(CUarray to, size_t offset, CUdeviceptr from, size_t bytes) {
  copySynchronously({arrayEnd(to, offset), device(from), {bytes}});
}

void driver::cuMemcpyAtoD_v2(CUdeviceptr to, CUarray from, size_t offset, size_t bytes) {
  copySynchronously({device(to), arrayEnd(from, offset), {bytes}});
}

void driver::cuMemcpyAtoA_v2(CUarray to, size_t toOffset, CUarray from, size_t fromOffset,
                             size_t bytes) {
  copySynchronously({arrayEnd(to, toOffset), arrayEnd(from, fromOffset), {bytes}});
}

void driver::cuMemcpy2D_v2(const CUDA_MEMCPY2D* copy) { copySynchronously(boxCopy(pointee(copy))); }

void driver::cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* copy, CUstream stream) {
  copyAsynchronously(boxCopy(pointee(copy)), stream);
}

void driver::cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* copy) {
  copySynchronously(boxCopy(pointee(copy)));
}

void driver::cuMemcpy3D_v2(const CUDA_MEMCPY3D* copy) { copySynchronously(boxCopy(pointee(copy))); }

void driver::cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* copy, CUstream stream) {
  copyAsynchronously(boxCopy(pointee(copy)), stream);
}

void driver::cuMemcpy3DPeer(const CUDA_MEMCPY3D_PEER* copy) {
  copySynchronously(boxCopy(pointee(copy)));
}

void driver::cuMemcpy3DPeerAsync(const CUDA_MEMCPY3D_PEER* copy, CUstream stream) {
  copyAsynchronously(boxCopy(pointee(copy)), stream);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the header's signature
void driver::cuMemcpyBatchAsync(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                                CUmemcpyAttributes* attributes, size_t* /*attributeIndices*/,
                                size_t attributeCount, size_t* failed, CUstream stream) {
  expect(to != nullptr && from != nullptr && sizes != nullptr);
  std::vector<CopyOperation> copies;
  copies.reserve(count);
  for (size_t index = 0; index < count; ++index) {
    copies.push_back({either(to[index]), either(from[index]), {sizes[index]}});
  }
  const bool readNow = std::ranges::count(listOf(attributes, attributeCount),
                                          CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL,
                                          &CUmemcpyAttributes::srcAccessOrder) != 0;
  copyBatch(copies, readNow, failed, stream);
}

void driver::cuMemcpyBatchAsync_v2(CUdeviceptr* to, CUdeviceptr* from, size_t* sizes, size_t count,
                                   CUmemcpyAttributes* attributes, size_t* attributeIndices,
                                   size_t attributeCount, CUstream stream) {
  driver::cuMemcpyBatchAsync(to, from, sizes, count, attributes, attributeIndices, attributeCount,
                             nullptr, stream);
}

void driver::cuMemcpy3DBatchAsync(size_t count, CUDA_MEMCPY3D_BATCH_OP* operations, size_t* failed,
                                  unsigned long long flags, CUstream stream) {
  expect(flags == 0);
  std::vector<CopyOperation> copies;
  bool readNow = false;
  for (const CUDA_MEMCPY3D_BATCH_OP& operation : listOf(operations, count)) {
    storeIfWanted(failed, copies.size());
    copies.push_back(batchCopy(operation));
    readNow |= operation.srcAccessOrder == CU_MEMCPY_SRC_ACCESS_ORDER_DURING_API_CALL;
  }
  copyBatch(copies, readNow, failed, stream);
}

void driver::cuMemcpy3DBatchAsync_v2(size_t count, CUDA_MEMCPY3D_BATCH_OP* operations,
                                     unsigned long long flags, CUstream stream) {
  driver::cuMemcpy3DBatchAsync(count, operations, nullptr, flags, stream);
}

}  // namespace anywarp
