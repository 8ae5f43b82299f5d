#include "device/gpu/migration/managed_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "device/gpu/stream/transfers.h"
#include "device/parameters.h"
#include "support/log.h"

namespace anywarp::gpu {
namespace {

bool protectPages(const Segment& segment, int protection) {
  return mprotect(reinterpret_cast<void*>(segment.start), segment.bytes, protection) == 0;
}

void copyBuffer(const Channel& channel, const Buffer& from, const Buffer& to) {
  DirectFeed feed(channel);
  recordCopy(feed, from, to);
  feed.drain();
}

}  // namespace

ManagedMemory::Prefetched* ManagedMemory::holding(Address address) const {
  const auto next = prefetched_.upper_bound(address);
  Prefetched* last = next != prefetched_.begin() ? &std::prev(next)->second : nullptr;
  return last != nullptr && address - last->home.start < last->home.bytes ? last : nullptr;
}

void ManagedMemory::prefetch(Chunk& chunk, bool forKernels) {
  const Segment home = chunk.segments().front();
  const std::scoped_lock lock(mutex_);
  prefetched_.try_emplace(home.start, Prefetched{&chunk, home}).first->second.wanted = forKernels;
  anyPrefetched_ = true;
}

void ManagedMemory::forget(Address address) {
  if (!anyPrefetched_) {
    return;
  }
  std::unique_lock lock(mutex_);
  Prefetched* memory = holding(address);
  if (memory == nullptr) {
    return;
  }
  memory->wanted = false;
  if (memory->away) {
    lock.unlock();
    bringHome();
    lock.lock();
  }
  prefetched_.erase(memory->home.start);
}

bool ManagedMemory::awaitsLaunchWith(std::span<const std::byte> parameters) const {
  if (!anyPrefetched_) {
    return false;
  }
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(addressesIn(parameters), [&](Address address) {
    const Prefetched* memory = holding(address);
    return memory != nullptr && memory->wanted && !memory->away;
  });
}

void ManagedMemory::sendFor(std::span<const std::byte> parameters) {
  const Gate::Closure closure = gate_.close();
  const std::scoped_lock lock(mutex_);
  for (const Address address : addressesIn(parameters)) {
    Prefetched* memory = holding(address);
    if (memory != nullptr && !memory->away && std::exchange(memory->wanted, false) &&
        memory->home.bytes <= channel_.hardware.freeBytes()) {
      send(*memory);
    }
  }
}

void ManagedMemory::send(Prefetched& memory) {
  const Segment& home = memory.home;
  ++awayCount_;
  try {
    std::unique_ptr<Buffer> buffer = channel_.hardware.allocateOnDevice(home.bytes);
    host::expectPageFaults(*this);
    if (!protectPages(home, PROT_NONE)) {
      fail(Status::OperatingSystem, "its pages cannot be protected.");
    }
    copyBuffer(channel_, *home.buffer, *buffer);
    memory.chunk->redirect(buffer.get());
    channel_.map.replace({home.start, home.bytes, buffer.get()});
    memory.away = std::move(buffer);
  } catch (const Error& error) {
    logLine(LogLevel::Info, "managed memory stays on the host: {}", error.what());
    protectPages(home, PROT_READ | PROT_WRITE);
    --awayCount_;
  }
}

void ManagedMemory::bringHome() {
  if (const Gate::Closure closure = gate_.close([this] { return anyAway(); })) {
    bringHome(closure);
  }
}

void ManagedMemory::bringHome(const Gate::Closure& /*closure*/) {
  {
    const std::scoped_lock lock(mutex_);
    for (auto& [start, memory] : prefetched_) {
      if (memory.away) {
        fetch(memory);
      }
    }
  }
  gate_.reconsider();
}

void ManagedMemory::fetch(Prefetched& memory) {
  try {
    copyBuffer(channel_, *memory.away, *memory.home.buffer);
  } catch (const Error& error) {
    channel_.hardware.abandon(error);
  }
  memory.chunk->redirect(nullptr);
  channel_.map.replace(memory.home);
  protectPages(memory.home, PROT_READ | PROT_WRITE);
  memory.away = nullptr;
  --awayCount_;
}

bool ManagedMemory::serve(uint64_t address) {
  {
    const std::scoped_lock lock(mutex_);
    if (holding(address) == nullptr) {
      return false;
    }
  }
  bringHome();
  return true;
}

}  // namespace anywarp::gpu
