#include "runtime/memory/pool.h"

#include <algorithm>
#include <set>
#include <utility>

#include "runtime/context.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/graph_memory.h"
#include "runtime/handles.h"
#include "runtime/memory/checking.h"
#include "runtime/stream.h"
#include "support/settings.h"

namespace anywarp {
namespace {

struct Pools {
  struct Choice {
    std::shared_ptr<MemoryPool> standard;
    std::shared_ptr<MemoryPool> current;
  };

  std::mutex mutex;
  std::map<std::pair<const VisibleDevice*, MemoryKind>, Choice> choices;
  /// Those that may be above their threshold. This keeps a destroyed pool until its blocks are
  /// idle.
  std::set<std::shared_ptr<MemoryPool>> untrimmed;
};

constinit std::atomic<bool> anyUntrimmed = false;
constinit std::atomic<uint64_t> lastPoolNumber = 0;

Pools& pools() { return processWide<Pools>(); }

/// Under the lock.
Pools::Choice& choiceFor(VisibleDevice& device, MemoryKind kind) {
  Pools::Choice& choice = pools().choices[{&device, kind}];
  if (!choice.standard) {
    choice.current = choice.standard = MemoryPool::create(device, {kind});
  }
  return choice;
}

void trimLater(std::shared_ptr<MemoryPool> pool) {
  const std::scoped_lock lock(pools().mutex);
  pools().untrimmed.insert(std::move(pool));
  anyUntrimmed = true;
}

}  // namespace

std::shared_ptr<MemoryPool> MemoryPool::create(VisibleDevice& device, Options options) {
  auto pool = std::make_shared<MemoryPool>(device, std::move(options));
  handles<MemoryPool>().add(pool);
  return pool;
}

MemoryPool::MemoryPool(VisibleDevice& device, Options options)
    : device_(device), number_(++lastPoolNumber), options_(std::move(options)) {
  access[device.ordinal()] = Access::ReadWrite;
}

std::shared_ptr<DeviceBuffer> MemoryPool::takeSpare(uint64_t bytes,
                                                    const std::shared_ptr<Queue>& queue) {
  const std::scoped_lock lock(mutex_);
  for (auto block = spare_.lower_bound(bytes); block != spare_.end() && block->first / 2 <= bytes;
       ++block) {
    const Marker& lastUse = block->second.lastUse;
    if (lastUse.queue == queue || lastUse.reached()) {
      return std::move(spare_.extract(block).mapped().buffer);
    }
  }
  return nullptr;
}

bool MemoryPool::hasOutgrownBusyBlock(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  return std::any_of(spare_.lower_bound(bytes / 2), spare_.lower_bound(bytes),
                     [](const auto& block) { return !block.second.lastUse.reached(); });
}

void MemoryPool::awaitAndReleaseSpare() {
  std::unique_lock lock(mutex_);
  const std::multimap<uint64_t, Block> spare = std::exchange(spare_, {});
  lock.unlock();
  for (const auto& [size, block] : spare) {
    block.lastUse.wait();
    reserved.subtract(size);
  }
}

std::shared_ptr<DeviceBuffer> MemoryPool::newBlock(uint64_t bytes) {
  const uint64_t limit = options_.maxBytes;
  expect(limit == 0 || bytes <= limit - std::min(limit, reserved.current()), Status::OutOfMemory);
  std::shared_ptr<DeviceBuffer> buffer = allocateBuffer(device_.device(), bytes, options_.kind);
  reserved.add(bytes);
  return buffer;
}

std::shared_ptr<DeviceBuffer> MemoryPool::grow(uint64_t bytes) {
  const uint64_t bound = 2 * std::max(occupied_.high(), occupied_.current() + bytes);
  trimTo(std::min<uint64_t>(releaseThreshold_, bound - std::min(bound, bytes)));
  // While the host runs ahead, the blocks that a growing buffer leaves behind cannot be given up.
  // With room to grow they form a geometric series.
  const uint64_t slack = options_.maxBytes == 0 && hasOutgrownBusyBlock(bytes) ? bytes / 2 : 0;
  try {
    return newBlock(bytes + slack);
  } catch (const Error& error) {
    if (error.status() != Status::OutOfMemory) {
      throw;
    }
  }
  awaitAndReleaseSpare();
  return newBlock(bytes);
}

Address MemoryPool::allocate(uint64_t bytes, const std::shared_ptr<Queue>& queue) {
  std::shared_ptr<DeviceBuffer> buffer = takeSpare(bytes, queue);
  if (!buffer) {
    buffer = grow(bytes);
  }
  used.add(bytes);
  occupied_.add(buffer->bytes());
  allocations().add({.base = buffer->address(),
                     .bytes = bytes,
                     .kind = options_.kind,
                     .origin = Origin::Pool,
                     .device = &device_,
                     .buffer = buffer,
                     .pool = shared_from_this()});
  return buffer->address();
}

void MemoryPool::recycle(std::shared_ptr<DeviceBuffer> buffer, uint64_t bytes,
                         std::span<const Marker> lastUses) {
  const uint64_t size = buffer->bytes();
  used.subtract(bytes);
  occupied_.subtract(size);
  // Under --check, a block that is used again would hide a use after free.
  if (settings().check || lastUses.size() > 1) {
    reserved.subtract(size);
    for (const Marker& lastUse : lastUses) {
      lastUse.keepAlive(buffer);
    }
    return;
  }
  {
    const std::scoped_lock lock(mutex_);
    spare_.emplace(size, Block{std::move(buffer), lastUses.empty() ? Marker() : lastUses.front()});
  }
  trimLater(shared_from_this());
}

void MemoryPool::trimTo(uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  for (auto block = spare_.begin(); block != spare_.end() && reserved.current() > bytes;) {
    if (block->second.lastUse.reached()) {
      reserved.subtract(block->first);
      block = spare_.erase(block);
    } else {
      ++block;
    }
  }
}

bool MemoryPool::hasSpareBlocks() {
  const std::scoped_lock lock(mutex_);
  return !spare_.empty();
}

void MemoryPool::setReleaseThreshold(uint64_t bytes) {
  releaseThreshold_ = bytes;
  trimLater(shared_from_this());
}

void MemoryPool::destroy() {
  {
    const std::scoped_lock lock(pools().mutex);
    Pools::Choice& choice = choiceFor(device_, options_.kind);
    expect(choice.standard.get() != this);
    if (choice.current.get() == this) {
      choice.current = choice.standard;
    }
  }
  setReleaseThreshold(0);
  handles<MemoryPool>().remove(this);
  trimPools();
}

std::shared_ptr<MemoryPool> defaultPool(VisibleDevice& device, MemoryKind kind) {
  const std::scoped_lock lock(pools().mutex);
  return choiceFor(device, kind).standard;
}

std::shared_ptr<MemoryPool> currentPool(VisibleDevice& device, MemoryKind kind) {
  const std::scoped_lock lock(pools().mutex);
  return choiceFor(device, kind).current;
}

void setCurrentPool(const std::shared_ptr<MemoryPool>& pool) {
  expect(!pool->options().importedFrom);
  const std::scoped_lock lock(pools().mutex);
  choiceFor(pool->device(), pool->options().kind).current = pool;
}

void trimPools() {
  if (!anyUntrimmed) {
    return;
  }
  const std::scoped_lock lock(pools().mutex);
  std::erase_if(pools().untrimmed, [](const std::shared_ptr<MemoryPool>& pool) {
    const uint64_t threshold = pool->releaseThreshold();
    pool->trimTo(threshold);
    return !pool->hasSpareBlocks() || pool->reserved.current() <= threshold;
  });
  anyUntrimmed = !pools().untrimmed.empty();
}

std::shared_ptr<DeviceBuffer> allocateBuffer(Device& device, uint64_t bytes, MemoryKind kind) {
  try {
    return std::make_shared<DeviceBuffer>(device, bytes, kind);
  } catch (const Error& error) {
    if (error.status() != Status::OutOfMemory) {
      throw;
    }
  }
  for (const std::shared_ptr<MemoryPool>& pool : handles<MemoryPool>().all()) {
    pool->trimTo(0);
  }
  return std::make_shared<DeviceBuffer>(device, bytes, kind);
}

Address allocateInStream(Stream& stream, MemoryPool& pool, uint64_t bytes) {
  expect(!pool.options().importedFrom);
  if (bytes == 0) {
    return 0;
  }
  if (!isCaptured(stream)) {
    return pool.allocate(bytes, stream.prepare());
  }
  Address address = 0;
  captureOperation(stream, [&](Graph& graph, std::span<const Edge> dependencies) {
    AllocateOperation operation = planAllocation(graph, dependencies, pool.device(), bytes);
    address = operation.memory->address();
    return operation;
  });
  return address;
}

void freeInStream(Stream& stream, Address address) {
  if (address == 0) {
    return;
  }
  if (isCaptured(stream)) {
    captureOperation(stream, planFree(address));
    return;
  }
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  if (!allocation || allocation->base != address) {
    noteBadFree(address);
  }
  expect(allocation && allocation->base == address && isFreeable(*allocation));
  if (const std::shared_ptr<GraphMemory> memory = allocation->graphMemory.lock()) {
    expect(memory->markFreed());
    stream.mark().keepAlive(memory);
    return;
  }
  expect(allocations().remove(address) != nullptr);
  if (allocation->origin == Origin::Pool) {
    const Marker lastUse = stream.mark();
    allocation->pool->recycle(allocation->buffer, allocation->bytes, {&lastUse, 1});
  } else {
    stream.mark().keepAlive(allocation);
  }
}

}  // namespace anywarp
