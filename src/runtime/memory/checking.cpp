#include "runtime/memory/checking.h"

#include "check/memory_map.h"
#include "support/demangle.h"
#include "support/settings.h"

namespace anywarp {
namespace {

/// This runs after the program's exit handlers and destructors, which may free what is left.
[[gnu::destructor]] void reportLeaksAtExit() {
  if (platformInitialized() && settings().check) {
    check::memoryMap().reportLeaks();
  }
}

}  // namespace

void noteAllocated(const Allocation& allocation) {
  if (!settings().check) {
    return;
  }
  check::memoryMap().admit(allocation.base, allocation.bytes);
  if (allocation.origin == Origin::Allocated || allocation.origin == Origin::Pool) {
    check::memoryMap().handToProgram(allocation.base);
  }
}

void noteFreed(const Allocation& allocation) {
  if (settings().check) {
    check::memoryMap().takeFromProgram(allocation.base);
    check::memoryMap().dismiss(allocation.base);
  }
}

void noteAbandoned(std::span<const std::shared_ptr<const Allocation>> allocations) {
  if (!settings().check) {
    return;
  }
  std::vector<Address> addresses;
  for (const auto& allocation : allocations) {
    addresses.push_back(allocation->base);
  }
  check::memoryMap().reportLeaks(&addresses);
  for (const auto& allocation : allocations) {
    noteFreed(*allocation);
  }
}

void noteVariable(Address address, std::string_view name) {
  if (settings().check) {
    check::memoryMap().setName(address, "the variable " + demangled(name));
  }
}

void noteBadFree(Address address) {
  if (settings().check) {
    check::memoryMap().reportBadFree(address);
  }
}

}  // namespace anywarp
