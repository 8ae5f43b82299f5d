#include "device/cpu/launch/launch_job.h"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "device/cpu/launch/block_memory.h"
#include "device/cpu/launch/fiber_warps.h"
#include "device/cpu/launch/kernel_object.h"
#include "device/cpu/launch/resident_cluster.h"
#include "device/cpu/services/services.h"
#include "device/cpu/transfer_job.h"
#include "device/host/resources.h"
#include "device/host/thread_pool.h"
#include "support/sizes.h"

namespace anywarp::cpu {
namespace {

constexpr size_t kParameterAlignment = 64;

/// A polling loop that ends sooner than this was not waiting for a block that has yet to start.
constexpr uint32_t kPatientRounds = 32;

/// After this long, a worker assumes that no other will come for the remaining blocks.
constexpr uint64_t kStallNanoseconds = 1'000'000;

constexpr uint64_t kUsualRoundNanoseconds = 10'000;
/// With `deterministic`, later work passes a kernel only once that has polled for so long.
constexpr uint64_t kRoundsBeforeOvertaking = 100'000;
/// More than any GPU holds at once, so no program can count on it.
constexpr uint32_t kMostResidentBlocks = 8192;

constexpr uint64_t kFewestBlocksApart = 64;

/// Between calls, a thread sees whether another has faulted.
constexpr uint32_t kMostBlocksInCall = 128;

constexpr Callbacks kCallbacks{
    .service = serveKernel,
    .trap = trapKernel,
    .bailOut = FiberWarps::bailOut,
    .awaitFibers = FiberWarps::awaitFibers,
    .barrier = FiberWarp::barrier,
    .warpOperation = FiberWarp::warpOperation,
    .activeMask = FiberWarp::activeMask,
    .yield = FiberWarp::yield,
    .exit = FiberWarp::exit,
    .bailoutState = FiberWarp::bailoutState,
    .resumePoint = FiberWarp::resumePoint,
};

/// Null while it is being compiled.
const CpuKernel* generalCodeOf(const Launch& launch) {
  return static_cast<const CpuKernel&>(*launch.kernel).arrived();
}

LaunchView viewOf(const Dim3& block, std::span<const std::byte> parameters) {
  return {{block.x, block.y, block.z}, parameters};
}

host::Job::Sharing sharingOf(const Launch& launch, const KernelDescriptor& kernel) {
  using Sharing = host::Job::Sharing;
  if ((kernel.ordered | kernel.polls) == 0) {
    return Sharing::AnyOrder;
  }
  if (settings().deterministic) {
    return Sharing::None;
  }
  // Neighbouring blocks would fight over the lines of their atomics. A small grid may be printing.
  return kernel.polls == 0 && launch.grid.count() >= kFewestBlocksApart ? Sharing::AnyOrder
                                                                        : Sharing::InOrder;
}

/// A kernel that steps through its own warps cannot wait for other blocks or reach their memory.
uint32_t blocksThatRunTogether(const Launch& launch, const KernelDescriptor& kernel) {
  return launch.cluster && kernel.form != KernelForm::Block ? launch.cluster->count() : 1;
}

bool seemsBrief(const Launch& launch, const CpuKernel& code) {
  const uint64_t each = code.blockNanoseconds.load(std::memory_order_relaxed);
  return code.descriptor.polls == 0 && each != 0 &&
         launch.grid.count() <= host::Job::kBriefNanoseconds / each;
}

/// A slow launch is forgotten little by little, so that slow and quick ones may take turns.
void noteTime(const Launch& launch, const CpuKernel& code, uint64_t nanoseconds) {
  const uint64_t earlier = code.blockNanoseconds.load(std::memory_order_relaxed);
  code.blockNanoseconds.store(
      std::max(nanoseconds / launch.grid.count() + 1, earlier - earlier / 4),
      std::memory_order_relaxed);
}

class InDraft {
 public:
  explicit InDraft(Draft& draft) : draft_(draft) { draft_.enter(); }
  InDraft(const InDraft&) = delete;
  InDraft& operator=(const InDraft&) = delete;
  ~InDraft() { draft_.leave(); }

