#include "device/amd/memory/address_range.h"

#include <map>

#include "device/amd/memory/buffer.h"

namespace anywarp::amd {
namespace {

class UnboundMemory final : public Buffer {
 public:
  UnboundMemory(const Agent& card, uint64_t bytes) : Buffer(0, bytes, card.handle), card(card) {
    check(rocr().hsa_amd_vmem_handle_create(card.devicePool, bytes, MEMORY_TYPE_PINNED, 0, &handle),
          "create device memory");
  }
  UnboundMemory(const UnboundMemory&) = delete;
  UnboundMemory& operator=(const UnboundMemory&) = delete;
  ~UnboundMemory() override { rocr().hsa_amd_vmem_handle_release(handle); }

  const Agent& card;
  hsa_amd_vmem_alloc_handle_t handle{};
};

class Binding final : public Buffer {
 public:
  Binding(Peers& peers, Address address, uint64_t bytes, const UnboundMemory& memory)
      : Buffer(address, bytes, memory.owner()), placement_(peers.placement) {
    check(rocr().hsa_amd_vmem_map(mapped(), bytes, 0, memory.handle, 0), "map device memory");
    placement_.add(address, bytes, &memory.card);
  }
  Binding(const Binding&) = delete;
  Binding& operator=(const Binding&) = delete;
  ~Binding() override {
    placement_.remove(address());
    rocr().hsa_amd_vmem_unmap(mapped(), size());
  }

 private:
  Placement& placement_;
};

class ReservedRange final : public gpu::AddressRange {
 public:
  ReservedRange(Peers& peers, uint64_t bytes, uint64_t alignment) : peers_(peers), bytes_(bytes) {
    check(rocr().hsa_amd_vmem_address_reserve_align(&start_, bytes, 0, alignment, 0),
          "reserve addresses");
  }
  ReservedRange(const ReservedRange&) = delete;
  ReservedRange& operator=(const ReservedRange&) = delete;
  ~ReservedRange() override {
    bindings_.clear();
    rocr().hsa_amd_vmem_address_free(start_, bytes_);
  }

  Address start() const override { return reinterpret_cast<Address>(start_); }

  std::vector<gpu::Segment> bind(Address address, uint64_t bytes, const gpu::Buffer& memory,
                                 uint64_t offset) override {
    if (offset != 0) {
      fail(Status::NotSupported, "ROCr maps memory only from its start, as NVIDIA's driver does.");
    }
    auto binding = std::make_unique<Binding>(peers_, address, bytes,
                                             static_cast<const UnboundMemory&>(memory));
    std::vector<hsa_amd_memory_access_desc_t> rights;
    rights.reserve(peers_.agents.size());
    for (const hsa_agent_t agent : peers_.agents) {
      rights.push_back({HSA_ACCESS_PERMISSION_RW, agent});
    }
    check(rocr().hsa_amd_vmem_set_access(binding->mapped(), bytes, rights.data(), rights.size()),
          "map memory to the cards");
    return {{address, bytes, (bindings_[address] = std::move(binding)).get()}};
  }

  void unbind(Address address, uint64_t bytes) override {
    bindings_.erase(bindings_.lower_bound(address), bindings_.lower_bound(address + bytes));
  }

 private:
  Peers& peers_;
  void* start_ = nullptr;
  uint64_t bytes_;
  std::map<Address, std::unique_ptr<Binding>> bindings_;
};

}  // namespace

bool hasVirtualMemory() { return systemInfo<bool>(HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED); }

std::unique_ptr<gpu::Buffer> allocateUnbound(const Card& card, uint64_t bytes) {
  return std::make_unique<UnboundMemory>(card.agent, bytes);
}

std::unique_ptr<gpu::AddressRange> reserveRange(Peers& peers, uint64_t bytes, uint64_t alignment) {
  return std::make_unique<ReservedRange>(peers, bytes, alignment);
}

}  // namespace anywarp::amd
