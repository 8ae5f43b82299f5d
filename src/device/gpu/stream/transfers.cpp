#include "device/gpu/stream/transfers.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "device/host/move_bytes.h"

namespace anywarp::gpu {
namespace {

/// Changing engines takes a round trip to the host, which a smaller copy would not repay.
constexpr uint64_t kLeastBytesForCopyEngine = kMebibyte;
constexpr uint64_t kMostRegionBytes = 256 * kMebibyte;
constexpr uint64_t kWordBytes = sizeof(uint32_t);

/// On a slow bus, and with a driver that makes a command of each region.
uint64_t nanosecondsFor(uint64_t regionBytes) { return 2000 + regionBytes / 4; }

/// Rows that lie end to end in both boxes count as one.
Extent joinRows(const Pitched& a, const Pitched& b, Extent extent) {
  if (a.rowPitch == extent.rowBytes && b.rowPitch == extent.rowBytes) {
    extent.rowBytes *= std::exchange(extent.rows, 1);
  }
  return extent;
}

/// Calls `visit` with the address of each joined row in both boxes, and its length.
void forEachRow(const Pitched& a, const Pitched& b, Extent extent,
                const std::function<void(Address, Address, uint64_t)>& visit) {
  extent = joinRows(a, b, extent);
  for (uint64_t slice = 0; slice < extent.slices && extent.rowBytes != 0; ++slice) {
    for (uint64_t row = 0; row < extent.rows; ++row) {
      visit(a.address + slice * a.slicePitch + row * a.rowPitch,
            b.address + slice * b.slicePitch + row * b.rowPitch, extent.rowBytes);
    }
  }
}

std::byte* onHost(Address address) { return reinterpret_cast<std::byte*>(address); }

Engine engineFor(const Channel& channel, const Extent& extent, bool crossesBus) {
  const Specification& specification = channel.hardware.specification();
  const bool worthIt = crossesBus && extent.rowBytes >= specification.leastCopyEngineRow &&
                       extent.rowBytes * extent.rows * extent.slices >= kLeastBytesForCopyEngine;
  return worthIt && specification.hasCopyEngine ? Engine::Copy : Engine::Compute;
}

/// Copies as much of a row as one region can, and says how much.
uint64_t copySome(Feed& feed, Engine engine, Address destination, Address source, uint64_t bytes) {
  const AddressMap& map = feed.channel().map;
  Segment to = map.from(destination);
  Segment from = map.from(source);
  bytes = std::min({bytes, to.bytes, from.bytes, kMostRegionBytes});
  if (to.onHost && from.onHost) {
    feed.drain();
    host::moveBytes(onHost(destination), onHost(source), bytes);
    return bytes;
  }
  const bool staged = to.buffer == nullptr || from.buffer == nullptr;
  bytes = staged ? std::min(bytes, StagingBuffer::kBytes) : bytes;
  Batch& batch = feed.open({engine, nanosecondsFor(bytes), staged ? bytes : 0});
  // Managed memory may have moved meanwhile.
  to = map.from(destination);
  from = map.from(source);
  StagingBuffer& staging = batch.staging();
  if (from.buffer == nullptr) {
    batch.copy(staging.buffer(), *to.buffer,
               {staging.upload(onHost(source), bytes), to.offset, bytes});
  } else if (to.buffer == nullptr) {
    batch.copy(*from.buffer, staging.buffer(),
               {from.offset, staging.download(onHost(destination), bytes), bytes});
  } else {
    batch.copy(*from.buffer, *to.buffer, {from.offset, to.offset, bytes});
  }
  return bytes;
}

/// Fills as much of a row as one region can, and says how much.
uint64_t fillSome(Feed& feed, Address address, uint64_t bytes, uint32_t word) {
  const AddressMap& map = feed.channel().map;
  Segment to = map.from(address);
  bytes = std::min({bytes, to.bytes, kMostRegionBytes});
  if (to.buffer == nullptr) {
    feed.drain();
    for (Address at = address; at < address + bytes; ++at) {
      *onHost(at) = static_cast<std::byte>(word >> at % kWordBytes * 8);
    }
    return bytes;
  }
  // The device fills whole words. The bytes around them are copied from one.
  const uint64_t phase = address % kWordBytes;
  const bool whole = phase == 0 && bytes >= kWordBytes;
  bytes = whole ? bytes - bytes % kWordBytes : std::min(bytes, kWordBytes - phase);
  Batch& batch = feed.open({Engine::Compute, nanosecondsFor(bytes), whole ? 0 : kWordBytes});
  to = map.from(address);
  if (whole) {
    batch.fill(*to.buffer, {to.offset, bytes}, word);
  } else {
    batch.copy(batch.staging().buffer(), *to.buffer,
               {batch.staging().upload(&word, kWordBytes) + phase, to.offset, bytes});
  }
  return bytes;
}

}  // namespace

void recordCopy(Feed& feed, const Copy& copy) {
  const Pitched& to = copy.destination;
  const Pitched& from = copy.source;
  if (to.address == from.address && to.rowPitch == from.rowPitch &&
      to.slicePitch == from.slicePitch) {
    return;
  }
  const Segment source = feed.channel().map.from(from.address);
  if (source.buffer == nullptr && feed.hasDownloads()) {
    feed.drain();  // one of them may be what is to be uploaded
  }
  const Engine engine = engineFor(feed.channel(), joinRows(to, from, copy.extent),
                                  source.onHost != feed.channel().map.from(to.address).onHost);
  forEachRow(to, from, copy.extent, [&](Address target, Address origin, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes;) {
      done += copySome(feed, engine, target + done, origin + done, bytes - done);
    }
  });
  feed.endTransfer();
}

void recordFill(Feed& feed, const Fill& fill) {
  uint32_t word = fill.pattern;
  for (uint32_t bits = 8 * fill.patternBytes; bits < 32; bits *= 2) {
    word = (word & ((1U << bits) - 1)) * ((1U << bits) + 1);
  }
  forEachRow(fill.destination, fill.destination, fill.extent,
             [&](Address row, Address /*same*/, uint64_t bytes) {
               for (uint64_t done = 0; done < bytes;) {
                 done += fillSome(feed, row + done, bytes - done, word);
               }
             });
  feed.endTransfer();
}

void recordCopy(Feed& feed, const Buffer& from, const Buffer& to) {
  const Engine engine = engineFor(feed.channel(), {from.size()}, /*crossesBus=*/true);
  for (uint64_t done = 0; done < from.size(); done += kMostRegionBytes) {
    const uint64_t bytes = std::min(from.size() - done, kMostRegionBytes);
    feed.open({engine, nanosecondsFor(bytes)}).copy(from, to, {done, done, bytes});
  }
  feed.endTransfer();
}

}  // namespace anywarp::gpu
