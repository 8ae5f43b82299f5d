// A batch's copies and fills. The host never touches device memory, as it may not on a discrete
// card: what is pageable goes through the staging buffer.
#include <algorithm>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include "device/gpu/batch.h"
#include "device/host/move_bytes.h"

namespace anywarp::gpu {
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

void Batch::copyRegions(const Buffer& from, const Buffer& to, std::span<const CopyRegion> regions) {
  if (!regions.empty()) {
    record().copy(from, to, regions);
  }
}

void Batch::add(const Copy& copy) {
  const Location to = allocator_.locate(copy.destination.address);
  const Location from = allocator_.locate(copy.source.address);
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
    std::vector<CopyRegion> regions;
    forEachRow(copy.destination, copy.source, copy.extent,
               [&](auto target, auto source, auto bytes) {
                 regions.push_back({from.offset + source, to.offset + target, bytes});
               });
    copyRegions(*from.buffer, *to.buffer, regions);
  }
}

void Batch::copyThroughStaging(const Copy& copy, Location onDevice, bool uploads) {
  const Pitched& host = uploads ? copy.source : copy.destination;
  if (uploads && staging_.hasDownloads()) {
    run();  // one of them may be what is to be uploaded
  }
  std::vector<CopyRegion> regions;
  const auto recordRegions = [&] {
    const Buffer& staging = staging_.buffer();
    copyRegions(uploads ? staging : *onDevice.buffer, uploads ? *onDevice.buffer : staging,
                regions);
    regions.clear();
  };
  const auto copyRow = [&](uint64_t hostOffset, uint64_t deviceOffset, uint64_t rowBytes) {
    for (uint64_t done = 0; done < rowBytes;) {
      if (staging_.room() == 0) {
        recordRegions();
        run();
      }
      const uint64_t bytes = std::min(rowBytes - done, staging_.room());
      std::byte* data = onHost(host.address + hostOffset + done);
      const uint64_t place = onDevice.offset + deviceOffset + done;
      regions.push_back(uploads ? CopyRegion{staging_.upload(data, bytes), place, bytes}
                                : CopyRegion{place, staging_.download(data, bytes), bytes});
      done += bytes;
    }
  };
  forEachRow(host, uploads ? copy.destination : copy.source, copy.extent, copyRow);
  recordRegions();
}

void Batch::add(const Fill& fill) {
  constexpr uint64_t kWord = sizeof(uint32_t);
  uint32_t word = fill.pattern;
  for (uint32_t bits = 8 * fill.patternBytes; bits < 32; bits *= 2) {
    word = (word & ((1U << bits) - 1)) * ((1U << bits) + 1);
  }
  const Location to = allocator_.locate(fill.destination.address);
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
  const uint64_t pattern = stage(std::as_bytes(std::span(&word, 1)));
  std::vector<FillRegion> middles;
  std::vector<CopyRegion> ends;
  forEachRow(fill.destination, fill.destination, fill.extent, [&](auto offset, auto, auto bytes) {
    const uint64_t start = to.offset + offset;
    const uint64_t head = std::min(bytes, -start % kWord);
    const uint64_t tail = (bytes - head) % kWord;
    if (head != 0) {
      ends.push_back({pattern + start % kWord, start, head});
    }
    if (bytes > head + tail) {
      middles.push_back({start + head, bytes - head - tail});
    }
    if (tail != 0) {
      ends.push_back({pattern, start + bytes - tail, tail});
    }
  });
  if (!middles.empty()) {
    record().fill(*to.buffer, middles, word);
  }
  copyRegions(staging_.buffer(), *to.buffer, ends);
}

}  // namespace anywarp::gpu