 private:
  Draft& draft_;
};

/// Its items are what must run together: blocks, or clusters.
class LaunchJob : public host::Job {
 public:
  LaunchJob(Launch launch, const CpuKernel& code, CodeTrial* trial,
            std::shared_ptr<host::StickyFault> fault)
      : Job(launch.grid.count() / blocksThatRunTogether(launch, code.descriptor), std::move(fault),
            sharingOf(launch, code.descriptor), seemsBrief(launch, code)),
        launch_(std::move(launch)),
        kernel_(code),
        trial_(trial),
        specializer_(generalCodeOf(launch_)->specializer.get()),
        together_(blocksThatRunTogether(launch_, code.descriptor)),
        grid_(launch_) {
    alignParameters();
  }

  std::vector<std::unique_ptr<host::Job>> takeSuccessors() override {
    noteTime(launch_, kernel_, nanoseconds_);
    if (trial_ != nullptr) {
      trial_->note(!kernel_.assumed.isEmpty(), 1.0 * nanoseconds_ / launch_.grid.count());
    }
    if (specializer_ != nullptr) {
      specializer_->afterLaunch(viewOf(launch_.block, parameters_), nanoseconds_);
    }
    std::vector<std::unique_ptr<host::Job>> children;
    for (Command& command : grid_.runtime.takeWork()) {
      if (auto* launch = std::get_if<Launch>(&command)) {
        children.push_back(makeLaunchJob(std::move(*launch), stickyFault()));
      } else if (auto* copy = std::get_if<Copy>(&command)) {
        children.push_back(makeCopyJob(std::move(*copy), stickyFault()));
      } else {
        children.push_back(makeFillJob(std::get<Fill>(command), stickyFault()));
      }
      children.back()->countAsBusy(WorkKind::Computation);
    }
    return children;
  }

 private:
  struct Sweep {
    LaunchJob& job;
    const CpuKernel& code;
    RunningBlock block;
  };

  /// One worker's clusters. The first `count` are running; the rest wait to be used again.
  struct Residents {
    const CpuKernel& code;
    std::vector<std::unique_ptr<ResidentCluster>> clusters;
    uint32_t count = 0;
    Items claimed;
  };

  std::string subject() const override { return "kernel " + kernel_.name; }

  void alignParameters() {
    std::vector<std::byte>& bytes = launch_.parameters;
    const size_t size = bytes.size();
    if (size == 0) {
      return;
    }
    bytes.resize(size + 2 * kParameterAlignment);
    const auto address = reinterpret_cast<uint64_t>(bytes.data());
    std::byte* aligned = bytes.data() + (roundUp(address, kParameterAlignment) - address);
    std::memmove(aligned, bytes.data(), size);
    parameters_ = {aligned, size};
  }

  void run(host::Worker& worker) override {
    const host::Worker::Session session(worker);
    const uint64_t start = host::monotonicNanoseconds();
    if (kernel_.descriptor.flushes != 0) {
      host::flushSubnormals();
    }
    if (kernel_.draft && !kernel_.isReplaced) {
      const InDraft inDraft(*kernel_.draft);
      runWith(kernel_, worker);
    }
    if (!kernel_.draft || kernel_.isReplaced) {
      runWith(kernel_.best(), worker);
    }
    nanoseconds_ += host::monotonicNanoseconds() - start;
  }

  /// Until the grid is done, or there is better code.
  void runWith(const CpuKernel& code, host::Worker& worker) {
    if (code.descriptor.form == KernelForm::Block) {
      Sweep sweep{*this, code, firstBlock(code, worker)};
      if (code.descriptor.resume == nullptr) {
        worker.start(runWholeBlocks, &sweep);
      } else {
        FiberWarps(sweep.block, code).runWarpCode(runWholeBlocks, &sweep);
      }
    } else {
      interleaveClusters(code, worker);
    }
  }

  /// The `slot`th place for a block on a worker, if it has the memory.
  std::optional<RunningBlock> describeBlock(const CpuKernel& code, host::Worker& worker,
                                            uint32_t slot) {
    RunningBlock block{};
    block.size = {launch_.block.x, launch_.block.y, launch_.block.z};
    block.gridSize = {launch_.grid.x, launch_.grid.y, launch_.grid.z};
    block.threadCount = launch_.block.count();
    block.dynamicSharedBytes = launch_.dynamicSharedBytes;
    block.worker = settings().deterministic ? 0 : worker.multiprocessor();
    block.parameters = parameters_.data();
    block.variables = launch_.variables ? launch_.variables->data() : nullptr;
    block.sharedBytes = uint64_t{kernel_.staticSharedBytes} + launch_.dynamicSharedBytes;
    const Dim3 cluster = launch_.cluster.value_or(Dim3{});
    block.cluster = {cluster.x, cluster.y, cluster.z, launch_.cluster.has_value()};
    placeSharedMemory(block, worker, slot);
    const uint64_t warps = (block.threadCount + kWarpSize - 1) / kWarpSize;
    block.frames = framesOfBlock(worker, slot, warps * code.descriptor.frameBytes);
    block.localBegin = reinterpret_cast<uint64_t>(worker.localRange().data());
    block.localBytes = worker.localRange().size();
    block.callbacks = &kCallbacks;
    block.runner = &worker;
    block.grid = &grid_;
    return block.shared != nullptr && block.frames != nullptr ? std::optional(block) : std::nullopt;
  }

