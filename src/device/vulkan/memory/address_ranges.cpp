#include "device/vulkan/memory/address_ranges.h"

#include "device/vulkan/memory/sparse_run.h"

namespace anywarp::vulkan {
namespace {

/// The device's own page tables join the memory, at no cost to kernels.
class SparseRange : public gpu::AddressRange {
 public:
  // A granule to either side lets a pointer just outside have the range's translation.
  SparseRange(const MemorySystem& system, uint64_t bytes, uint64_t alignment)
      : runBytes_(bytes + alignment + 2 * kBindingBytes),
        run_(system.device, runBytes_),
        claim_(claimRun(system.addresses)),
        start_(roundUp(claim_->start() + kBindingBytes, alignment)) {}

  Address start() const override { return start_; }

  std::vector<gpu::Segment> bind(Address address, uint64_t bytes, const gpu::Buffer& memory,
                                 uint64_t offset) override {
    std::vector<gpu::Segment> segments =
        run_.bind(address - claim_->start(), bytes, &static_cast<const Buffer&>(memory), offset);
    for (gpu::Segment& segment : segments) {
      segment.start += claim_->start();
    }
    return segments;
  }

  void unbind(Address address, uint64_t bytes) override {
    if (!driverMayBeGone()) {
      run_.bind(address - claim_->start(), bytes, nullptr, 0);
    }
  }

 private:
  std::unique_ptr<AddressSpace::Claim> claimRun(AddressSpace& addresses) const {
    if (run_.address() % SparseRun::kBlockBytes == 0) {
      return addresses.claimFor(run_.address(), runBytes_);
    }
    std::unique_ptr<AddressSpace::Claim> claim = addresses.claimInWindow(runBytes_);
    addresses.translate(claim->start(), runBytes_, run_.address());
    return claim;
  }

  uint64_t runBytes_;
  SparseRun run_;
  std::unique_ptr<AddressSpace::Claim> claim_;
  Address start_;
};

/// The window's table joins the memory, and kernels look up each address.
class TableRange : public gpu::AddressRange {
 public:
  TableRange(AddressSpace& addresses, uint64_t bytes, uint64_t alignment)
      : addresses_(addresses), claim_(addresses.claimInWindow(bytes, alignment)) {}

  Address start() const override { return claim_->start(); }

  std::vector<gpu::Segment> bind(Address address, uint64_t bytes, const gpu::Buffer& memory,
                                 uint64_t offset) override {
    addresses_.translate(address, bytes, memory.address() + offset);
    return {{address, bytes, &memory, offset}};
  }

  void unbind(Address address, uint64_t bytes) override {
    if (!driverMayBeGone()) {
      addresses_.untranslate(address, bytes);
    }
  }

 private:
  AddressSpace& addresses_;
  std::unique_ptr<AddressSpace::Claim> claim_;
};

}  // namespace

std::unique_ptr<gpu::AddressRange> reserveRange(const MemorySystem& system, uint64_t bytes,
                                                uint64_t alignment) {
  constexpr uint64_t kAbsurdBytes = uint64_t{1} << 48;  // sums of less cannot wrap
  if (system.joinsBuffers && std::max(bytes, alignment) < kAbsurdBytes) {
    return std::make_unique<SparseRange>(system, bytes, alignment);
  }
  return std::make_unique<TableRange>(system.addresses, bytes, alignment);
}

}  // namespace anywarp::vulkan
