#include "device/gpu/memory/pieces.h"

#include <algorithm>
#include <utility>

namespace anywarp::gpu {

Pieces::Pieces(Hardware& hardware, uint64_t bytes, bool wantsExport)
    : bytes_(bytes), pieceBytes_(hardware.specification().largestBuffer) {
  const bool exports = wantsExport && hardware.specification().sharing.obstacleForBuffers.empty();
  for (uint64_t done = 0; done < bytes; done += pieceBytes_) {
    const uint64_t length = std::min(bytes - done, pieceBytes_);
    buffers_.push_back(exports ? hardware.allocateExportable(length)
                               : hardware.allocateOnDevice(length));
  }
}

Pieces::Pieces(Hardware& hardware, Parcel parcel)
    : bytes_(parcel.bytes), pieceBytes_(hardware.specification().largestBuffer) {
  expectSharing(hardware, "mapped memory", hardware.specification().sharing.obstacleForBuffers);
  for (File& file : parcel.files) {
    const uint64_t length = std::min(bytes_ - buffers_.size() * pieceBytes_, pieceBytes_);
    buffers_.push_back(hardware.importBuffer(std::move(file), length));
  }
}

std::vector<const Buffer*> Pieces::buffers() const {
  std::vector<const Buffer*> all(buffers_.size());
  std::ranges::transform(buffers_, all.begin(), &std::unique_ptr<Buffer>::get);
  return all;
}

std::vector<Segment> Pieces::bindTo(AddressRange& range, Address address, uint64_t bytes,
                                    uint64_t offset) const {
  std::vector<Segment> segments;
  for (uint64_t done = 0; done < bytes;) {
    const uint64_t within = (offset + done) % pieceBytes_;
    const uint64_t length = std::min(bytes - done, pieceBytes_ - within);
    std::ranges::copy(
        range.bind(address + done, length, *buffers_[(offset + done) / pieceBytes_], within),
        std::back_inserter(segments));
    done += length;
  }
  return segments;
}

JoinedChunk::JoinedChunk(Hardware& hardware, Pieces pieces)
    : pieces_(std::move(pieces)),
      range_(hardware.reserve(pieces_.bytes(), AddressRange::kBindingBytes)),
      segments_(pieces_.bindTo(*range_, range_->start(), pieces_.bytes(), 0)) {}

}  // namespace anywarp::gpu
