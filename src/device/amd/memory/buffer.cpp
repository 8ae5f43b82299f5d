#include "device/amd/memory/buffer.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>

namespace anywarp::amd {
namespace {

/// ROCr rounds to it, and the page tables are the faster for it.
constexpr uint64_t kLargePageBytes = 2 * kMebibyte;

class PoolBuffer final : public Buffer {
 public:
  using Buffer::Buffer;
  PoolBuffer(const PoolBuffer&) = delete;
  PoolBuffer& operator=(const PoolBuffer&) = delete;
  ~PoolBuffer() override { rocr().hsa_amd_memory_pool_free(mapped()); }

  File exportFile() const override {
    int descriptor = -1;
    uint64_t offset = 0;
    check(rocr().hsa_amd_portable_export_dmabuf(mapped(), size(), &descriptor, &offset),
          "export device memory");
    File file(descriptor);
    require(offset == 0, "device memory has pages of its own");
    return file;
  }
};

class BorrowedBuffer final : public Buffer {
 public:
  BorrowedBuffer(const Card& card, Address address, uint64_t bytes)
      : Buffer(address, bytes, card.agent.host), placement_(card.peers.placement) {
    placement_.add(address, bytes, nullptr);
  }
  BorrowedBuffer(const BorrowedBuffer&) = delete;
  BorrowedBuffer& operator=(const BorrowedBuffer&) = delete;
  ~BorrowedBuffer() override {
    placement_.remove(address());
    rocr().hsa_amd_memory_unlock(mapped());
  }

 private:
  Placement& placement_;
};

class PoolChunk final : public gpu::Chunk {
 public:
  PoolChunk(const Card& card, Pool pool, uint64_t bytes)
      : onHost_(pool != Pool::Device),
        buffer_(allocate(card, pool, onHost_ ? bytes : roundUp(bytes, kLargePageBytes))),
        placement_(card.peers.placement) {
    // Where the host can reach a card's memory ROCr maps it, but the CPU's kernels need to fault.
    if (!onHost_ && mprotect(buffer_->mapped(), buffer_->size(), PROT_NONE) != 0) {
      fail(Status::OutOfMemory, "cannot keep the host from device memory: {}.",
           std::strerror(errno));
    }
    placement_.add(buffer_->address(), buffer_->size(), onHost_ ? nullptr : &card.agent);
  }
  PoolChunk(const PoolChunk&) = delete;
  PoolChunk& operator=(const PoolChunk&) = delete;
  ~PoolChunk() override { placement_.remove(buffer_->address()); }

  std::vector<gpu::Segment> segments() const override {
    return {{buffer_->address(), buffer_->size(), buffer_.get(), 0, onHost_}};
  }

 private:
  bool onHost_;
  std::unique_ptr<Buffer> buffer_;
  Placement& placement_;
};

}  // namespace

std::unique_ptr<Buffer> allocate(const Card& card, Pool pool, uint64_t bytes) {
  const Agent& agent = card.agent;
  const bool onDevice = pool == Pool::Device;
  const hsa_amd_memory_pool_t hostPool = pool == Pool::Host ? agent.hostPool : agent.argumentPool;
  // With any flag, it has pages of its own, which ROCr does not keep for its own later use.
  const uint32_t flags = onDevice ? HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG : 0;
  void* start = nullptr;
  const hsa_status_t status = rocr().hsa_amd_memory_pool_allocate(
      onDevice ? agent.devicePool : hostPool, bytes, flags, &start);
  const bool isTooLarge = status == HSA_STATUS_ERROR_INVALID_ALLOCATION;
  check(isTooLarge ? HSA_STATUS_ERROR_OUT_OF_RESOURCES : status, "allocate memory");
  auto buffer = std::make_unique<PoolBuffer>(reinterpret_cast<Address>(start), bytes,
                                             onDevice ? agent.handle : agent.host);
  const std::vector<hsa_agent_t>& users = card.peers.agents;
  if (!onDevice || users.size() > 1) {
    check(rocr().hsa_amd_agents_allow_access(users.size(), users.data(), nullptr, start),
          "map memory to the cards");
  }
  return buffer;
}

std::unique_ptr<gpu::Chunk> allocateChunk(const Card& card, Pool pool, uint64_t bytes) {
  return std::make_unique<PoolChunk>(card, pool, bytes);
}

std::unique_ptr<Buffer> borrow(const Card& card, Address address, uint64_t bytes) {
  void* const start = reinterpret_cast<void*>(address);
  std::vector<hsa_agent_t>& users = card.peers.agents;
  void* forCards = nullptr;
  if (rocr().hsa_amd_memory_lock_to_pool(start, bytes, users.data(), static_cast<int>(users.size()),
                                         card.agent.hostPool, 0, &forCards) != HSA_STATUS_SUCCESS) {
    return nullptr;
  }
  auto buffer = std::make_unique<BorrowedBuffer>(card, address, bytes);
  // A kernel that is built without CONFIG_HSA_AMD_SVM gives the cards another address.
  return forCards == start ? std::move(buffer) : nullptr;
}

}  // namespace anywarp::amd
