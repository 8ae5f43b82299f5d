#include "runtime/memory/array.h"

#include <algorithm>
#include <bit>

#include "runtime/context.h"
#include "runtime/handles.h"

namespace anywarp {
namespace {

Extent checkedExtent(const ArrayShape& shape) {
  expect(shape.width > 0 && shape.width <= kMaxArrayWidth && shape.height <= kMaxArrayHeight &&
         shape.depth <= kMaxArrayDepth);
  expect(shape.layered ? shape.depth > 0 : shape.height > 0 || shape.depth == 0);
  if (shape.cubemap) {
    expect(shape.width == shape.height);
    expect(shape.layered ? shape.depth % kCubeFaces == 0 : shape.depth == kCubeFaces);
  }
  return {shape.width * shape.format.bytes(), std::max<uint64_t>(shape.height, 1),
          std::max<uint64_t>(shape.depth, 1)};
}

uint64_t halved(uint64_t size) { return size > 1 ? size / 2 : size; }

}  // namespace

Array::Array(Context& context, const ArrayShape& shape)
    : context_(context),
      shape_(shape),
      extent_(checkedExtent(shape)),
      buffer_(context.device(), extent_.rowBytes * extent_.rows * extent_.slices,
              MemoryKind::Device) {}

MipmappedArray::MipmappedArray(Context& context, const ArrayShape& shape, uint32_t levelCount) {
  const bool volume = !shape.layered && !shape.cubemap;
  const uint64_t largest = std::max({shape.width, shape.height, volume ? shape.depth : 1});
  levelCount = std::max(std::min<uint32_t>(levelCount, std::bit_width(largest)), 1U);
  for (ArrayShape level = shape; levels_.size() < levelCount;) {
    levels_.push_back(std::make_shared<Array>(context, level));
    level.width = halved(level.width);
    level.height = halved(level.height);
    level.depth = volume ? halved(level.depth) : level.depth;
  }
  for (const std::shared_ptr<Array>& level : levels_) {
    level->isLevel = true;
    handles<Array>().add(level);
  }
}

MipmappedArray::~MipmappedArray() {
  for (const std::shared_ptr<Array>& level : levels_) {
    handles<Array>().remove(level.get());
  }
}

}  // namespace anywarp
