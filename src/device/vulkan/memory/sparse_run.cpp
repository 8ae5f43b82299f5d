#include "device/vulkan/memory/sparse_run.h"

#include <algorithm>
#include <map>

#include "support/error.h"

namespace anywarp::vulkan {
namespace {

constexpr uint64_t kRunUnit = gpu::AddressRange::kBindingBytes;
/// Programs reserve several times their device's memory.
constexpr uint64_t kLeastSparseBytes = uint64_t{256} << 30;

uint64_t largestPieceOf(const PhysicalDevice& physical) {
  const uint64_t bytes = physical.largestSparseBuffer - 1;
  return bytes - bytes % kRunUnit;
}

/// The first buffers may fall into holes between others. They are held, so that the next cannot.
std::vector<std::unique_ptr<Buffer>> findRun(const LogicalDevice& device, uint64_t count,
                                             uint64_t pieceBytes) {
  constexpr uint64_t kSpareTries = 16;
  std::map<Address, std::unique_ptr<Buffer>> held;
  while (held.size() < 2 * count + kSpareTries) {
    auto fresh = std::make_unique<Buffer>(device, Buffer::Sparse{pieceBytes});
    Address first = fresh->address();
    Address end = first + pieceBytes;
    if (!held.emplace(first, std::move(fresh)).second) {
      break;  // a driver that gives no addresses to sparse buffers
    }
    while (held.contains(first - pieceBytes)) {
      first -= pieceBytes;
    }
    while (held.contains(end)) {
      end += pieceBytes;
    }
    if (end - first >= count * pieceBytes) {
      std::vector<std::unique_ptr<Buffer>> run;
      while (run.size() < count) {
        run.push_back(std::move(held[first + run.size() * pieceBytes]));
      }
      return run;
    }
  }
  return {};
}

}  // namespace

SparseRun::SparseRun(LogicalDevice& device, uint64_t bytes) : device_(device) {
  const PhysicalDevice& physical = device.physical();
  if (bytes <= physical.limits.sparseAddressSpaceSize / 4) {
    const uint64_t count = roundUp(bytes, largestPieceOf(physical)) / largestPieceOf(physical);
    buffers_ = findRun(device, count, roundUp(bytes, count * kRunUnit) / count);
  }
  if (buffers_.empty()) {
    fail(Status::OutOfMemory, "the Vulkan driver has no {} MiB of addresses in one piece.",
         bytes / kMebibyte);
  }
}

std::vector<gpu::Segment> SparseRun::bind(uint64_t place, uint64_t bytes, const Buffer* memory,
                                          uint64_t offset) {
  const uint64_t pieceBytes = buffers_.front()->size();
  std::vector<gpu::Segment> segments;
  for (uint64_t done = 0; done < bytes; done += segments.back().bytes) {
    const uint64_t within = (place + done) % pieceBytes;
    const uint64_t length = std::min(bytes - done, pieceBytes - within);
    const Buffer& piece = *buffers_.at((place + done) / pieceBytes);
    const VkSparseMemoryBind bind{within, length, memory != nullptr ? memory->memory() : nullptr,
                                  memory != nullptr ? offset + done : 0};
    device_.bindSparse(piece.handle(), bind);
    segments.push_back({place + done, length, &piece, within});
  }
  return segments;
}

bool canJoinBuffers(LogicalDevice& device) {
  const PhysicalDevice& physical = device.physical();
  if (!physical.hasSparseBuffers || !physical.queues.sparse ||
      physical.limits.sparseAddressSpaceSize < kLeastSparseBytes) {
    return false;
  }
  try {
    const uint64_t piece = largestPieceOf(physical);
    const std::vector run =
        findRun(device, piece >= kLeastSparseBytes ? 1 : 2, std::min(piece, 512 * kRunUnit));
    VkMemoryRequirements needs{};
    if (!run.empty()) {
      loader().vkGetBufferMemoryRequirements(device.handle(), run.front()->handle(), &needs);
    }
    return !run.empty() && needs.alignment <= SparseRun::kBlockBytes;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace anywarp::vulkan
