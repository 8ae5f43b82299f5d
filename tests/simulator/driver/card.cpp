#include "driver/card.h"

#include <cerrno>
#include <cstdlib>

#include "driver/failure.h"
#include "driver/kfd_interface.h"

namespace simulator {
namespace {

/// For page tables, and the firmware.
constexpr uint64_t kReservedBytes = 32 << 20;

Caching cachingOf(uint32_t flags) {
  if ((flags & KFD_IOC_ALLOC_MEM_FLAGS_UNCACHED) != 0) {
    return Caching::Uncached;
  }
  return (flags & (KFD_IOC_ALLOC_MEM_FLAGS_COHERENT | kExtendedCoherence)) != 0 ? Caching::Fine
                                                                                : Caching::Coarse;
}

const char* variableOr(const char* name, const char* otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : otherwise;
}

/// The first entry that ends after the address.
auto firstReaching(auto& entries, uint64_t address) {
  const auto next = entries.upper_bound(address);
  if (next == entries.begin()) {
    return next;
  }
  const Mapping& last = std::prev(next)->second.mapping;
  return address - last.start < last.bytes ? std::prev(next) : next;
}

}  // namespace

uint64_t Card::freeBytes() const {
  return (uint64_t{machine_.mebibytes} << 20) - kReservedBytes - usedBytes_;
}

Processor& Card::units() {
  std::call_once(starting_, [&] {
    units_ = Processor::create(
        {.target = model().target,
         .computeUnits = machine_.computeUnits,
         .seed = std::strtoull(variableOr(kSeedVariable, "0"), nullptr, 10) + number_,
         .countsFile = variableOr(kCountsVariable, "")},
        *this);
    started_ = true;
  });
  return *units_;
}

void Card::pause(const std::function<void()>& action) {
  if (started_) {
    units_->pause(action);
  } else {
    action();
  }
}

void Card::map(uint64_t address, uint64_t bytes, const std::shared_ptr<Allocation>& memory,
               uint64_t offset, bool writable, bool executable) {
  const Allocation::Traits& traits = memory->traits();
  const bool isOwn = memory->isOnDevice() && traits.gpu == id();
  refuseUnless(address != 0 && offset + bytes <= traits.bytes, EINVAL);
  refuseUnless(isOwn || !memory->isOnDevice() || machine_.hasPeers, EINVAL);
  replace(address, bytes,
          {{address, bytes, memory->data() + offset, cachingOf(traits.flags), !isOwn, writable,
            executable},
           memory});
}

void Card::mirror(uint64_t address, uint64_t bytes) {
  replace(
      address, bytes,
      {{address, bytes, reinterpret_cast<std::byte*>(address), Caching::Fine, true, true, false}});
}

bool Card::isTaken(uint64_t address, uint64_t bytes) const {
  return std::any_of(firstReaching(entries_, address), entries_.lower_bound(address + bytes),
                     [](const auto& entry) { return entry.second.memory != nullptr; });
}

/// glibc's own calls of munmap are not seen, so such pages may be left when their addresses recur.
bool Card::cutMirrored(uint64_t address, uint64_t bytes) {
  bool cut = false;
  const uint64_t end = address + bytes;
  for (auto at = firstReaching(entries_, address); at != entries_.end() && at->first < end;) {
    if (at->second.memory) {
      ++at;
      continue;
    }
    cut = true;
    const Mapping whole = at->second.mapping;
    at = entries_.erase(at);
    const auto keep = [&](uint64_t from, uint64_t to) {
      if (from < to) {
        Mapping& part = entries_[from].mapping = whole;
        part.start = from;
        part.bytes = to - from;
        part.data += from - whole.start;
      }
    };
    keep(whole.start, address);
    keep(end, whole.start + whole.bytes);
  }
  return cut;
}

void Card::dropMirrored(uint64_t address, uint64_t bytes) {
  std::unique_lock lock(mutex_);
  const bool cut = cutMirrored(address, bytes);
  lock.unlock();
  if (cut && started_) {
    units_->forgetPages(address, bytes);
  }
}

void Card::replace(uint64_t address, uint64_t bytes, Entry entry) {
  std::unique_lock lock(mutex_);
  refuseUnless(!isTaken(address, bytes), EADDRINUSE);
  const bool overlaps = cutMirrored(address, bytes);
  entries_[address] = std::move(entry);
  lock.unlock();
  if (overlaps && started_) {
    units_->forgetPages(address, bytes);
  }
}

void Card::unmap(uint64_t address) {
  std::unique_lock lock(mutex_);
  const auto entry = entries_.extract(address);
  lock.unlock();
  refuseUnless(!entry.empty(), EINVAL);
  if (started_) {
    units_->forgetPages(address, entry.mapped().mapping.bytes);
  }
}

std::optional<Mapping> Card::find(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto found = firstReaching(entries_, address);
  if (found == entries_.end() || found->first > address) {
    return std::nullopt;
  }
  return found->second.mapping;
}

}  // namespace simulator
