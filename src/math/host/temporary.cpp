#include "math/host/temporary.h"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <vector>

#include "support/process_wide.h"

namespace anywarp::math {
namespace {

constexpr size_t kLeastKeptBlock = 64 << 10;
constexpr size_t kMostKeptBytes = 128 << 20;

struct KeptBlocks {
  struct Block {
    std::byte* memory;
    size_t bytes;
  };

  std::mutex mutex;
  std::vector<Block> blocks;  // the oldest first
  size_t bytes = 0;
};

}  // namespace

Temporary allocateTemporary(size_t bytes) {
  constexpr size_t kAlignment = 64;
  bytes = (bytes / kAlignment + 1) * kAlignment;
  if (bytes >= kLeastKeptBlock) {
    auto& kept = processWide<KeptBlocks>();
    const std::scoped_lock lock(kept.mutex);
    for (size_t index = kept.blocks.size(); index-- > 0;) {
      if (const auto block = kept.blocks[index]; block.bytes >= bytes && block.bytes <= 2 * bytes) {
        kept.blocks.erase(kept.blocks.begin() + index);
        kept.bytes -= block.bytes;
        return {block.memory, {block.bytes}};
      }
    }
  }
  Temporary memory(static_cast<std::byte*>(std::aligned_alloc(kAlignment, bytes)), {bytes});
  if (!memory) {
    throw std::bad_alloc();
  }
  return memory;
}

void TemporaryReturner::operator()(std::byte* memory) const {
  if (bytes < kLeastKeptBlock || bytes > kMostKeptBytes) {
    std::free(memory);
    return;
  }
  auto& kept = processWide<KeptBlocks>();
  const std::scoped_lock lock(kept.mutex);
  kept.blocks.push_back({memory, bytes});
  for (kept.bytes += bytes; kept.bytes > kMostKeptBytes; kept.blocks.erase(kept.blocks.begin())) {
    kept.bytes -= kept.blocks.front().bytes;
    std::free(kept.blocks.front().memory);
  }
}

}  // namespace anywarp::math
