#include "device/cpu/services/kernel_heap.h"

#include <bit>
#include <map>
#include <mutex>

#include "check/memory_map.h"
#include "device/cpu/memory/guarded_memory.h"
#include "device/host/resources.h"
#include "support/process_wide.h"

namespace anywarp::cpu {
namespace {

Arena& ownArena() {
  static auto* const heap = new Arena(host::usableMemoryBytes() / 2, 16);
  return *heap;
}

/// What kernels hold of other devices' memory.
class Loans {
 public:
  Address take(Device& lender, uint64_t bytes, uint64_t alignment) {
    alignment = std::max<uint64_t>(alignment, 1);
    const uint64_t slack = alignment > alignmentFor(0) ? alignment : 0;
    try {
      const Address start =
          lender.allocate(std::max(bytes + slack, bytes), MemoryKind::Pinned);  // the sum may wrap
      const std::scoped_lock lock(mutex_);
      return starts_.emplace(roundUp(start, alignment), start).first->first;
    } catch (const Error&) {
      return 0;
    }
  }

  bool giveBack(Device& lender, Address address) {
    const std::scoped_lock lock(mutex_);
    const auto loan = starts_.extract(address);
    if (loan) {
      lender.free(loan.mapped());
    }
    return !loan.empty();
  }

 private:
  std::mutex mutex_;
  std::map<Address, Address> starts_;  // by the address that the kernel has
};

}  // namespace

Address KernelHeap::allocate(uint64_t bytes, uint64_t alignment) const {
  if (std::popcount(alignment) > 1) {
    return 0;
  }
  if (principal_ != nullptr) {
    return processWide<Loans>().take(*principal_, bytes, alignment);
  }
  const Address address = allocateGuarded(ownArena(), bytes, alignment);
  if (settings().check) {
    check::memoryMap().setName(address, "a kernel's allocation");
    check::memoryMap().handToProgram(address);
  }
  return address;
}

void KernelHeap::free(Address address) const {
  if (address != 0 && !(principal_ != nullptr ? processWide<Loans>().giveBack(*principal_, address)
                                              : freeGuarded(ownArena(), address))) {
    fail(Status::IllegalAddress,
         "it frees {:#x}, which is already free or did not come from malloc in a kernel", address);
  }
}

}  // namespace anywarp::cpu