  void placeSharedMemory(RunningBlock& block, host::Worker& worker, uint32_t slot) const {
    const bool clusterAddresses = kernel_.descriptor.clusterAddresses != 0;
    const uint64_t least = leastSharedStride(block.sharedBytes);
    const uint64_t stride = clusterAddresses ? std::bit_ceil(least) : least;
    block.shared = sharedMemoryOfBlock(worker, slot, block.sharedBytes, stride);
    if (clusterAddresses && block.shared != nullptr) {
      const uint32_t start = slot % together_ * stride;
      block.property(ClusterProperty::RankShift) = std::countr_zero(stride);
      block.property(ClusterProperty::SharedStart) = start;
      block.shared -= start;
      block.sharedBytes += (together_ - 1) * stride;
    }
  }

  [[noreturn]] static void reportNoRoom() {
    fail(Status::OutOfResources, "there is no room for a block's local and shared memory");
  }

  /// Makes a place for one more cluster, if the worker has the memory.
  bool addCluster(Residents& residents, host::Worker& worker) {
    std::vector<RunningBlock> blocks;
    for (uint32_t rank = 0; rank < together_; ++rank) {
      const uint32_t slot = residents.clusters.size() * together_ + rank;
      const std::optional<RunningBlock> block = describeBlock(residents.code, worker, slot);
      if (!block || slot == kMostResidentBlocks) {
        return false;
      }
      blocks.push_back(*block);
    }
    residents.clusters.push_back(
        std::make_unique<ResidentCluster>(blocks, residents.code, *this, parameters_.size()));
    return true;
  }

  RunningBlock firstBlock(const CpuKernel& code, host::Worker& worker) {
    const std::optional<RunningBlock> block = describeBlock(code, worker, 0);
    if (!block) {
      reportNoRoom();
    }
    return *block;
  }

  ANYWARP_KERNEL_FRAME static void runWholeBlocks(void* argument) {
    auto& [job, code, block] = *static_cast<Sweep*>(argument);
    const auto entry = reinterpret_cast<BlockEntry>(code.descriptor.entry);
    const uint64_t most = code.descriptor.runsSeveral != 0 ? kMostBlocksInCall : 1;
    for (Items run; !code.isReplaced && (run = job.claimBlocks(code));) {
      block.index = coordinatesOf(run.begin, block.gridSize);
      for (uint64_t left = run.end - run.begin; left > 0 && !job.cancelled();) {
        const auto count = std::min<uint64_t>({left, most, block.gridSize[0] - block.index[0]});
        block.runEnd = block.index[0] + count;
        entry(&block);
        while (block.fiberWarps != 0) {
          FiberWarps::awaitFibers(&block);
        }
        left -= count;
        block.index[0] = block.runEnd;
        for (int axis = 0; axis < 2 && block.index[axis] == block.gridSize[axis]; ++axis) {
          block.index[axis] = 0;
          ++block.index[axis + 1];
        }
      }
    }
  }

  Items claimBlocks(const CpuKernel& code) {
    return code.descriptor.polls != 0 || code.draft ? claimOne() : claimRun();
  }

  /// Runs one cluster at a time for as long as they finish. When those that it has only poll, they
  /// may be waiting for one that has not started, so it takes another beside them.
  void interleaveClusters(const CpuKernel& code, host::Worker& worker) {
    const uint64_t fairShare = std::min<uint64_t>((itemCount() + width() - 1) / width(),
                                                  kPromptlyResidentBlocks / together_);
    Residents residents{code};
    if (!addCluster(residents, worker)) {
      reportNoRoom();
    }
    uint64_t idleRounds = 0;
    uint64_t stalledSince = 0;
    while (!cancelled() &&
           (residents.count > 0 || (!code.isReplaced && admit(residents, worker)))) {
      if (giveEachATurn(residents)) {
        idleRounds = stalledSince = 0;
      } else if (++idleRounds % kPatientRounds != 0 ||
                 (residents.count < fairShare && admit(residents, worker))) {
        continue;
      } else if (const uint64_t now = clockAfter(idleRounds); stalledSince == 0) {
        stalledSince = now;
      } else if (now - stalledSince > kStallNanoseconds) {
        relieveStall(residents, worker, idleRounds);
        stalledSince = 0;
      }
    }
  }

