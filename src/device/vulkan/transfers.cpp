// A batch's copies and fills. The host never touches device memory, as it may not on a discrete
// card: what is pageable goes through the staging buffer.
#include <algorithm>
#include <cstring>
#include <utility>

#include "device/host/move_bytes.h"
#include "device/vulkan/batch.h"

namespace anywarp::vulkan {
namespace {

/// Calls `visit` with the offsets of each row in both boxes, and its length. Rows that lie end to
/// end in both count as one.
void forEachRow(const Pitched& a, const Pitched& b, Extent extent,
                const std::function<void(uint64_t, uint64_t, uint64_t)>& visit) {
  if (a.rowPitch == extent.rowBytes && b.rowPitch == extent.rowBytes) {
    extent.rowBytes *= std::exchange(extent.rows, 1);
  }
  for (uint64_t slice = 0; slice < extent.slices && extent.rowBytes != 0; ++slice) {
    for (uint64_t row = 0; row < extent.rows; ++row) {
      visit(slice * a.slicePitch + row * a.rowPitch, slice * b.slicePitch + row * b.rowPitch,
            extent.rowBytes);
    }
  }
}

std::byte* onHost(Address address) { return reinterpret_cast<std::byte*>(address); }

}  // namespace

void Batch::copyRegions(VkBuffer from, VkBuffer to, std::span<const VkBufferCopy> regions) {
  if (!regions.empty()) {
    loader().vkCmdCopyBuffer(next(), from, to, regions.size(), regions.data());
  }
}

void Batch::add(const Copy& copy) {
  const Location to = memory_.locate(copy.destination.address);
  const Location from = memory_.locate(copy.source.address);
  if (to.onHost && from.onHost) {
    run();
    forEachRow(copy.destination, copy.source, copy.extent,
               [&](auto target, auto source, auto bytes) {
                 host::moveBytes(onHost(copy.destination.address + target),
                                 onHost(copy.source.address + source), bytes);
               });
  } else if (to.buffer == nullptr || from.buffer == nullptr) {
    copyThroughStaging(copy, to.onHost ? from : to, from.onHost);
  } else if (copy.destination.address != copy.source.address ||
             copy.destination.rowPitch != copy.source.rowPitch ||
             copy.destination.slicePitch != copy.source.slicePitch) {
    std::vector<VkBufferCopy> regions;
    forEachRow(copy.destination, copy.source, copy.extent,
               [&](auto target, auto source, auto bytes) {
                 regions.push_back({from.offset + source, to.offset + target, bytes});
               });
    copyRegions(from.buffer, to.buffer, regions);
  }
}

void Batch::copyThroughStaging(const Copy& copy, Location onDevice, bool uploads) {
  const Pitched& host = uploads ? copy.source : copy.destination;
  if (uploads && !readbacks_.empty()) {
    run();  // one of them may be what is to be uploaded
  }
  std::vector<VkBufferCopy> regions;
  const auto record = [&] {
    VkBuffer staging = bufferFor(staging_, kStagingBytes, Placement::Host).handle();
    copyRegions(uploads ? staging : onDevice.buffer, uploads ? onDevice.buffer : staging, regions);
    regions.clear();
  };
  const auto copyRow = [&](uint64_t hostOffset, uint64_t deviceOffset, uint64_t rowBytes) {
    for (uint64_t done = 0; done < rowBytes;) {
      if (stagedBytes_ == kStagingBytes) {
        record();
        run();
      }
      const uint64_t bytes = std::min(rowBytes - done, kStagingBytes - stagedBytes_);
      const Staged staged = stage(bytes);
      const uint64_t place = onDevice.offset + deviceOffset + done;
      if (uploads) {
        std::memcpy(staged.data, onHost(host.address + hostOffset + done), bytes);
        regions.push_back({staged.offset, place, bytes});
      } else {
        readbacks_.push_back({onHost(host.address + hostOffset + done), staged.data, bytes});
        regions.push_back({place, staged.offset, bytes});
      }
      done += bytes;
    }
  };
  forEachRow(host, uploads ? copy.destination : copy.source, copy.extent, copyRow);
  record();
}

void Batch::add(const Fill& fill) {
  constexpr uint64_t kWord = sizeof(uint32_t);
  uint32_t word = fill.pattern;
  for (uint32_t bits = 8 * fill.patternBytes; bits < 32; bits *= 2) {
    word = (word & ((1U << bits) - 1)) * ((1U << bits) + 1);
  }
  const Location to = memory_.locate(fill.destination.address);
  if (to.buffer == nullptr) {
    run();
    forEachRow(fill.destination, fill.destination, fill.extent, [&](auto offset, auto, auto bytes) {
      for (Address at = fill.destination.address + offset; bytes-- > 0; ++at) {
        *onHost(at) = static_cast<std::byte>(word >> at % kWord * 8);
      }
    });
    return;
  }
  // The device fills whole words. The bytes around them are copied from one.
  const Staged pattern = stage(kWord);
  std::memcpy(pattern.data, &word, kWord);
  std::vector<VkBufferCopy> ends;
  VkCommandBuffer commands = next();
  forEachRow(fill.destination, fill.destination, fill.extent, [&](auto offset, auto, auto bytes) {
    const uint64_t start = to.offset + offset;
    const uint64_t head = std::min(bytes, -start % kWord);
    const uint64_t tail = (bytes - head) % kWord;
    if (head != 0) {
      ends.push_back({pattern.offset + start % kWord, start, head});
    }
    if (bytes > head + tail) {
      loader().vkCmdFillBuffer(commands, to.buffer, start + head, bytes - head - tail, word);
    }
    if (tail != 0) {
      ends.push_back({pattern.offset, start + bytes - tail, tail});
    }
  });
  copyRegions(staging_->handle(), to.buffer, ends);
}

}  // namespace anywarp::vulkan
