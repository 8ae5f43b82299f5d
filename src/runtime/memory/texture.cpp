#include "runtime/memory/texture.h"

#include <algorithm>

#include "runtime/context.h"
#include "runtime/memory/transfer.h"
#include "runtime/rejection.h"

namespace anywarp {

TextureDescriptor describeArrays(std::span<const std::shared_ptr<Array>> levels,
                                 const TextureWindow& window) {
  const ArrayShape& shape = levels.front()->shape();
  TextureDescriptor descriptor{
      .format = shape.format, .layered = shape.layered, .cubemap = shape.cubemap, .levelCount = 0};
  const size_t lastLevel = std::min<size_t>(window.lastLevel, levels.size() - 1);
  expect(window.firstLevel <= lastLevel);
  for (size_t index = window.firstLevel; index <= lastLevel; ++index) {
    const Pitched layout = levels[index]->layout();
    const Extent extent = levels[index]->extent();
    TextureLevel& level = descriptor.levels.at(descriptor.levelCount++);
    level = {layout.address,
             layout.rowPitch,
             layout.slicePitch,
             static_cast<uint32_t>(levels[index]->shape().width),
             static_cast<uint32_t>(extent.rows),
             static_cast<uint32_t>(extent.slices)};
    if (shape.layered) {
      const uint32_t faces = shape.cubemap ? kCubeFaces : 1;
      const uint32_t lastLayer = std::min(window.lastLayer, level.depth / faces - 1);
      expect(window.firstLayer <= lastLayer);
      level.address += window.firstLayer * faces * level.slicePitch;
      level.depth = (lastLayer - window.firstLayer + 1) * faces;
    }
  }
  return descriptor;
}

TextureDescriptor describeLinearMemory(Address address, TexelFormat format, uint64_t width,
                                       uint64_t height, uint64_t pitch) {
  expect(width <= INT32_MAX && height <= kMaxArrayHeight && address % format.bytes() == 0);
  const Extent extent{width * format.bytes(), std::max<uint64_t>(height, 1)};
  // Programs often give a size that is rounded up, so only the start must be device memory.
  expect(allocations().find(address) != nullptr && (height == 0 || extent.rowBytes <= pitch));
  TextureDescriptor descriptor{.format = format, .linearMemory = height == 0};
  descriptor.levels[0] = {address, pitch, pitch * extent.rows, static_cast<uint32_t>(width),
                          static_cast<uint32_t>(extent.rows)};
  return descriptor;
}

std::shared_ptr<DeviceBuffer> uploadDescriptor(Context& context,
                                               const TextureDescriptor& descriptor) {
  auto buffer =
      std::make_shared<DeviceBuffer>(context.device(), sizeof descriptor, MemoryKind::Device);
  context.runNow(stagedCopy(buffer->address(), &descriptor, sizeof descriptor));
  return buffer;
}

}  // namespace anywarp
