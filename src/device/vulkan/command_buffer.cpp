#include "device/vulkan/command_buffer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace anywarp::vulkan {
namespace {

/// Shared memory is read a little out of bounds with no harm.
constexpr uint64_t kSpillMargin = 64 << 10;

constexpr VkPipelineStageFlags kStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;

void orderMemory(VkCommandBuffer commands, VkPipelineStageFlags later) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  loader().vkCmdPipelineBarrier(commands, kStages, later, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

VkBuffer handleOf(const gpu::Buffer& buffer) { return static_cast<const Buffer&>(buffer).handle(); }

}  // namespace

CommandBuffer::CommandBuffer(LogicalDevice& device) : device_(device) {
  const Loader& vk = loader();
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = device.physical().queueFamily};
  check(vk.vkCreateCommandPool(device.handle(), &pool, nullptr, &pool_), "create a command pool");
  const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_,
                                           .commandBufferCount = 1};
  check(vk.vkAllocateCommandBuffers(device.handle(), &buffer, &commands_),
        "create a command buffer");
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
  check(vk.vkCreateSemaphore(device.handle(), &semaphore, nullptr, &timeline_),
        "create a semaphore");
  const VkQueryPoolCreateInfo queries{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = kMostTimestamps};
  check(vk.vkCreateQueryPool(device.handle(), &queries, nullptr, &queries_), "create a query pool");
}

VkCommandBuffer CommandBuffer::next() {
  if (!recording_) {
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                         VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(loader().vkResetCommandPool(device_.handle(), pool_, 0), "reset a command pool");
    check(loader().vkBeginCommandBuffer(commands_, &begin), "record commands");
    recording_ = true;
  }
  orderMemory(commands_, kStages);
  return commands_;
}

void CommandBuffer::copy(const gpu::Buffer& from, const gpu::Buffer& to,
                         std::span<const gpu::CopyRegion> regions) {
  std::vector<VkBufferCopy> copies(regions.size());
  std::ranges::transform(regions, copies.begin(), [](const gpu::CopyRegion& region) {
    return VkBufferCopy{region.from, region.to, region.bytes};
  });
  loader().vkCmdCopyBuffer(next(), handleOf(from), handleOf(to), copies.size(), copies.data());
}

void CommandBuffer::fill(const gpu::Buffer& buffer, std::span<const gpu::FillRegion> regions,
                         uint32_t word) {
  VkCommandBuffer commands = next();
  for (const auto [offset, bytes] : regions) {
    loader().vkCmdFillBuffer(commands, handleOf(buffer), offset, bytes, word);
  }
}

void CommandBuffer::dispatch(gpu::Dispatch& dispatch, const gpu::Bindings& bindings) {
  auto& own = static_cast<ShaderDispatch&>(dispatch);
  completeHeader(own, bindings);
  dispatchInParts(own);
}

const Buffer& CommandBuffer::scratch(std::unique_ptr<Buffer>& buffer, uint64_t bytes) {
  if (!buffer) {
    buffer = std::make_unique<Buffer>(device_, bytes, Placement::Device);
  }
  return *buffer;
}

void CommandBuffer::completeHeader(ShaderDispatch& dispatch, const gpu::Bindings& bindings) {
  gpu::LaunchHeader& header = dispatch.header;
  header.record = bindings.arguments;
  header.report = bindings.report;
  header.kernel = bindings.number;
  if (dispatch.uses(offsetof(gpu::LaunchHeader, counters))) {
    header.counters = scratch(counters_, sizeof(gpu::Counters)).address();
    loader().vkCmdFillBuffer(next(), counters_->handle(), 0, sizeof(gpu::Counters), 0);
  }
  if (header.spillBytes != 0) {
    header.spill = scratch(spill_, kSpillBytes + 2 * kSpillMargin).address() + kSpillMargin;
  }
}

void CommandBuffer::dispatchInParts(ShaderDispatch& dispatch) {
  const Loader& vk = loader();
  const auto [grid, part] = std::pair(dispatch.grid, dispatch.part);
  std::vector<uint32_t> pushed(dispatch.shader->pushedWords.size());
  auto& [x, y, z] = dispatch.header.firstBlock;
  for (z = 0; z < grid.z; z += part.z) {
    for (y = 0; y < grid.y; y += part.y) {
      for (x = 0; x < grid.x; x += part.x) {
        std::memcpy(dispatch.arguments.data(), &dispatch.header, sizeof dispatch.header);
        for (size_t index = 0; const uint32_t offset : dispatch.shader->pushedWords) {
          std::memcpy(&pushed[index++], &dispatch.arguments[offset], sizeof(uint32_t));
        }
        vk.vkCmdBindPipeline(next(), VK_PIPELINE_BIND_POINT_COMPUTE, dispatch.pipeline);
        if (!pushed.empty()) {
          vk.vkCmdPushConstants(commands_, device_.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                pushed.size() * sizeof(uint32_t), pushed.data());
        }
        vk.vkCmdDispatch(commands_, std::min(part.x, grid.x - x), std::min(part.y, grid.y - y),
                         std::min(part.z, grid.z - z));
      }
    }
  }
}

void CommandBuffer::timestamp(std::shared_ptr<uint64_t> nanoseconds) {
  loader().vkCmdResetQueryPool(next(), queries_, timestamps_.size(), 1);
  loader().vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_,
                               timestamps_.size());
  timestamps_.push_back(std::move(nanoseconds));
}

void CommandBuffer::run() {
  orderMemory(commands_, VK_PIPELINE_STAGE_HOST_BIT);
  check(loader().vkEndCommandBuffer(commands_), "record commands");
  device_.run(commands_, timeline_, ++submissions_);
  readTimestamps();
}

void CommandBuffer::clear() {
  recording_ = false;
  timestamps_.clear();
}

void CommandBuffer::readTimestamps() {
  if (timestamps_.empty()) {
    return;
  }
  std::array<uint64_t, kMostTimestamps> ticks{};
  check(loader().vkGetQueryPoolResults(device_.handle(), queries_, 0, timestamps_.size(),
                                       sizeof ticks, ticks.data(), sizeof(uint64_t),
                                       VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read the clock");
  const long double period = device_.physical().limits.timestampPeriod;
  for (size_t index = 0; const std::shared_ptr<uint64_t>& nanoseconds : timestamps_) {
    *nanoseconds = static_cast<uint64_t>(ticks.at(index++) * period);
  }
}

}  // namespace anywarp::vulkan
