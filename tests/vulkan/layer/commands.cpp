#include "commands.h"

#include <cstring>
#include <cwchar>
#include <list>

#include "memory.h"
#include "physical_device.h"
#include "settings.h"
#include "synchronization.h"

struct VkCommandPool_T {
  uint32_t family;
  std::list<VkCommandBuffer_T> buffers;
};

namespace pretend {
namespace {

using Kind = Command::Kind;

constexpr VkQueueFlags kComputing = VK_QUEUE_COMPUTE_BIT;
constexpr VkQueueFlags kCopying = kComputing | VK_QUEUE_TRANSFER_BIT;

void resetBuffer(VkCommandBuffer buffer, VkCommandBufferResetFlags /*flags*/) {
  const std::scoped_lock lock(buffer->device.mutex);
  require(buffer->uses == 0, "a command buffer is reset or freed while it is pending");
  buffer->commands = std::vector<Command>();  // with its capacity, which would look like a leak
  buffer->state = {};
  buffer->state.pushed.fill(std::byte{0xD5});
  buffer->wasMisused = buffer->isComplete = false;
}

void createPool(VkDevice /*device*/, const VkCommandPoolCreateInfo* info,
                const VkAllocationCallbacks* /*allocator*/, VkCommandPool* out) {
  require(info->queueFamilyIndex < queueFamilies().size(), "there is no such queue family");
  *out = new VkCommandPool_T{info->queueFamilyIndex};
}

void resetPool(VkDevice /*device*/, VkCommandPool pool, VkCommandPoolResetFlags /*flags*/) {
  for (VkCommandBuffer_T& buffer : pool->buffers) {
    resetBuffer(&buffer, 0);
  }
}

void destroyPool(VkDevice device, VkCommandPool pool, const VkAllocationCallbacks* /*allocator*/) {
  if (pool != nullptr) {
    resetPool(device, pool, 0);
    delete pool;
  }
}

void allocateBuffers(VkDevice device, const VkCommandBufferAllocateInfo* info,
                     VkCommandBuffer* out) {
  VkCommandPool pool = info->commandPool;
  for (VkCommandBuffer& buffer : std::span(out, info->commandBufferCount)) {
    buffer = &pool->buffers.emplace_back(dispatchKeyOf(device), deviceOf(device), pool->family);
  }
}

void freeBuffers(VkDevice /*device*/, VkCommandPool pool, uint32_t count,
                 const VkCommandBuffer* buffers) {
  for (VkCommandBuffer buffer : std::span(buffers, count)) {
    if (buffer != nullptr) {
      resetBuffer(buffer, 0);
      pool->buffers.remove_if([&](const VkCommandBuffer_T& each) { return &each == buffer; });
    }
  }
}

void beginBuffer(VkCommandBuffer buffer, const VkCommandBufferBeginInfo* /*info*/) {
  resetBuffer(buffer, 0);
}

void endBuffer(VkCommandBuffer buffer) {
  if (buffer->wasMisused) {
    throw Misuse{};
  }
  buffer->isComplete = true;
}

/// Commands return nothing, so a misuse fails vkEndCommandBuffer.
template <VkQueueFlags kAnyOf, auto kRecord>
constexpr auto kOn = [](VkCommandBuffer buffer, auto... arguments) {
  try {
    require((profile().families.at(buffer->family).flags & kAnyOf) != 0,
            "a command is recorded for a queue family that cannot take it");
    kRecord(*buffer, arguments...);
  } catch (const Misuse&) {
    buffer->wasMisused = true;
  }
};

void bindPipeline(VkCommandBuffer_T& buffer, VkPipelineBindPoint /*point*/, VkPipeline pipeline) {
  buffer.state.pipeline = pipeline;
}

void pushConstants(VkCommandBuffer_T& buffer, VkPipelineLayout /*layout*/,
                   VkShaderStageFlags /*stages*/, uint32_t offset, uint32_t bytes,
                   const void* values) {
  require(uint64_t{offset} + bytes <= profile().limits.pushBytes,
          "push constants are past maxPushConstantsSize");
  std::memcpy(&buffer.state.pushed.at(offset), values, bytes);
}

void dispatchFrom(VkCommandBuffer_T& buffer, uint32_t firstX, uint32_t firstY, uint32_t firstZ,
                  uint32_t x, uint32_t y, uint32_t z) {
  Dispatch dispatch = buffer.state;
  dispatch.first = {firstX, firstY, firstZ};
  dispatch.groups = {x, y, z};
  for (size_t axis = 0; axis < 3; ++axis) {
    require(
        uint64_t{dispatch.first[axis]} + dispatch.groups[axis] <= profile().limits.workgroups[axis],
        "a dispatch is past maxComputeWorkGroupCount");
  }
  require(dispatch.pipeline != nullptr, "a dispatch has no pipeline");
  buffer.commands.push_back({Kind::Dispatch, uint64_t{x} * y * z, {}, dispatch});
}

void dispatch(VkCommandBuffer_T& buffer, uint32_t x, uint32_t y, uint32_t z) {
  dispatchFrom(buffer, 0, 0, 0, x, y, z);
}

template <typename Region>
void copy(VkCommandBuffer_T& buffer, VkBuffer from, VkBuffer to, uint32_t count,
          const Region* regions) {
  std::vector<std::pair<std::span<std::byte>, std::byte*>> moves;
  uint64_t bytes = 0;
  for (const Region& region : std::span(regions, count)) {
    const std::span source = partOf(from, region.srcOffset, region.size);
    std::byte* target = partOf(to, region.dstOffset, region.size).data();
    require(target >= source.data() + region.size || source.data() >= target + region.size,
            "a copy overlaps itself");
    moves.emplace_back(source, target);
    bytes += region.size;
  }
  buffer.commands.push_back({Kind::Copy, bytes, [moves = std::move(moves)] {
                               for (const auto& [source, target] : moves) {
                                 std::memcpy(target, source.data(), source.size());
                               }
                             }});
}

void copy2(VkCommandBuffer_T& buffer, const VkCopyBufferInfo2* info) {
  copy(buffer, info->srcBuffer, info->dstBuffer, info->regionCount, info->pRegions);
}

std::span<std::byte> wordsOf(VkBuffer buffer, uint64_t offset, uint64_t bytes) {
  const std::span part = partOf(buffer, offset, bytes);
  require(offset % 4 == 0 && part.size() % 4 == 0, "a fill or an update is not whole words");
  return part;
}

void fill(VkCommandBuffer_T& buffer, VkBuffer to, VkDeviceSize offset, VkDeviceSize bytes,
          uint32_t word) {
  const std::span target = wordsOf(to, offset, bytes);
  static_assert(sizeof(wchar_t) == sizeof word);
  buffer.commands.push_back({Kind::Fill, target.size(), [=] {
                               std::wmemset(reinterpret_cast<wchar_t*>(target.data()),
                                            static_cast<wchar_t>(word), target.size() / 4);
                             }});
}

void update(VkCommandBuffer_T& buffer, VkBuffer to, VkDeviceSize offset, VkDeviceSize bytes,
            const void* data) {
  require(bytes <= 65536, "an update is past 64 KiB");
  const std::span target = wordsOf(to, offset, bytes);
  buffer.commands.push_back(
      {Kind::Copy, bytes, [target, kept = std::string(static_cast<const char*>(data), bytes)] {
         std::memcpy(target.data(), kept.data(), kept.size());
       }});
}

/// A queue runs one command at a time anyway.
constexpr auto kBarrier = [](VkCommandBuffer_T& /*buffer*/, auto... /*arguments*/) {};

void recordQueryChange(VkCommandBuffer_T& buffer, std::function<void()> change) {
  buffer.commands.push_back({Kind::Other, 0, [&device = buffer.device, change = std::move(change)] {
                               const std::scoped_lock lock(device.mutex);
                               change();
                               device.changed.notify_all();
                             }});
}

void resetQueries(VkCommandBuffer_T& buffer, VkQueryPool pool, uint32_t first, uint32_t count) {
  recordQueryChange(buffer,
                    [=] { std::fill_n(pool->timestamps.begin() + first, count, std::nullopt); });
}

void writeTimestamp(VkCommandBuffer_T& buffer, uint64_t /*stage*/, VkQueryPool pool,
                    uint32_t query) {
  const uint32_t bits = profile().families.at(buffer.family).timestampBits;
  recordQueryChange(buffer, [=] {
    const long double nanoseconds =
        std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
    const auto ticks = static_cast<uint64_t>(nanoseconds / profile().limits.tickNanoseconds);
    pool->timestamps.at(query) = ticks & (UINT64_MAX >> (64 - bits));
  });
}

}  // namespace

EntryPoints commandEntryPoints() {
  return {
      PRETEND_ENTRY(vkCreateCommandPool, createPool),
      PRETEND_ENTRY(vkResetCommandPool, resetPool),
      PRETEND_ENTRY(vkDestroyCommandPool, destroyPool),
      PRETEND_ENTRY(vkAllocateCommandBuffers, allocateBuffers),
      PRETEND_ENTRY(vkFreeCommandBuffers, freeBuffers),
      PRETEND_ENTRY(vkResetCommandBuffer, resetBuffer),
      PRETEND_ENTRY(vkBeginCommandBuffer, beginBuffer),
      PRETEND_ENTRY(vkEndCommandBuffer, endBuffer),
      PRETEND_ENTRY(vkCmdBindPipeline, kOn<kComputing, bindPipeline>),
      PRETEND_ENTRY(vkCmdPushConstants, kOn<kComputing, pushConstants>),
      PRETEND_ENTRY(vkCmdDispatch, kOn<kComputing, dispatch>),
      PRETEND_ENTRY(vkCmdDispatchBase, kOn<kComputing, dispatchFrom>),
      PRETEND_ENTRY(vkCmdCopyBuffer, kOn<kCopying, copy<VkBufferCopy>>),
      PRETEND_ENTRY(vkCmdCopyBuffer2, kOn<kCopying, copy2>),
      PRETEND_ENTRY(vkCmdFillBuffer, kOn<kCopying, fill>),
      PRETEND_ENTRY(vkCmdUpdateBuffer, kOn<kCopying, update>),
      PRETEND_ENTRY(vkCmdPipelineBarrier, kOn<kCopying, kBarrier>),
      PRETEND_ENTRY(vkCmdPipelineBarrier2, kOn<kCopying, kBarrier>),
      PRETEND_ENTRY(vkCmdResetQueryPool, kOn<kComputing, resetQueries>),
      PRETEND_ENTRY(vkCmdWriteTimestamp, kOn<kCopying, writeTimestamp>),
      PRETEND_ENTRY(vkCmdWriteTimestamp2, kOn<kCopying, writeTimestamp>),
  };
}

}  // namespace pretend
