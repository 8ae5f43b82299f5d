// Device memory that may be larger than one buffer can be.
#pragma once

#include <memory>
#include <vector>

#include "device/gpu/memory/parcel.h"

namespace anywarp::gpu {

/// As many buffers as its size takes.
class Pieces {
 public:
  /// They are exportable if that is wanted, and the device allows it.
  Pieces(Hardware& hardware, uint64_t bytes, bool wantsExport);
  Pieces(Hardware& hardware, Parcel parcel);

  uint64_t bytes() const { return bytes_; }
  std::vector<const Buffer*> buffers() const;

  std::vector<Segment> bindTo(AddressRange& range, Address address, uint64_t bytes,
                              uint64_t offset) const;

 private:
  uint64_t bytes_;
  uint64_t pieceBytes_;
  std::vector<std::unique_ptr<Buffer>> buffers_;
};

/// A chunk of Heap::Device that is made of them. Their size is a multiple of kBindingBytes.
class JoinedChunk : public Chunk {
 public:
  JoinedChunk(Hardware& hardware, Pieces pieces);

  std::vector<Segment> segments() const override { return segments_; }
  const Pieces& pieces() const { return pieces_; }

 private:
  Pieces pieces_;
  std::unique_ptr<AddressRange> range_;
  std::vector<Segment> segments_;
};

}  // namespace anywarp::gpu
