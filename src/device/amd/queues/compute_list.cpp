#include "device/amd/queues/compute_list.h"

#include <algorithm>
#include <cstring>

#include "device/amd/code/kernel.h"
#include "device/amd/code/residency.h"
#include "device/amd/code/transfer_kernel.h"
#include "device/amd/faults.h"
#include "device/amd/queues/argument_arena.h"

namespace anywarp::amd {
namespace {

constexpr size_t kMostRegions = ArgumentArena::kBlockBytes / 2 / sizeof(TransferRegion);

/// Only a list's ends need the host and other cards to agree with it.
constexpr uint16_t headerOf(hsa_packet_type_t type) {
  return type << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |
         HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
         HSA_FENCE_SCOPE_AGENT << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

void widenFence(Packet& packet, hsa_packet_header_t fence) {
  uint16_t& header = packet.dispatch.header;
  header = (header & ~(3 << fence)) | HSA_FENCE_SCOPE_SYSTEM << fence;
}

Packet barrierPacket(hsa_signal_t dependency, hsa_signal_t completion) {
  return {.barrier = {.header = headerOf(HSA_PACKET_TYPE_BARRIER_AND),
                      .dep_signal = {dependency},
                      .completion_signal = completion}};
}

Packet dispatchPacket(uint64_t descriptor, std::array<uint32_t, 3> workgroup, Dim3 workgroups,
                      std::byte* arguments) {
  const auto [x, y, z] = workgroup;
  return {.dispatch = {.header = headerOf(HSA_PACKET_TYPE_KERNEL_DISPATCH),
                       .setup = 3 << HSA_KERNEL_DISPATCH_PACKET_SETUP_DIMENSIONS,
                       .workgroup_size_x = static_cast<uint16_t>(x),
                       .workgroup_size_y = static_cast<uint16_t>(y),
                       .workgroup_size_z = static_cast<uint16_t>(z),
                       .grid_size_x = workgroups.x * x,
                       .grid_size_y = workgroups.y * y,
                       .grid_size_z = workgroups.z * z,
                       .kernel_object = descriptor,
                       .kernarg_address = arguments}};
}

class ComputeList final : public gpu::CommandList, private QueuePool::Tenant {
 public:
  ComputeList(const Card& card, QueuePool& queues, const CodeObject& transferKernel)
      : agent_(card.agent), queues_(queues), transferKernel_(transferKernel), arena_(card) {}
  ComputeList(const ComputeList&) = delete;
  ComputeList& operator=(const ComputeList&) = delete;
  ~ComputeList() override { queues_.leave(*this); }

  void copy(const gpu::Buffer& from, const gpu::Buffer& to,
            std::span<const gpu::CopyRegion> regions) override {
    transferAll(regions, 0, [&](const gpu::CopyRegion& region) {
      return TransferRegion{to.address() + region.to, from.address() + region.from, region.bytes};
    });
  }

  void fill(const gpu::Buffer& buffer, std::span<const gpu::FillRegion> regions,
            uint32_t word) override {
    transferAll(regions, word, [&](const gpu::FillRegion& region) {
      return TransferRegion{buffer.address() + region.offset, 0, region.bytes};
    });
  }

  void dispatch(const gpu::Dispatch& given, const gpu::Bindings& bindings) override {
    const auto& launch = static_cast<const KernelDispatch&>(given);
    const Program& program = *launch.program;
    std::byte* const arguments = arena_.add(launch.arguments);
    auto& header = *reinterpret_cast<gpu::LaunchHeader*>(arguments);
    const Dim3 first = bindings.part.first;
    header.firstBlock = {first.x, first.y, first.z};
    header.report = bindings.report;
    header.kernel = bindings.number;
    if (program.spillsShared) {
      patches_.push_back({&header.spill, Workspace::Spill});
    }
    if (program.usesCounters) {
      const uint32_t ticket = first.x + launch.grid.x * (first.y + launch.grid.y * first.z);
      provide(header.counters, Workspace::Counters, gpu::Counters{.tickets = ticket});
    }
    if (launch.cooperative) {
      // Cooperative groups keep the workspace's size, and then their barrier.
      provide(header.gridBarrier, Workspace::GridBarrier, std::array<uint32_t, 2>{8, 0});
      isCooperative_ = true;
    }
    noteKernel(*launch.kernel);
    Packet& packet = packets_.emplace_back(
        dispatchPacket(launch.descriptor, program.workgroup, bindings.part.size, arguments));
    packet.dispatch.group_segment_size = launch.ldsBytes;
    packet.dispatch.private_segment_size = launch.privateBytes;
  }

  void timestamp(std::shared_ptr<uint64_t> nanoseconds) override {
    if (times_.size() == timers_.size()) {
      timers_.emplace_back(Signal::Kind::Quiet);
    }
    packets_.push_back(barrierPacket({}, timers_[times_.size()].handle()));
    times_.push_back(std::move(nanoseconds));
  }

  void setOwner(const void* owner) override { owner_ = owner; }

  void submit() override {
    throwIfFaulted();
    rearm(done_);
    progress_.set(0);
    if (packets_.empty() || packets_.back().dispatch.completion_signal.handle != 0) {
      packets_.push_back(barrierPacket({}, {}));
    }
    packets_.back().dispatch.completion_signal = done_->handle();
    widenFence(packets_.front(), HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE);
    widenFence(packets_.back(), HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE);
    queues_.enter(*this, owner_, [&](AqlQueue& queue) {
      for (const auto [place, workspace] : patches_) {
        *place = queue.addressOf(workspace);
      }
      awaited_ = isCooperative_ ? queues_.takeCooperativeTurn(done_) : nullptr;
      if (awaited_) {
        queue.write(std::array{barrierPacket(awaited_->handle(), {})});
      }
      queue.write(packets_);
    });
  }

  void wait() override {
    done_->wait();
    queues_.leave(*this);
    for (size_t i = 0; i < times_.size(); ++i) {
      *times_[i] = timers_[i].endTicks() * agent_.tickNanoseconds;
    }
  }

  void clear() override {
    queues_.leave(*this);
    // After a fault, another card may still be reading the arguments.
    if (!hasFaulted()) {
      arena_.clear();
    }
    packets_.clear();
    patches_.clear();
    kernels_.clear();
    times_.clear();
    isCooperative_ = false;
    awaited_ = nullptr;
  }

 private:
  /// An address that is known only once the list has a queue.
  struct Patch {
    Address* place;
    Workspace workspace;
  };

  bool hasEnded() const override { return done_->value() == 0; }

  const Kernel* runningKernel() const override {
    return kernels_.empty() ? nullptr : kernels_[-progress_.value()];
  }

  /// Has the card count each change of kernel, so that a fault can be given its name.
  void noteKernel(const Kernel& kernel) {
    if (kernels_.empty() || kernels_.back() != &kernel) {
      if (!kernels_.empty()) {
        packets_[lastKernelPacket_].dispatch.completion_signal = progress_.handle();
      }
      kernels_.push_back(&kernel);
    }
    lastKernelPacket_ = packets_.size();
  }

  /// Has `place` point to the queue's workspace, and copies a first value there.
  void provide(Address& place, Workspace workspace, const auto& value) {
    const auto from = reinterpret_cast<Address>(arena_.add(std::as_bytes(std::span(&value, 1))));
    TransferRegion* region = transfer(std::array{TransferRegion{0, from, sizeof value}}, 0);
    patches_.push_back({&region->to, workspace});
    patches_.push_back({&place, workspace});
  }

  void transferAll(auto regions, uint32_t word, auto convert) {
    std::vector<TransferRegion> converted;
    for (size_t done = 0; done < regions.size(); done += converted.size()) {
      converted.resize(std::min(regions.size() - done, kMostRegions));
      std::ranges::transform(regions.subspan(done, converted.size()), converted.begin(), convert);
      transfer(converted, word);
    }
  }

  /// Returns the copy of the regions that the kernel will read.
  TransferRegion* transfer(std::span<const TransferRegion> regions, uint32_t word) {
    constexpr uint32_t kBytesOfThread = 64;
    constexpr uint32_t kGroupsOfMultiprocessor = 16;
    const uint64_t threads =
        std::ranges::max(regions, {}, &TransferRegion::bytes).bytes / kBytesOfThread + 1;
    const uint32_t groupSize = threads <= 64 ? agent_.target->waveSize : 256;
    const uint32_t groups = std::min<uint64_t>(
        (threads - 1) / groupSize + 1,
        kGroupsOfMultiprocessor * multiprocessorsOf(agent_) / regions.size() + 1);
    std::byte* const table = arena_.add(std::as_bytes(regions));
    const TransferArguments arguments{reinterpret_cast<Address>(table), word, groupSize,
                                      groups * groupSize};
    packets_.push_back(dispatchPacket(transferKernel_.address(), {groupSize, 1, 1},
                                      {groups, static_cast<uint32_t>(regions.size())},
                                      arena_.add(std::as_bytes(std::span(&arguments, 1)),
                                                 transferKernel_.descriptor().argumentBytes)));
    return reinterpret_cast<TransferRegion*>(table);
  }

  const Agent& agent_;
  QueuePool& queues_;
  const CodeObject& transferKernel_;
  const void* owner_ = this;

  ArgumentArena arena_;
  std::vector<Packet> packets_;
  std::vector<Patch> patches_;
  std::shared_ptr<Signal> done_;

  std::vector<const Kernel*> kernels_;  // each differs from the one before
  size_t lastKernelPacket_ = 0;
  Signal progress_{Signal::Kind::Quiet};  // less than 0 by as many of those as have ended

  std::deque<Signal> timers_;
  std::vector<std::shared_ptr<uint64_t>> times_;

  bool isCooperative_ = false;
  std::shared_ptr<Signal> awaited_;
};

}  // namespace

std::unique_ptr<gpu::CommandList> createComputeList(const Card& card, QueuePool& queues,
                                                    const CodeObject& transferKernel) {
  return std::make_unique<ComputeList>(card, queues, transferKernel);
}

}  // namespace anywarp::amd
