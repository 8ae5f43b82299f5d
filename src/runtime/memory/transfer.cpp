#include "runtime/memory/transfer.h"

#include <cstring>
#include <vector>

#include "runtime/context.h"
#include "runtime/graph/capture.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/array.h"
#include "runtime/rejection.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

/// An asynchronous copy from pageable memory may wait for its stream. Up to this size it does not.
constexpr uint64_t kMaxStagedBytes = 4 << 20;

enum class Residence { Pageable, Pinned, Managed, Device };

bool isOnHost(Residence residence) {
  return residence == Residence::Pageable || residence == Residence::Pinned;
}

bool isEmpty(const Extent& extent) {
  return extent.rowBytes == 0 || extent.rows == 0 || extent.slices == 0;
}

uint64_t multiplyAdd(uint64_t a, uint64_t b, uint64_t c) {
  uint64_t result = 0;
  expect(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result));
  return result;
}

/// From a box's first byte to just past its last.
uint64_t spanOf(const Pitched& box, const Extent& extent) {
  return multiplyAdd(extent.slices - 1, box.slicePitch,
                     multiplyAdd(extent.rows - 1, box.rowPitch, extent.rowBytes));
}

Pitched locate(const CopyEnd& end) {
  Pitched box = end.array ? end.array->layout()
                          : Pitched{end.base, end.pitch, multiplyAdd(end.pitch, end.rows, 0)};
  const uint64_t offset =
      multiplyAdd(end.z, box.slicePitch, multiplyAdd(end.y, box.rowPitch, end.xBytes));
  box.address = multiplyAdd(1, box.address, offset);
  return box;
}

bool fits(uint64_t offset, uint64_t count, uint64_t limit) {
  return count <= limit && offset <= limit - count;
}

Residence checkRange(Address address, uint64_t bytes, Side side) {
  std::shared_ptr<const Allocation> allocation = allocations().find(address);
  if (!allocation) {
    expect(side != Side::Device && address != 0 && address + bytes > address);
    return Residence::Pageable;
  }
  const MemoryKind kind = allocation->kind;
  while (!allocation->contains(address, bytes)) {
    // A registration may cover part of a host buffer, and mappings may lie end to end.
    if (allocation->origin == Origin::Registered && side != Side::Device) {
      return Residence::Pageable;
    }
    expect(allocation->origin == Origin::Mapped);
    const Address end = allocation->base + allocation->bytes;
    bytes -= end - address;
    address = end;
    allocation = allocations().find(end);
    expect(allocation != nullptr);
  }
  if (kind == MemoryKind::Device) {
    return Residence::Device;
  }
  return kind == MemoryKind::Pinned ? Residence::Pinned : Residence::Managed;
}

Residence checkEnd(const CopyEnd& end, const Extent& extent) {
  if (end.array) {
    const Extent whole = end.array->extent();
    expect(end.wraps || fits(end.xBytes, extent.rowBytes, whole.rowBytes));
    expect(fits(end.y, extent.rows, whole.rows) && fits(end.z, extent.slices, whole.slices));
    return Residence::Device;
  }
  if (extent.rows > 1 || extent.slices > 1) {
    expect(extent.rowBytes <= end.pitch, Status::InvalidPitch);
    expect(extent.slices == 1 || fits(end.y, extent.rows, end.rows));
  }
  const Pitched box = locate(end);
  return checkRange(box.address, spanOf(box, extent), end.side);
}

Residence checkedResidence(const Fill& fill) {
  expect(fill.destination.address % fill.patternBytes == 0);
  if (fill.extent.rows > 1 || fill.extent.slices > 1) {
    expect(fill.extent.rowBytes <= fill.destination.rowPitch &&
           fill.destination.rowPitch % fill.patternBytes == 0);
  }
  return checkRange(fill.destination.address, spanOf(fill.destination, fill.extent), Side::Device);
}

/// Whether the program has asked that synchronous calls wait, where they otherwise would not.
bool mustWaitFor(Context& context, Address address) {
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  return context.synchronousOperations || (allocation && allocation->synchronousOperations());
}

/// Replaces the source, which is pageable host memory, by a packed copy of it.
void stage(Copy& copy) {
  const Extent& extent = copy.extent;
  const auto staging = std::make_shared<std::vector<std::byte>>();
  staging->reserve(extent.rowBytes * extent.rows * extent.slices);
  for (uint64_t slice = 0; slice < extent.slices; ++slice) {
    for (uint64_t row = 0; row < extent.rows; ++row) {
      const auto* start = reinterpret_cast<const std::byte*>(
          copy.source.address + slice * copy.source.slicePitch + row * copy.source.rowPitch);
      staging->insert(staging->end(), start, start + extent.rowBytes);
    }
  }
  copy.source = {reinterpret_cast<Address>(staging->data()), extent.rowBytes,
                 extent.rowBytes * extent.rows};
  copy.staging = staging;
}

}  // namespace

Copy CopyOperation::command() const { return {locate(destination), locate(source), extent}; }

void checkCopy(const CopyOperation& copy) {
  if (!isEmpty(copy.extent)) {
    checkEnd(copy.destination, copy.extent);
    checkEnd(copy.source, copy.extent);
  }
}

void checkFill(const Fill& fill) {
  if (!isEmpty(fill.extent)) {
    checkedResidence(fill);
  }
}

void copyMemory(Stream& stream, CopyOperation copy, Blocking blocking) {
  if (isEmpty(copy.extent)) {
    return;
  }
  const Residence to = checkEnd(copy.destination, copy.extent);
  const Residence from = checkEnd(copy.source, copy.extent);
  if (blocking == Blocking::Synchronous) {
    forbidDuringCapture(stream);
  } else if (isCaptured(stream)) {
    captureOperation(stream, std::move(copy));
    return;
  }

  const std::shared_ptr<Queue>& queue = stream.prepare();
  Copy command = copy.command();
  bool wait = blocking == Blocking::Synchronous
                  ? to != Residence::Device || from != Residence::Device ||
                        mustWaitFor(stream.context(), command.destination.address) ||
                        mustWaitFor(stream.context(), command.source.address)
                  : to == Residence::Pageable || from == Residence::Pageable ||
                        (isOnHost(to) && isOnHost(from));
  if (blocking == Blocking::Asynchronous && from == Residence::Pageable && !isOnHost(to) &&
      spanOf(command.source, copy.extent) <= kMaxStagedBytes && !Marker::endOf(queue).reached()) {
    stage(command);
    wait = false;
  }
  const Ticket ticket = queue->submit(std::move(command));
  if (wait) {
    queue->wait(ticket);
    stream.throwIfFailed();
  }
}

void fillMemory(Stream& stream, const Fill& fill, Blocking blocking) {
  if (isEmpty(fill.extent)) {
    return;
  }
  const Residence residence = checkedResidence(fill);
  if (isCaptured(stream)) {
    captureOperation(stream, fill);
    return;
  }
  stream.prepare()->submit(fill);
  if (blocking == Blocking::Synchronous &&
      (residence != Residence::Device || mustWaitFor(stream.context(), fill.destination.address))) {
    stream.synchronize();
  }
}

Copy stagedCopy(Address destination, const void* source, uint64_t bytes) {
  Copy copy{{destination}, {reinterpret_cast<Address>(source)}, {bytes}};
  stage(copy);
  return copy;
}

}  // namespace anywarp
