#include "runtime/memory/allocation.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "device/parameters.h"
#include "runtime/context.h"
#include "runtime/graph/graph_memory.h"
#include "runtime/memory/advice.h"
#include "runtime/memory/checking.h"
#include "runtime/memory/pool.h"
#include "runtime/rejection.h"
#include "runtime/skipped_launches.h"
#include "runtime/thread_state.h"
#include "support/process_wide.h"

namespace anywarp {
namespace {

constinit std::atomic<bool> anyRegistered = false;

bool canReach(Context& context, const Allocation& allocation) {
  return allocation.kind != MemoryKind::Device || allocation.origin != Origin::Allocated ||
         &context.visibleDevice() == allocation.device ||
         context.withPreferences(
             [](const auto& preferences) { return !preferences.peers.empty(); });
}

}  // namespace

void AllocationTable::add(Allocation allocation) {
  if (allocation.kind == MemoryKind::Managed) {
    allocation.advice = std::make_shared<Advice>();
  }
  const std::scoped_lock lock(mutex_);
  const auto next = byBase_.lower_bound(allocation.base);
  expect(next == byBase_.end() || !allocation.contains(next->first, 1), Status::AlreadyRegistered);
  expect(next == byBase_.begin() || !std::prev(next)->second->contains(allocation.base, 1),
         Status::AlreadyRegistered);
  anyRegistered = anyRegistered || allocation.origin == Origin::Registered;
  allocation.id = ++lastId_;
  noteAllocated(allocation);
  const Address base = allocation.base;
  byBase_.emplace_hint(next, base, std::make_shared<Allocation>(std::move(allocation)));
}

std::shared_ptr<const Allocation> AllocationTable::find(Address address) const {
  const std::shared_lock lock(mutex_);
  const auto after = byBase_.upper_bound(address);
  if (after == byBase_.begin() || !std::prev(after)->second->contains(address, 1)) {
    return nullptr;
  }
  return std::prev(after)->second;
}

std::shared_ptr<const Allocation> AllocationTable::remove(Address base) {
  const std::scoped_lock lock(mutex_);
  auto node = byBase_.extract(base);
  if (node) {
    noteFreed(*node.mapped());
  }
  return node ? std::move(node.mapped()) : nullptr;
}

void AllocationTable::removeOwnedBy(const Context& context) {
  std::vector<std::shared_ptr<const Allocation>> removed;  // they die outside the lock
  const std::scoped_lock lock(mutex_);
  std::erase_if(byBase_, [&](const auto& entry) {
    return entry.second->context == &context && removed.emplace_back(entry.second) != nullptr;
  });
  noteAbandoned(removed);
}

AllocationTable& allocations() { return processWide<AllocationTable>(); }

Address allocateMemory(Context& context, uint64_t bytes, MemoryKind kind, unsigned flags) {
  const auto buffer = allocateBuffer(context.device(), bytes, kind);
  allocations().add({.base = buffer->address(),
                     .bytes = bytes,
                     .kind = kind,
                     .device = &context.visibleDevice(),
                     .context = &context,
                     .flags = flags,
                     .buffer = buffer});
  return buffer->address();
}

bool pointsIntoRegisteredMemory(std::span<const std::byte> parameters) {
  return anyRegistered && std::ranges::any_of(addressesIn(parameters), [](Address address) {
           const std::shared_ptr<const Allocation> allocation = allocations().find(address);
           return allocation && allocation->origin == Origin::Registered && !allocation->mapping;
         });
}

bool isFreeable(const Allocation& allocation) {
  return allocation.pool || allocation.origin == Origin::Graph ||
         (allocation.origin == Origin::Allocated && allocation.kind != MemoryKind::Pinned);
}

void waitForUsers(const Allocation& allocation) {
  for (Context* context : activeContexts()) {
    if (canReach(*context, allocation)) {
      context->waitUntilIdle();
    }
  }
}

void throwIfUsersFailed(const Allocation& allocation) {
  const Context* current = thisThread().context();
  if (current != nullptr && current->active()) {
    current->throwIfFaulted();
  }
  for (Context* context : activeContexts()) {
    if (canReach(*context, allocation)) {
      throwIfSkipped(skippedIn(*context));
    }
  }
}

void freeMemory(const Allocation& allocation) {
  if (allocation.origin == Origin::Pool) {
    std::vector<Marker> users;
    for (Context* context : activeContexts()) {
      std::ranges::move(context->outstandingWork(Context::Streams::All), std::back_inserter(users));
    }
    expect(allocations().remove(allocation.base) != nullptr);
    allocation.pool->recycle(allocation.buffer, allocation.bytes, users);
    return;
  }
  waitForUsers(allocation);
  if (const std::shared_ptr<GraphMemory> memory = allocation.graphMemory.lock()) {
    expect(memory->markFreed());
  } else {
    expect(allocations().remove(allocation.base) != nullptr);
  }
  throwIfUsersFailed(allocation);
}

}  // namespace anywarp
