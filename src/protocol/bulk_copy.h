// Tensor maps, and the operands of the services that copy and reduce in bulk (ISA 5.5, 9.7.9.25).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace anywarp {

/// Numbered as tensormap.replace does, which is not as the driver API does.
enum class BulkElement : uint8_t {
  U8,
  U16,
  U32,
  S32,
  U64,
  S64,
  F16,
  F32,
  F32Ftz,
  F64,
  Bf16,
  Tf32,
  Tf32Ftz,
};

constexpr uint32_t bytesOf(BulkElement element) {
  constexpr std::array<uint32_t, 13> kBytes{1, 2, 4, 4, 8, 8, 2, 4, 4, 8, 2, 4, 4};
  return kBytes.at(static_cast<size_t>(element));
}

constexpr bool isFloatingPoint(BulkElement element) { return element >= BulkElement::F16; }

enum class BulkReduction : uint8_t { None, Add, Min, Max, Inc, Dec, And, Or, Xor };

/// The ISA's table for global memory, which holds its other two.
constexpr bool appliesTo(BulkReduction reduction, BulkElement element) {
  const bool isWord = !isFloatingPoint(element) && bytesOf(element) >= 4;
  switch (reduction) {
    case BulkReduction::Add:
      return isWord || isFloatingPoint(element);
    case BulkReduction::Min:
    case BulkReduction::Max:
      return isWord || element == BulkElement::F16 || element == BulkElement::Bf16;
    case BulkReduction::Inc:
    case BulkReduction::Dec:
      return element == BulkElement::U32;
    default:
      return isWord;
  }
}

inline constexpr uint32_t kBulkAlignment = 16;
/// For Service::CopyBulk: a bit for each byte in 16.
inline constexpr uint32_t kEveryByte = 0xFFFF;

inline constexpr uint32_t kMaxTensorRank = 5;
/// W, H and D: all axes of an im2col tensor but the channels and the batch.
inline constexpr uint32_t kMaxImageRank = kMaxTensorRank - 2;

/// The ISA names no bits for its "OOB-NaN". Repeated, these are a NaN in every format.
inline constexpr uint16_t kOutOfBoundsNan = 0x7FF7;

// These too are numbered as tensormap.replace does.
enum class TensorSwizzle : uint8_t { None, Bytes32, Bytes64, Bytes128 };
enum class SwizzleAtom : uint8_t { Bytes16, Bytes32, Bytes32Flipped, Bytes64 };

/// The bytes within which it moves things about.
constexpr uint32_t spanOf(TensorSwizzle swizzle) {
  return kBulkAlignment << static_cast<uint32_t>(swizzle);
}

/// What a CUtensorMap holds. A kernel may build one from zeros, with tensormap.replace.
struct TensorMap {
  uint64_t address = 0;
  uint64_t unused = 0;  // CUTLASS clears a bit here, to work round a fault of NVIDIA's driver
  std::array<uint64_t, kMaxTensorRank - 1> strides{};  // in bytes, from axis 1 on
  std::array<uint32_t, kMaxTensorRank> lastIndices{};  // as a size can be 2^32
  /// In im2col mode, the channels of a pixel and then the count of pixels.
  std::array<uint16_t, kMaxTensorRank> box{};
  std::array<int16_t, kMaxImageRank> lowerCorner{};
  std::array<int16_t, kMaxImageRank> upperCorner{};
  std::array<uint8_t, kMaxTensorRank> steps{};
  uint8_t lastAxis = 0;
  BulkElement element = BulkElement::U8;
  uint8_t interleave = 0;  // none, 16 or 32 bytes
  TensorSwizzle swizzle = TensorSwizzle::None;
  SwizzleAtom atom = SwizzleAtom::Bytes16;
  uint8_t fillsWithNan = 0;
  uint8_t isIm2col = 0;
  std::array<uint8_t, 26> rest{};
};
static_assert(sizeof(TensorMap) == 128);

constexpr bool isWellFormed(const TensorMap& map) {
  if (map.lastAxis >= kMaxTensorRank || map.element > BulkElement::Tf32Ftz ||
      map.swizzle > TensorSwizzle::Bytes128 || map.atom > SwizzleAtom::Bytes64 || map.box[0] == 0) {
    return false;
  }
  for (uint32_t axis = 1; axis <= map.lastAxis; ++axis) {
    if (map.steps[axis] == 0 || (map.box[axis] == 0 && map.isIm2col == 0)) {
      return false;
    }
  }
  return true;
}

enum class TensorMode : uint8_t {
  Tile,
  FourRows,  // gather4 and scatter4: the coordinates are a column and four rows
  Im2col,
};

/// One cp.async.bulk.tensor. It travels in four of a service's arguments.
struct TensorAccess {
  std::array<int32_t, kMaxTensorRank> coordinates{};
  std::array<uint16_t, kMaxImageRank> offsets{};  // of im2col
  uint8_t rank = 0;
  TensorMode mode = TensorMode::Tile;
  uint8_t stores = 0;
  BulkReduction reduction = BulkReduction::None;
  uint16_t padding = 0;
};
static_assert(sizeof(TensorAccess) == 4 * sizeof(uint64_t));

}  // namespace anywarp
