// Tensor maps, with the rules that cuda.h gives for them.
#include <algorithm>
#include <array>
#include <cstring>

#include "api/objects.h"
#include "protocol/bulk_copy.h"

namespace anywarp {
namespace {

using namespace api;

// By CUtensorMapDataType.
constexpr std::array kTensorElements{BulkElement::U8,     BulkElement::U16,    BulkElement::U32,
                                     BulkElement::S32,    BulkElement::U64,    BulkElement::S64,
                                     BulkElement::F16,    BulkElement::F32,    BulkElement::F64,
                                     BulkElement::Bf16,   BulkElement::F32Ftz, BulkElement::Tf32,
                                     BulkElement::Tf32Ftz};

constexpr uint32_t kMaxBoxSize = 256;
constexpr uint32_t kMaxPixels = 1024;
constexpr uint32_t kMaxElementStride = 8;

/// The arguments that both modes have.
struct TensorDescription {
  CUtensorMapDataType type;
  uint32_t rank;
  const void* address;
  const cuuint64_t* sizes;
  const cuuint64_t* strides;
  const cuuint32_t* steps;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

void expectOfMap(bool holds, std::string_view rule) {
  if (!holds) {
    fail(Status::InvalidValue, "in a tensor map, {}.", rule);
  }
}

uint32_t alignmentOf(const TensorMap& map) {
  return map.interleave == CU_TENSOR_MAP_INTERLEAVE_32B ? 32 : kBulkAlignment;
}

void setTensorAddress(TensorMap& map, const void* address) {
  map.address = addressOf(address);
  expectOfMap(map.address % alignmentOf(map) == 0,
              "the address must be a multiple of 16, or of 32 if it is interleaved by 32 bytes");
}

void setTensorFormat(TensorMap& map, const TensorDescription& given) {
  expect(static_cast<unsigned>(given.type) <= CU_TENSOR_MAP_DATA_TYPE_16U6_ALIGN16B &&
         static_cast<unsigned>(given.interleave) <= CU_TENSOR_MAP_INTERLEAVE_32B &&
         static_cast<unsigned>(given.swizzle) <= CU_TENSOR_MAP_SWIZZLE_128B_ATOM_64B &&
         static_cast<unsigned>(given.promotion) <= CU_TENSOR_MAP_L2_PROMOTION_L2_256B &&
         static_cast<unsigned>(given.fill) <= CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA);
  if (given.type >= CU_TENSOR_MAP_DATA_TYPE_16U4_ALIGN8B) {
    fail(Status::NotSupported, "tensor maps of 4-bit and 6-bit elements are not supported.");
  }
  map.element = kTensorElements[given.type];
  map.interleave = given.interleave;
  const CUtensorMapSwizzle plain = std::min(given.swizzle, CU_TENSOR_MAP_SWIZZLE_128B);
  map.swizzle = static_cast<TensorSwizzle>(plain);
  map.atom = static_cast<SwizzleAtom>(given.swizzle - plain);
  map.fillsWithNan = given.fill;
  expectOfMap(map.fillsWithNan == 0 || isFloatingPoint(map.element),
              "only floating-point elements can be filled with NaN");
  expectOfMap(given.interleave != CU_TENSOR_MAP_INTERLEAVE_32B ||
                  given.swizzle == CU_TENSOR_MAP_SWIZZLE_32B,
              "interleaving by 32 bytes needs the swizzle of 32 bytes");
}

/// All but the box.
TensorMap describeTensor(const TensorDescription& given, bool isIm2col) {
  currentContext();
  TensorMap map{.isIm2col = isIm2col};
  setTensorFormat(map, given);
  setTensorAddress(map, given.address);
  expectOfMap(
      given.rank >= (isIm2col || map.interleave != 0 ? 3U : 1U) && given.rank <= kMaxTensorRank,
      "the rank must be from 1 to 5, and at least 3 for im2col or interleaving");
  map.lastAxis = given.rank - 1;
  const std::span sizes = listOf(given.sizes, given.rank);
  const std::span steps = listOf(given.steps, given.rank);
  for (uint32_t axis = 0; axis < given.rank; ++axis) {
    expectOfMap(sizes[axis] - 1 <= UINT32_MAX, "a size must be from 1 to 2^32");
    expectOfMap(steps[axis] - 1 < kMaxElementStride, "an element stride must be from 1 to 8");
    map.lastIndices[axis] = sizes[axis] - 1;
    map.steps[axis] = steps[axis];
  }
  for (uint32_t axis = 0; const uint64_t stride : listOf(given.strides, map.lastAxis)) {
    expectOfMap(stride % alignmentOf(map) == 0 && stride < uint64_t{1} << 40,
                "a stride must be below 2^40, and aligned as the address is");
    map.strides[axis++] = stride;
  }
  return map;
}

void expectMapPointer(const void* pointer) {
  expect(pointer != nullptr);
  expectOfMap(addressOf(pointer) % 64 == 0, "the map's own address must be a multiple of 64");
}

/// The header asks for less alignment than its type has, so the copy must assume none.
void storeTensorMap(void* output, const TensorMap& map) {
  expectMapPointer(output);
  expectOfMap(map.interleave != 0 || map.swizzle == TensorSwizzle::None ||
                  map.box[0] * bytesOf(map.element) <= spanOf(map.swizzle),
              "a box's row must be no longer than its swizzle");
  std::memcpy(output, &map, sizeof map);
}

}  // namespace

void driver::cuTensorMapEncodeTiled(CUtensorMap* output, CUtensorMapDataType type, cuuint32_t rank,
                                    void* address, const cuuint64_t* sizes,
                                    const cuuint64_t* strides, const cuuint32_t* box,
                                    const cuuint32_t* steps, CUtensorMapInterleave interleave,
                                    CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                    CUtensorMapFloatOOBfill fill) {
  TensorMap map = describeTensor(
      {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill}, false);
  for (uint32_t axis = 0; const uint32_t size : listOf(box, rank)) {
    expectOfMap(size - 1 < kMaxBoxSize, "a box's size must be from 1 to 256");
    map.box[axis++] = size;
  }
  expectOfMap(map.interleave != 0 || map.box[0] * bytesOf(map.element) % kBulkAlignment == 0,
              "a box's row must be a multiple of 16 bytes");
  storeTensorMap(output, map);
}

/// The corners come in the order of the sizes, W first, as CUTLASS passes them.
void driver::cuTensorMapEncodeIm2col(CUtensorMap* output, CUtensorMapDataType type, cuuint32_t rank,
                                     void* address, const cuuint64_t* sizes,
                                     const cuuint64_t* strides, const int* lowerCorner,
                                     const int* upperCorner, cuuint32_t channels, cuuint32_t pixels,
                                     const cuuint32_t* steps, CUtensorMapInterleave interleave,
                                     CUtensorMapSwizzle swizzle, CUtensorMapL2promotion promotion,
                                     CUtensorMapFloatOOBfill fill) {
  TensorMap map = describeTensor(
      {type, rank, address, sizes, strides, steps, interleave, swizzle, promotion, fill}, true);
  const uint32_t imageRank = rank - 2;
  const int limit = 1 << (16 / imageRank - 1);  // a corner's axes share 16 bits
  const std::span lower = listOf(lowerCorner, imageRank);
  const std::span upper = listOf(upperCorner, imageRank);
  for (uint32_t axis = 0; axis < imageRank; ++axis) {
    const auto [least, greatest] = std::minmax(lower[axis], upper[axis]);
    expectOfMap(least >= -limit && greatest < limit,
                formatted("a corner must be from {} to {} at this rank", -limit, limit - 1));
    expectOfMap(lower[axis] < static_cast<int64_t>(sizes[axis + 1]) + upper[axis],
                "the box between the corners must not be empty");
    map.lowerCorner[axis] = static_cast<int16_t>(lower[axis]);
    map.upperCorner[axis] = static_cast<int16_t>(upper[axis]);
  }
  expectOfMap(channels - 1 < kMaxBoxSize, "a pixel must have from 1 to 256 channels");
  expectOfMap(pixels - 1 < kMaxPixels, "a column must have from 1 to 1024 pixels");
  map.box = {static_cast<uint16_t>(channels), static_cast<uint16_t>(pixels)};
  storeTensorMap(output, map);
}

void driver::cuTensorMapReplaceAddress(CUtensorMap* output, void* address) {
  currentContext();
  expectMapPointer(output);
  TensorMap map;
  std::memcpy(&map, static_cast<const void*>(output), sizeof map);
  expectOfMap(isWellFormed(map), "the address can only be replaced once it is encoded");
  setTensorAddress(map, address);
  storeTensorMap(output, map);
}

}  // namespace anywarp
