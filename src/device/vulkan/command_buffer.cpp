#include "device/vulkan/command_buffer.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

namespace anywarp::vulkan {
namespace {

/// Shared memory is read a little out of bounds with no harm.
constexpr uint64_t kSpillMargin = 64 << 10;

/// No watchdog ends a submission that took less than this.
constexpr std::chrono::milliseconds kLeastWatchdog{20};

VkPipelineStageFlags stagesOf(gpu::Engine engine) {
  return VK_PIPELINE_STAGE_TRANSFER_BIT |
         (engine == gpu::Engine::Compute ? VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT : 0);
}

std::vector<uint32_t> pushConstantsOf(const ShaderDispatch& dispatch,
                                      const gpu::LaunchHeader& header) {
  std::vector<uint32_t> words;
  for (const uint32_t wanted : dispatch.shader->pushedWords) {
    const uint32_t offset = wanted & ~gpu::kBiasedWord;
    const auto* record = offset < sizeof header ? reinterpret_cast<const std::byte*>(&header)
                                                : dispatch.arguments.data();
    std::memcpy(&words.emplace_back(), record + offset, sizeof(uint32_t));
    words.back() += wanted != offset ? header.bias >> 32 : 0;
  }
  return words;
}

VkBuffer handleOf(const gpu::Buffer& buffer) { return static_cast<const Buffer&>(buffer).handle(); }

}  // namespace

CommandResources::CommandResources(const LogicalDevice& device)
    : clock(device.physical().queues.timestampBits, device.physical().limits.timestampPeriod),
      device_(device) {}

const Buffer& CommandResources::counters() { return allocated(counters_, sizeof(gpu::Counters)); }

const Buffer& CommandResources::spill() {
  return allocated(spill_, kSpillBytes + 2 * kSpillMargin);
}

const Buffer& CommandResources::allocated(std::optional<Buffer>& buffer, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  return buffer ? *buffer : buffer.emplace(device_, bytes, Placement::Device);
}

CommandBuffer::CommandBuffer(LogicalDevice& device, CommandResources& shared, gpu::Engine engine)
    : device_(device),
      shared_(shared),
      engine_(engine),
      receipt_(device, sizeof(uint32_t), Placement::Host),
      pool_(device.createCommandPool(engine)),
      commands_(device.allocateCommands(pool_)),
      timeline_(device.createTimeline()) {
  const Loader& vk = loader();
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
  orderMemory(stagesOf(engine_));
  return commands_;
}

void CommandBuffer::orderMemory(VkPipelineStageFlags later) const {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  loader().vkCmdPipelineBarrier(commands_, stagesOf(engine_), later, 0, 1, &barrier, 0, nullptr, 0,
                                nullptr);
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

void CommandBuffer::dispatch(const gpu::Dispatch& dispatch, const gpu::Bindings& bindings) {
  const Loader& vk = loader();
  const auto& own = static_cast<const ShaderDispatch&>(dispatch);
  const std::vector<uint32_t> pushed = pushConstantsOf(own, headerFor(own, bindings));
  vk.vkCmdBindPipeline(next(), VK_PIPELINE_BIND_POINT_COMPUTE, own.pipeline);
  if (!pushed.empty()) {
    vk.vkCmdPushConstants(commands_, device_.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                          pushed.size() * sizeof(uint32_t), pushed.data());
  }
  const Dim3 base = own.split ? Dim3{0, 0, 0} : bindings.part.first;
  const Dim3 size = bindings.part.size;
  vk.vkCmdDispatchBase(commands_, base.x, base.y, base.z, size.x, size.y, size.z);
}

gpu::LaunchHeader CommandBuffer::headerFor(const ShaderDispatch& dispatch,
                                           const gpu::Bindings& bindings) {
  const auto [x, y, z] = bindings.part.first;
  gpu::LaunchHeader header = dispatch.header;
  header.record = bindings.arguments - header.bias;
  header.report = bindings.report;
  header.kernel = bindings.number;
  header.firstBlock = {x, y, z};
  if (dispatch.uses(offsetof(gpu::LaunchHeader, counters))) {
    static_assert(offsetof(gpu::Counters, tickets) == 0);
    const Buffer& counters = shared_.counters();
    header.counters = counters.address();
    loader().vkCmdFillBuffer(next(), counters.handle(), 0, sizeof(uint32_t),
                             (z * dispatch.grid.y + y) * dispatch.grid.x + x);
    loader().vkCmdFillBuffer(commands_, counters.handle(), sizeof(uint32_t), VK_WHOLE_SIZE, 0);
  }
  if (header.spillBytes != 0) {
    header.spill = shared_.spill().address() + kSpillMargin;
  }
  return header;
}

void CommandBuffer::timestamp(std::shared_ptr<uint64_t> nanoseconds) {
  loader().vkCmdResetQueryPool(next(), queries_, timestamps_.size(), 1);
  loader().vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_,
                               timestamps_.size());
  timestamps_.push_back(std::move(nanoseconds));
}

void CommandBuffer::submit() {
  const auto number = static_cast<uint32_t>(timeline_.value + 1);
  const uint32_t other = ~number;
  std::memcpy(receipt_.mapped(), &other, sizeof other);
  loader().vkCmdFillBuffer(next(), receipt_.handle(), 0, sizeof number, number);
  orderMemory(VK_PIPELINE_STAGE_HOST_BIT);
  check(loader().vkEndCommandBuffer(commands_), "record commands");
  submittedAt_ = std::chrono::steady_clock::now();
  device_.submit(engine_, commands_, timeline_);
}

/// amdgpu signals a submission that it has killed. Either it drops the rest of it, which the
/// receipt shows, or it only ends its waves, and refuses the next.
void CommandBuffer::wait() {
  device_.wait(timeline_);
  uint32_t number = 0;
  std::memcpy(&number, receipt_.mapped(), sizeof number);
  if (number != static_cast<uint32_t>(timeline_.value)) {
    check(VK_ERROR_DEVICE_LOST, "run work");
  }
  if (std::chrono::steady_clock::now() - submittedAt_ >= kLeastWatchdog) {
    device_.checkHealth();
  }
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
  const auto now =
      std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  for (size_t index = 0; const std::shared_ptr<uint64_t>& nanoseconds : timestamps_) {
    *nanoseconds = shared_.clock.nanosecondsAt(ticks.at(index++), now);
  }
}

}  // namespace anywarp::vulkan
