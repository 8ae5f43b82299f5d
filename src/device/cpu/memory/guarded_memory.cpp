#include "device/cpu/memory/guarded_memory.h"

#include "check/memory_map.h"
#include "support/process_wide.h"
#include "support/settings.h"

namespace anywarp::cpu {
namespace {

struct BlockOwners {
  std::mutex mutex;
  std::unordered_map<Address, Arena*> arenas;
};

/// Returns whether there was a block to give back.
bool releaseOldest(std::optional<uint64_t> keptBytes) {
  const std::optional<Address> block = check::memoryMap().takeFreedBlock(keptBytes);
  auto& owners = processWide<BlockOwners>();
  const std::scoped_lock lock(owners.mutex);
  return block && owners.arenas.extract(*block).mapped()->free(*block);
}

}  // namespace

Address allocateGuarded(Arena& arena, uint64_t bytes, uint64_t alignment) {
  if (!settings().check || bytes > arena.capacity()) {
    return arena.allocate(bytes, alignment);
  }
  // Each thread of a kernel may call malloc, for a few bytes.
  const bool isKernelHeap = arena.granule() < 512;
  const uint64_t guard =
      std::max(alignment, isKernelHeap ? 256 : check::MemoryMap::guardBytesFor(bytes));
  // With a wrong stride, an index goes far past the guard, and must not land in a neighbour.
  Address block =
      isKernelHeap ? 0 : arena.allocate(bytes + 2 * guard, alignment, Arena::Spacing::Wide);
  while (block == 0) {
    block = arena.allocate(bytes + 2 * guard, alignment);
    if (block == 0 && !releaseOldest(std::nullopt)) {
      return 0;
    }
  }
  const Address address = check::memoryMap().allocate(block, bytes, guard);
  auto& owners = processWide<BlockOwners>();
  const std::scoped_lock lock(owners.mutex);
  owners.arenas[block] = &arena;
  return address;
}

bool freeGuarded(Arena& arena, Address address) {
  if (!settings().check) {
    return arena.free(address);
  }
  if (!arena.holds(address) || !check::memoryMap().free(address)) {
    return false;
  }
  while (releaseOldest(kQuarantineBytes)) {
  }
  return true;
}

}  // namespace anywarp::cpu
