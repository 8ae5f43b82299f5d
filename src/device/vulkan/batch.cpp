#include "device/vulkan/batch.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "device/host/resources.h"
#include "device/vulkan/report.h"
#include "support/sizes.h"

namespace anywarp::vulkan {
namespace {

constexpr uint32_t kMostTimestamps = 64;
/// A long submission is taken for a hang, and its first results come late.
constexpr size_t kMostDispatches = 256;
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

}  // namespace

Batch::Batch(Gpu& gpu, Memory& memory) : gpu_(gpu), memory_(memory) {
  const Loader& vk = loader();
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = gpu.adapter().queueFamily};
  check(vk.vkCreateCommandPool(gpu.device(), &pool, nullptr, &pool_), "create a command pool");
  const VkCommandBufferAllocateInfo buffer{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = pool_,
                                           .commandBufferCount = 1};
  check(vk.vkAllocateCommandBuffers(gpu.device(), &buffer, &commands_), "create a command buffer");
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
  check(vk.vkCreateSemaphore(gpu.device(), &semaphore, nullptr, &timeline_), "create a semaphore");
  const VkQueryPoolCreateInfo queries{.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = kMostTimestamps};
  check(vk.vkCreateQueryPool(gpu.device(), &queries, nullptr, &queries_), "create a query pool");
}

VkCommandBuffer Batch::next() {
  if (!recording_) {
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                         VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(loader().vkResetCommandPool(gpu_.device(), pool_, 0), "reset a command pool");
    check(loader().vkBeginCommandBuffer(commands_, &begin), "record commands");
    recording_ = true;
  }
  orderMemory(commands_, kStages);
  return commands_;
}

Buffer& Batch::bufferFor(std::unique_ptr<Buffer>& buffer, uint64_t bytes, Placement placement) {
  if (!buffer) {
    buffer = std::make_unique<Buffer>(gpu_, bytes, placement);
  }
  return *buffer;
}

Batch::Staged Batch::stage(uint64_t bytes) {
  bytes = roundUp(bytes, 256);
  if (stagedBytes_ + bytes > kStagingBytes) {
    run();
  }
  const uint64_t offset = std::exchange(stagedBytes_, stagedBytes_ + bytes);
  return {bufferFor(staging_, kStagingBytes, Placement::Host).mapped() + offset, offset};
}

void Batch::provideHeader(Dispatch& dispatch) {
  LaunchHeader& header = dispatch.header;
  if (dispatch.uses(offsetof(LaunchHeader, record))) {
    const Staged staged = stage(dispatch.record.size());
    std::ranges::copy(dispatch.record, staged.data);
    header.record = staging_->address() + staged.offset;
  }
  if (dispatch.uses(offsetof(LaunchHeader, report))) {
    if (!report_) {
      std::memset(bufferFor(report_, sizeof(Report), Placement::Host).mapped(), 0,
                  offsetof(Report, messages));
    }
    header.report = report_->address();
  }
  if (dispatch.uses(offsetof(LaunchHeader, counters))) {
    header.counters = bufferFor(counters_, sizeof(Counters), Placement::Device).address();
    loader().vkCmdFillBuffer(next(), counters_->handle(), 0, sizeof(Counters), 0);
  }
  if (header.spillBytes != 0) {
    header.spill = bufferFor(spill_, kSpillBytes + 2 * kSpillMargin, Placement::Device).address() +
                   kSpillMargin;
  }
  header.kernel = dispatches_.size();
}

