#include "device/amd/memory/movable.h"

#include <sys/mman.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "device/amd/memory/buffer.h"
#include "device/amd/queues/signal.h"
#include "support/process_wide.h"

namespace anywarp::amd {
namespace {

class MovableChunk final : public gpu::Chunk {
 public:
  MovableChunk(const Card& card, void* pages, uint64_t bytes)
      : buffer_(reinterpret_cast<Address>(pages), bytes, card.agent.host),
        placement_(card.peers.placement) {
    placement_.add(buffer_.address(), bytes, nullptr, /*isMovable=*/true);
  }
  MovableChunk(const MovableChunk&) = delete;
  MovableChunk& operator=(const MovableChunk&) = delete;
  ~MovableChunk() override {
    placement_.remove(buffer_.address());
    munmap(buffer_.mapped(), buffer_.size());
  }

  std::vector<gpu::Segment> segments() const override {
    return {{buffer_.address(), buffer_.size(), &buffer_, 0, /*onHost=*/true}};
  }

 private:
  Buffer buffer_;
  Placement& placement_;
};

/// ROCr's thread still uses the signal after it has changed it, so that must last.
struct Mover {
  std::mutex mutex;
  Signal moved{Signal::Kind::Waited};
};

}  // namespace

bool canMoveMemory() { return systemInfo<bool>(HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED); }

std::unique_ptr<gpu::Chunk> allocateMovable(const Card& card, uint64_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) {
    fail(Status::OutOfMemory, "cannot allocate {} bytes of managed memory: {}.", bytes,
         std::strerror(errno));
  }
  auto chunk = std::make_unique<MovableChunk>(card, pages, bytes);
  // A page that a child shared would stop the cards' queues when it was next written.
  madvise(pages, bytes, MADV_DONTFORK);
  std::vector<hsa_amd_svm_attribute_pair_t> attributes{
      {HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG, HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED}};
  for (const hsa_agent_t agent : card.peers.agents) {
    attributes.push_back({HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE, agent.handle});
  }
  if (rocr().hsa_amd_svm_attributes_set(pages, bytes, attributes.data(), attributes.size()) !=
      HSA_STATUS_SUCCESS) {
    fail(Status::OutOfMemory, "ROCr cannot map {} bytes of managed memory to the cards.", bytes);
  }
  return chunk;
}

/// It waits, as the memory might be freed under a move that had not begun.
void moveMemory(const Card& card, Address address, uint64_t bytes, bool toCard) {
  if (bytes == 0 || !card.peers.placement.isMovable(address)) {
    return;
  }
  auto& [mutex, moved] = processWide<Mover>();
  const std::scoped_lock lock(mutex);
  moved.set(1);
  check(rocr().hsa_amd_svm_prefetch_async(reinterpret_cast<void*>(address), bytes,
                                          toCard ? card.agent.handle : card.agent.host, 0, nullptr,
                                          moved.handle()),
        "move managed memory");
  moved.wait();
}

}  // namespace anywarp::amd
