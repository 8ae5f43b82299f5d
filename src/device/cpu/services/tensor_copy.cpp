// The tiled and im2col modes of ISA 5.5.
#include "device/cpu/services/tensor_copy.h"

#include <algorithm>

#include "device/cpu/services/bulk_memory.h"

namespace anywarp::cpu {
namespace {

using Coordinates = std::array<int64_t, kMaxTensorRank>;

constexpr uint32_t kLineBytes = 128;

uint32_t rowsAlong(const TensorMap& map, uint32_t axis) {
  return (map.box[axis] + map.steps[axis] - 1) / map.steps[axis];
}

const char* nameOfMode(bool isIm2col) { return isIm2col ? "im2col" : "tiled"; }

void expectUsable(const TensorMap& map, const TensorAccess& access) {
  if (!isWellFormed(map)) {
    fail(Status::IllegalInstruction,
         "it copies through something that is no tensor map. Make one with cuTensorMapEncodeTiled");
  }
  const bool isIm2col = access.mode == TensorMode::Im2col;
  if (map.lastAxis + 1 != access.rank || (map.isIm2col != 0) != isIm2col) {
    fail(Status::IllegalInstruction, "a {}-dimensional {} copy uses a {}-dimensional {} tensor map",
         access.rank, nameOfMode(isIm2col), map.lastAxis + 1, nameOfMode(map.isIm2col != 0));
  }
  if (access.reduction != BulkReduction::None && !appliesTo(access.reduction, map.element)) {
    fail(Status::IllegalInstruction, "a reduction does not apply to its tensor's type");
  }
  // The ISA does not say enough of these two.
  if (map.interleave != 0) {
    fail(Status::NotSupported, "copies of interleaved tensors are not supported");
  }
  if (map.atom == SwizzleAtom::Bytes32Flipped) {
    fail(Status::NotSupported, "the swizzle with a flip of 8 bytes is not supported");
  }
}

/// Goes through a box row by row. A row lies along axis 0, and follows the last in shared memory.
class BoxCopy {
 public:
  BoxCopy(const BulkMemory& memory, const TensorMap& map, Address box, const TensorAccess& access)
      : memory_(memory),
        map_(map),
        access_(access),
        box_(box),
        elementBytes_(bytesOf(map.element)) {
    std::ranges::copy(access.coordinates, start_.begin());
  }

  uint32_t run() {
    switch (access_.mode) {
      case TensorMode::Tile:
        copyTile(start_, map_.lastAxis);
        break;
      case TensorMode::FourRows:
        for (uint32_t row = 1; row < start_.size(); ++row) {
          copyRow({start_[0], start_[row]});
        }
        break;
      case TensorMode::Im2col:
        copyPixels();
        break;
    }
    return done_;
  }

 private:
  int64_t sizeOf(uint32_t axis) const { return int64_t{map_.lastIndices[axis]} + 1; }

  void copyTile(Coordinates at, uint32_t axis) {
    if (axis == 0) {
      copyRow(at);
      return;
    }
    for (uint32_t left = rowsAlong(map_, axis); left > 0; --left, at[axis] += map_.steps[axis]) {
      copyTile(at, axis - 1);
    }
  }

  /// The filter's base sweeps the box between the two corners, and then that of the next image.
  void copyPixels() {
    Coordinates base = start_;
    for (uint32_t pixel = 0; pixel < map_.box[1]; ++pixel) {
      Coordinates at = base;
      for (uint32_t axis = 1; axis < map_.lastAxis; ++axis) {
        at[axis] += access_.offsets[axis - 1];
      }
      copyRow(at);
      uint32_t axis = 1;
      for (; axis < map_.lastAxis; ++axis) {
        base[axis] += map_.steps[axis];
        if (base[axis] < sizeOf(axis) + map_.upperCorner[axis - 1]) {
          break;
        }
        base[axis] = map_.lowerCorner[axis - 1];
      }
      base[map_.lastAxis] += axis == map_.lastAxis ? 1 : 0;
    }
  }

  void copyRow(const Coordinates& at) {
    const int64_t length = map_.box[0];
    if (done_ != 0 && map_.swizzle != TensorSwizzle::None &&
        length * elementBytes_ != spanOf(map_.swizzle)) {
      fail(Status::NotSupported,
           "a box's rows have {} bytes and its swizzle {}, for which the ISA gives no layout",
           length * elementBytes_, spanOf(map_.swizzle));
    }
    bool isInside = true;
    Address row = map_.address;
    for (uint32_t axis = 1; axis <= map_.lastAxis; ++axis) {
      isInside &= at[axis] >= 0 && at[axis] < sizeOf(axis);
      row += at[axis] * map_.strides[axis - 1];
    }
    const int64_t first = isInside ? std::clamp<int64_t>(-at[0], 0, length) : length;
    const int64_t end = std::clamp(sizeOf(0) - at[0], first, length);
    passOutside(first);
    Address global = row + (at[0] + first) * elementBytes_;
    forEachPiece(end - first, [&](Address shared, uint32_t bytes) {
      transfer(shared, global, bytes);
      global += bytes;
    });
    passOutside(length - end);
  }

  void transfer(Address shared, Address global, uint32_t bytes) const {
    if (access_.reduction != BulkReduction::None) {
      memory_.reduce(global, shared, bytes, access_.reduction, map_.element);
    } else if (access_.stores != 0) {
      memory_.copy(global, shared, bytes);
    } else if (map_.element == BulkElement::Tf32 || map_.element == BulkElement::Tf32Ftz) {
      memory_.copyAsTf32(shared, global, bytes, map_.element == BulkElement::Tf32Ftz);
    } else {
      memory_.copy(shared, global, bytes);
    }
  }

  void passOutside(int64_t elements) {
    forEachPiece(elements, [&](Address shared, uint32_t bytes) {
      if (access_.stores == 0) {
        memory_.fill(shared, bytes, map_.fillsWithNan != 0 ? kOutOfBoundsNan : 0);
      }
    });
  }

  /// Visits the runs of shared memory that hold the box's next elements.
  void forEachPiece(int64_t elements, auto visit) {
    for (const uint32_t end = done_ + elements * elementBytes_; done_ < end;) {
      const Address place = box_ + done_;
      uint32_t bytes = end - done_;
      if (map_.swizzle != TensorSwizzle::None) {
        bytes = std::min<uint32_t>(bytes, kBulkAlignment - place % kBulkAlignment);
      }
      visit(swizzled(place), bytes);
      done_ += bytes;
    }
  }

  /// A line's number decides how the atoms within each span change places (ISA 5.5.7). A block's
  /// memory is aligned to the whole pattern, so the host's address serves.
  Address swizzled(Address place) const {
    constexpr std::array<uint32_t, 4> kAtomBytes{16, 32, 32, 64};
    const uint32_t atom = kAtomBytes[static_cast<size_t>(map_.atom)];
    return place ^ (place / kLineBytes * atom & (spanOf(map_.swizzle) - 1));
  }

  const BulkMemory& memory_;
  const TensorMap& map_;
  const TensorAccess& access_;
  Address box_;
  uint32_t elementBytes_;
  Coordinates start_{};
  uint32_t done_ = 0;  // bytes of the box
};

}  // namespace

uint32_t copyTensor(const RunningBlock& block, uint32_t thread, Address map, Address box,
                    const TensorAccess& access) {
  const BulkMemory memory(block, thread, /*alignment=*/1);
  const TensorMap described = memory.readMap(map);
  expectUsable(described, access);
  return BoxCopy(memory, described, box, access).run();
}

}  // namespace anywarp::cpu