  /// What is to be repeatable cannot go by the time.
  static uint64_t clockAfter(uint64_t idleRounds) {
    return settings().deterministic ? idleRounds * kUsualRoundNanoseconds
                                    : host::monotonicNanoseconds();
  }

  /// Returns whether a cluster finished.
  static bool giveEachATurn(Residents& residents) {
    const uint32_t before = residents.count;
    for (uint32_t slot = 0; slot < residents.count;) {
      if (residents.clusters[slot]->advance()) {
        const auto finished = residents.clusters.begin() + slot;
        std::rotate(finished, finished + 1, residents.clusters.begin() + residents.count--);
      } else {
        ++slot;
      }
    }
    return residents.count < before;
  }

  void relieveStall(Residents& residents, host::Worker& worker, uint64_t idleRounds) {
    // Growing by a share of what it has reaches a grid of any size in a few steps.
    for (uint32_t more = residents.count / 8 + 1; more > 0; --more) {
      if (!admit(residents, worker)) {
        // Its blocks wait for another worker, another stream or the host.
        if (!settings().deterministic || idleRounds > kRoundsBeforeOvertaking) {
          host::ThreadPool::instance().excuse(worker);
        }
        sched_yield();
        return;
      }
    }
  }

  bool admit(Residents& residents, host::Worker& worker) {
    if (!residents.claimed && exhausted()) {
      return false;
    }
    if (residents.count == residents.clusters.size() && !addCluster(residents, worker)) {
      return false;
    }
    if (!residents.claimed) {
      residents.claimed = claimBlocks(residents.code);
    }
    if (!residents.claimed) {
      return false;
    }
    residents.clusters[residents.count++]->start(residents.claimed.begin++);
    return true;
  }

  Launch launch_;
  const CpuKernel& kernel_;
  CodeTrial* trial_;
  Specializer* specializer_;
  std::atomic<uint64_t> nanoseconds_ = 0;
  uint32_t together_;
  std::span<const std::byte> parameters_;
  GridState grid_;
};

/// Waits for a LateKernel, and then gives way to the launch itself.
class LateLaunchJob : public host::Job {
 public:
  LateLaunchJob(Launch launch, std::shared_ptr<host::StickyFault> fault)
      : Job(1, std::move(fault)), launch_(std::move(launch)) {}

  std::vector<std::unique_ptr<host::Job>> takeSuccessors() override {
    std::vector<std::unique_ptr<host::Job>> jobs;
    if (generalCodeOf(launch_) != nullptr) {
      jobs.push_back(makeLaunchJob(std::move(launch_), stickyFault()));
      jobs.back()->countAsBusy(WorkKind::Computation);
    }
    return jobs;
  }

 private:
  void run(host::Worker& worker) override {
    host::ThreadPool::instance().excuse(worker);
    static_cast<const LateKernel&>(*launch_.kernel).await();
  }

  std::string subject() const override { return "a launch"; }

  Launch launch_;
};

}  // namespace

std::unique_ptr<host::Job> makeLaunchJob(Launch launch, std::shared_ptr<host::StickyFault> fault) {
  if (generalCodeOf(launch) == nullptr) {
    return std::make_unique<LateLaunchJob>(std::move(launch), std::move(fault));
  }
  const CpuKernel& general = *generalCodeOf(launch);
  const CpuKernel* special = general.specializationFor(viewOf(launch.block, launch.parameters));
  const bool isTried = special != nullptr && settings().specializing != Specializing::Always;
  const bool isTaken = special != nullptr && (!isTried || special->trial.nextIsSpecialized());
  return std::make_unique<LaunchJob>(std::move(launch), isTaken ? *special : general,
                                     isTried ? &special->trial : nullptr, std::move(fault));
}

void announceLaunch(const Launch& launch) {
  if (const CpuKernel* general = generalCodeOf(launch);
      general != nullptr && general->specializer) {
    general->specializer->beforeLaunch(viewOf(launch.block, launch.parameters));
  }
}

}  // namespace anywarp::cpu