void Batch::add(Dispatch dispatch) {
  provideHeader(dispatch);
  const Loader& vk = loader();
  const auto [grid, part] = std::pair(dispatch.grid, dispatch.part);
  std::vector<uint32_t> pushed(dispatch.shader->pushedWords.size());
  auto& [x, y, z] = dispatch.header.firstBlock;
  for (z = 0; z < grid.z; z += part.z) {
    for (y = 0; y < grid.y; y += part.y) {
      for (x = 0; x < grid.x; x += part.x) {
        std::memcpy(dispatch.record.data(), &dispatch.header, sizeof dispatch.header);
        for (size_t index = 0; const uint32_t offset : dispatch.shader->pushedWords) {
          std::memcpy(&pushed[index++], &dispatch.record[offset], sizeof(uint32_t));
        }
        vk.vkCmdBindPipeline(next(), VK_PIPELINE_BIND_POINT_COMPUTE, dispatch.pipeline);
        if (!pushed.empty()) {
          vk.vkCmdPushConstants(commands_, gpu_.layout(), VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                pushed.size() * sizeof(uint32_t), pushed.data());
        }
        vk.vkCmdDispatch(commands_, std::min(part.x, grid.x - x), std::min(part.y, grid.y - y),
                         std::min(part.z, grid.z - z));
      }
    }
  }
  // The texts that it prints are read afterwards, before anything else can change them.
  if (dispatches_.emplace_back(std::move(dispatch)).prints ||
      dispatches_.size() == kMostDispatches) {
    run();
  }
}

void Batch::add(const Timestamp& timestamp) {
  if (!gpu_.adapter().hasTimestamps) {
    run();
    *timestamp.nanoseconds = host::monotonicNanoseconds();
    return;
  }
  loader().vkCmdResetQueryPool(next(), queries_, timestamps_.size(), 1);
  loader().vkCmdWriteTimestamp(commands_, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_,
                               timestamps_.size());
  timestamps_.push_back(timestamp.nanoseconds);
  if (timestamps_.size() == kMostTimestamps) {
    run();
  }
}

void Batch::run() {
  if (recording_) {
    orderMemory(commands_, VK_PIPELINE_STAGE_HOST_BIT);
    check(loader().vkEndCommandBuffer(commands_), "record commands");
    gpu_.run(commands_, timeline_, ++submissions_);
  }
  for (const auto [destination, source, bytes] : readbacks_) {
    std::memcpy(destination, source, bytes);
  }
  readTimestamps();
  const std::vector<Dispatch> finished = std::move(dispatches_);
  clear();
  if (report_ && !finished.empty()) {
    readReport(finished);
  }
}

void Batch::clear() {
  recording_ = false;
  stagedBytes_ = 0;
  dispatches_.clear();
  readbacks_.clear();
  timestamps_.clear();
}

void Batch::readTimestamps() {
  if (timestamps_.empty()) {
    return;
  }
  std::array<uint64_t, kMostTimestamps> ticks{};
  check(loader().vkGetQueryPoolResults(gpu_.device(), queries_, 0, timestamps_.size(), sizeof ticks,
                                       ticks.data(), sizeof(uint64_t),
                                       VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
        "read the clock");
  const long double period = gpu_.adapter().limits.timestampPeriod;
  for (size_t index = 0; const std::shared_ptr<uint64_t>& nanoseconds : timestamps_) {
    *nanoseconds = static_cast<uint64_t>(ticks.at(index++) * period);
  }
}

void Batch::readReport(std::span<const Dispatch> dispatches) {
  const Findings findings(*reinterpret_cast<Report*>(report_->mapped()));
  findings.print(dispatches, [this](Address address) { return readText(address); });
  if (const std::optional<Error> fault = findings.fault(dispatches)) {
    throw Error(*fault);
  }
}

std::string Batch::readText(Address address) {
  constexpr size_t kPiece = 1024;  // less than the margin after any allocation
  std::string text;
  while (memory_.locate(address + text.size() + kPiece).buffer != nullptr) {
    std::array<char, kPiece> piece{};
    add(Copy{{reinterpret_cast<Address>(piece.data())}, {address + text.size()}, {kPiece}});
    run();
    const size_t length = strnlen(piece.data(), kPiece);
    text.append(piece.data(), length);
    if (length < kPiece) {
      return text;
    }
  }
  return "(anywarp: on Vulkan, a text to print must be in global memory)";
}

}  // namespace anywarp::vulkan
