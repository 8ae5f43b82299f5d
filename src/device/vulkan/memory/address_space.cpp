#include "device/vulkan/memory/address_space.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "device/gpu/memory/allocator.h"

namespace anywarp::vulkan {
namespace {

constexpr uint64_t kWindowBytes = gpu::kWindowGranules * AddressSpace::kGranuleBytes;
static_assert(gpu::Allocator::kMarginBytes >= gpu::kTranslationMargin);
static_assert(gpu::AddressRange::kBindingBytes == AddressSpace::kGranuleBytes);

// Linux puts nothing below 42 TiB. A driver's other addresses lie to either side of its first.
constexpr Address kFirstAddress = Address{20} << 40;
constexpr Address kWindowHint = Address{40} << 40;
constexpr Address kLowestAddress = Address{1} << 40;
constexpr Address kAddressLimit = Address{1} << 47;

void* mapNothing(Address address, uint64_t bytes, int flags) {
  return mmap(reinterpret_cast<void*>(address), bytes, PROT_NONE,
              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
}

Address reserveWindow() {
  void* start = mapNothing(kWindowHint, kWindowBytes + AddressSpace::kGranuleBytes, 0);
  if (start == MAP_FAILED) {
    fail(Status::OutOfMemory, "cannot reserve {} GiB of addresses for a GPU. Raise ulimit -v.",
         kWindowBytes >> 30);
  }
  return roundUp(reinterpret_cast<Address>(start), AddressSpace::kGranuleBytes);
}

Address pageOf(Address address) { return address - address % getpagesize(); }

/// Linux takes a hint if the range is free.
bool reserveExactly(Address start, uint64_t bytes) {
  if (start < kLowestAddress || start > kAddressLimit - bytes) {
    return false;
  }
  bytes += start - pageOf(start);
  void* got = mapNothing(pageOf(start), bytes, 0);
  const bool exact = reinterpret_cast<Address>(got) == pageOf(start);
  if (!exact && got != MAP_FAILED) {
    munmap(got, bytes);
  }
  return exact;
}

}  // namespace

AddressSpace::AddressSpace(const LogicalDevice& device)
    : translations_(device, (gpu::kWindowGranules + 1) * sizeof(uint64_t), Placement::Both),
      bias_((translations_.address() - kFirstAddress) >> 32 << 32),
      window_(reserveWindow()) {
  untranslate(window_, kWindowBytes + kGranuleBytes);
  unclaimed_.add(window_, kWindowBytes);
}

std::unique_ptr<AddressSpace::Claim> AddressSpace::claimFor(Address onDevice, uint64_t bytes) {
  if (reserveExactly(onDevice - bias_, bytes)) {
    return std::make_unique<Claim>(*this, onDevice - bias_, bytes);
  }
  std::unique_ptr<Claim> claim = claimInWindow(bytes);
  translate(claim->start(), bytes, onDevice);
  return claim;
}

std::unique_ptr<AddressSpace::Claim> AddressSpace::claimInWindow(uint64_t bytes,
                                                                 uint64_t alignment) {
  const std::scoped_lock lock(mutex_);
  const Address start = std::max(bytes, alignment) <= kWindowBytes
                            ? unclaimed_.take(roundUp(bytes, kGranuleBytes), alignment)
                            : 0;
  if (start == 0) {
    fail(Status::OutOfMemory,
         "cannot reserve {} MiB of addresses: on Vulkan, pinned, managed and mapped memory share "
         "{} GiB of them.",
         bytes / kMebibyte, kWindowBytes >> 30);
  }
  return std::make_unique<Claim>(*this, start, roundUp(bytes, kGranuleBytes));
}

void AddressSpace::translate(Address start, uint64_t bytes, Address onDevice) {
  auto* table = reinterpret_cast<uint64_t*>(translations_.mapped());
  std::fill_n(table + (start - window_) / kGranuleBytes,
              roundUp(bytes, kGranuleBytes) / kGranuleBytes, onDevice - start);
}

void AddressSpace::release(Address start, uint64_t bytes) {
  if (driverMayBeGone()) {
    return;
  }
  if (start - window_ >= kWindowBytes) {
    munmap(reinterpret_cast<void*>(pageOf(start)), bytes + (start - pageOf(start)));
    return;
  }
  mapNothing(start, bytes, MAP_FIXED);
  untranslate(start, bytes);
  const std::scoped_lock lock(mutex_);
  unclaimed_.add(start, bytes);
}

bool AddressSpace::isNearWindow(uint64_t value) const {
  return value - (window_ - kWindowBytes) < 3 * kWindowBytes;
}

}  // namespace anywarp::vulkan
