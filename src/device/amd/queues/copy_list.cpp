#include "device/amd/queues/copy_list.h"

#include <utility>
#include <vector>

#include "device/amd/faults.h"
#include "device/amd/memory/buffer.h"

namespace anywarp::amd {
namespace {

class CopyList final : public gpu::CommandList {
 public:
  explicit CopyList(LastCopies& lastCopies) : lastCopies_(lastCopies) {}

  void copy(const gpu::Buffer& from, const gpu::Buffer& to,
            std::span<const gpu::CopyRegion> regions) override {
    for (const gpu::CopyRegion& region : regions) {
      steps_.push_back(
          {static_cast<const Buffer*>(&from), static_cast<const Buffer*>(&to), region});
    }
  }

  void fill(const gpu::Buffer& /*buffer*/, std::span<const gpu::FillRegion> /*regions*/,
            uint32_t /*word*/) override {
    refuse();
  }
  void dispatch(const gpu::Dispatch& /*dispatch*/, const gpu::Bindings& /*bindings*/) override {
    refuse();
  }
  void timestamp(std::shared_ptr<uint64_t> /*nanoseconds*/) override { refuse(); }

  void setOwner(const void* owner) override { owner_ = owner; }

  /// The two directions have engines of their own, so each copy names the one before it.
  void submit() override {
    throwIfFaulted();
    signals_.resize(std::max(signals_.size(), steps_.size()));
    const std::scoped_lock lock(lastCopies_.mutex);
    std::shared_ptr<Signal>& last = lastCopies_.byOwner[owner_];
    awaited_ = last;
    for (size_t i = 0; i < steps_.size(); ++i) {
      const auto& [from, to, region] = steps_[i];
      rearm(signals_[i]);
      const hsa_signal_t dependency = last ? last->handle() : hsa_signal_t{};
      check(rocr().hsa_amd_memory_async_copy(
                to->mapped() + region.to, to->owner(), from->mapped() + region.from, from->owner(),
                region.bytes, last ? 1 : 0, last ? &dependency : nullptr, signals_[i]->handle()),
            "start a copy");
      last_ = last = signals_[i];
    }
  }

  void wait() override {
    if (last_) {
      last_->wait();
    }
  }

  void clear() override {
    const std::scoped_lock lock(lastCopies_.mutex);
    if (const auto own = lastCopies_.byOwner.find(owner_);
        own != lastCopies_.byOwner.end() && own->second == last_) {
      lastCopies_.byOwner.erase(own);
    }
    steps_.clear();
    awaited_ = last_ = nullptr;
  }

 private:
  struct Step {
    const Buffer* from;
    const Buffer* to;
    gpu::CopyRegion region;
  };

  [[noreturn]] static void refuse() { throw InternalError("a copy engine is given only copies"); }

  LastCopies& lastCopies_;
  const void* owner_ = this;
  std::vector<Step> steps_;
  std::vector<std::shared_ptr<Signal>> signals_;
  std::shared_ptr<Signal> awaited_;
  std::shared_ptr<Signal> last_;
};

}  // namespace

std::unique_ptr<gpu::CommandList> createCopyList(LastCopies& lastCopies) {
  return std::make_unique<CopyList>(lastCopies);
}

}  // namespace anywarp::amd
