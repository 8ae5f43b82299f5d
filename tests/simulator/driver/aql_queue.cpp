// A command processor's queue of AQL packets. What it shares with the runtime beyond HSA's
// specification is as ROCr's amd_aql_queue.cpp expects.
#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>

#include <algorithm>
#include <deque>
#include <vector>

#include "driver/failure.h"
#include "driver/packets.h"
#include "driver/queue.h"

namespace simulator {
namespace {

/// Values of amd_queue_t::queue_inactive_signal.
constexpr int64_t kNeedsScratch = 0x1;
constexpr int64_t kNeedsScratchForWavesOf32 = 0x401;
constexpr int64_t kReturnsScratch = 0x200;
constexpr int64_t kTrapped = 0x8000'0000;

/// ROCr keeps a word here after each signal, which is 0 once the signal is destroyed.
constexpr uint64_t kSignalCheckOffset = 80;

/// A packet that has been launched.
struct Flight {
  Packet packet{};
  uint64_t startTicks = 0;
  std::vector<std::byte> arguments;
  std::optional<Failure> failure;
  std::atomic<uint64_t> endTicks = 0;  // set last, by the compute units' thread
};

class AqlQueue final : public Queue {
 public:
  using Queue::Queue;

  bool isBusy() const override { return !flights_.empty(); }

  void stop() override {
    if (isBusy()) {
      card().units().cancel(address());
    }
    flights_.clear();
    halted_ = true;
  }

  bool step() override {
    // Writers may ring in any order, so a ring only says that the write index is worth reading.
    if (std::atomic_ref(setup_.doorbell).exchange(kSilent) != kSilent) {
      end_ = wordAt<uint64_t>(setup_.request.write_pointer_address, "a write index");
    }
    bool worked = false;
    while (!halted_ && (retire() || launch())) {
      worked = true;
    }
    return worked;
  }

 private:
  uint64_t address() const {
    return setup_.request.read_pointer_address - offsetof(amd_queue_t, read_dispatch_id);
  }
  amd_queue_t& state() const { return objectAt<amd_queue_t>(address(), "a queue"); }
  bool hasProperty(uint32_t bit) const {
    return (std::atomic_ref(state().queue_properties) & bit) != 0;
  }

  uint64_t slotOf(uint64_t index) const {
    return setup_.request.ring_base_address + index * sizeof(Packet) % setup_.request.ring_size;
  }

  amd_signal_t& signalOf(hsa_signal_t handle) const {
    auto& signal = objectAt<amd_signal_t>(handle.handle, "a signal");
    insist(signal.kind == AMD_SIGNAL_KIND_USER &&
               wordAt<uint64_t>(handle.handle + kSignalCheckOffset, "a signal") != 0,
           "a packet has the signal {:#x}, which does not exist or has been destroyed",
           handle.handle);
    return signal;
  }

  static std::atomic_ref<int64_t> valueOf(amd_signal_t& signal) {
    return std::atomic_ref(const_cast<int64_t&>(signal.value));
  }

  /// The signal may be destroyed as soon as it has changed.
  void change(amd_signal_t& signal, int64_t difference) const {
    const bool interrupts = signal.event_mailbox_ptr != 0;
    const uint32_t event = signal.event_id;
    valueOf(signal) += difference;
    if (interrupts) {
      setup_.events.interrupt(event);
    }
  }

  void callRuntime(int64_t code) {
    change(signalOf(state().queue_inactive_signal), code);
    awaitsRuntime_ = true;
  }

  bool isRuntimeDone() {
    awaitsRuntime_ = awaitsRuntime_ && valueOf(signalOf(state().queue_inactive_signal)) != 0;
    returnsScratch_ = returnsScratch_ && hasProperty(AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE);
    return !awaitsRuntime_ && !returnsScratch_;
  }

  bool launch() {
    if (next_ >= end_ || !isRuntimeDone()) {
      return false;
    }
    const uint16_t header = wordAt<uint16_t>(slotOf(next_), "a packet");
    if ((header & 0xff) == HSA_PACKET_TYPE_INVALID) {
      return false;
    }
    const auto flight = std::make_shared<Flight>();
    const Packet& packet = flight->packet = objectAt<Packet>(slotOf(next_), "a packet");
    checkHeader(packet);
    if (isBusy() && (packet.hasBarrier() || hasProperty(AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE))) {
      return false;
    }
    flight->startTicks = ticksNow();
    if (!(packet.type() == HSA_PACKET_TYPE_KERNEL_DISPATCH ? dispatch(flight) : perform(*flight))) {
      return false;
    }
    flights_.push_back(flight);
    ++next_;
    return true;
  }

  /// A packet that is no dispatch. It says whether that has ended.
  bool perform(Flight& flight) {
    const Packet& packet = flight.packet;
    if (packet.type() == HSA_PACKET_TYPE_VENDOR_SPECIFIC) {
      runPm4(packet.pm4);
    } else if (!areDependenciesMet(packet)) {
      return false;
    }
    if (packet.acquire() != FenceScope::None) {
      card().units().acquire(packet.acquire());
    }
    if (packet.release() != FenceScope::None) {
      card().units().release(packet.release());
    }
    flight.endTicks = ticksNow();
    return true;
  }

  bool areDependenciesMet(const Packet& packet) const {
    const auto& signals = packet.barrier.dep_signal;
    const auto isZero = [&](hsa_signal_t each) {
      return each.handle != 0 && valueOf(signalOf(each)) == 0;
    };
    if (packet.type() == HSA_PACKET_TYPE_BARRIER_OR) {
      return std::ranges::any_of(signals, isZero);
    }
    insist(packet.type() == HSA_PACKET_TYPE_BARRIER_AND, "a GPU has no packet of type {}",
           packet.header & 0xff);
    return std::ranges::all_of(signals,
                               [&](hsa_signal_t each) { return each.handle == 0 || isZero(each); });
  }

  /// ROCr sends only one command this way, which invalidates every cache.
  void runPm4(const Pm4Packet& packet) const {
    constexpr uint32_t kIndirectBuffer = 0x3f;
    constexpr uint32_t kAcquireMemory = 0x58;
    insist(packet.format == 1 && (packet.command >> 8 & 0xff) == kIndirectBuffer,
           "AMD's packet of format {} is not simulated", packet.format);
    const uint32_t command =
        wordAt<uint32_t>(packet.addressLow | uint64_t{packet.addressHigh} << 32, "a PM4 command");
    insist((command >> 8 & 0xff) == kAcquireMemory &&
               (command >> 16 & 0x3fff) + 2 == (packet.control & 0xf'ffff),
           "the PM4 command {:#x} is not simulated", command);
    card().units().forgetCode();
  }

  Scratch scratch() const {
    const amd_queue_t& queue = state();
    const uint32_t unitBytes = card().model().generation() >= 11 ? 256 : 1024;
    return {.address = queue.scratch_backing_memory_location,
            .bytesPerWave = (queue.compute_tmpring_size >> 12) * unitBytes,
            .waves = queue.compute_tmpring_size & 0xfff,
            .descriptor = std::to_array(queue.scratch_resource_descriptor)};
  }

  std::vector<std::byte> argumentsOf(const Packet& packet, size_t size) const {
    std::vector<std::byte> bytes(size);
    read(reinterpret_cast<uint64_t>(packet.dispatch.kernarg_address), bytes, "a kernel's argument");
    return bytes;
  }

  bool dispatch(const std::shared_ptr<Flight>& flight) {
    const hsa_kernel_dispatch_packet_t& packet = flight->packet.dispatch;
    const auto& descriptor = objectAt<DescriptorHead>(packet.kernel_object, "a kernel descriptor");
    checkDispatch(packet, descriptor);
    const bool isNarrow = descriptor.hasWavesOf32();
    if (uint64_t{packet.private_segment_size} * (isNarrow ? 32 : 64) > scratch().bytesPerWave) {
      if (!isBusy()) {
        callRuntime(isNarrow ? kNeedsScratchForWavesOf32 : kNeedsScratch);
      }
      return false;
    }
    flight->arguments = argumentsOf(flight->packet, descriptor.argumentBytes);
    card().units().start(
        {.workgroup = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
         .grid = {packet.grid_size_x, packet.grid_size_y, packet.grid_size_z},
         .privateBytes = packet.private_segment_size,
         .groupBytes = packet.group_segment_size,
         .descriptor = packet.kernel_object,
         .arguments = reinterpret_cast<uint64_t>(packet.kernarg_address),
         .packet = slotOf(next_),
         .queue = address(),
         .id = next_,
         .acquire = flight->packet.acquire(),
         .release = flight->packet.release(),
         .scratch = scratch()},
        [flight, wake = setup_.wake](const std::optional<Failure>& failure) {
          flight->failure = failure;
          flight->endTicks = ticksNow();
          wake();
        });
    return true;
  }

  bool retire() {
    if (flights_.empty() || flights_.front()->endTicks == 0) {
      return false;
    }
    const std::shared_ptr<const Flight> flight = flights_.front();
    const Packet& packet = flight->packet;
    if (flight->failure) {
      report(*flight->failure);
      return true;
    }
    insist(argumentsOf(packet, flight->arguments.size()) == flight->arguments,
           "the arguments at {} changed while their kernel ran", packet.dispatch.kernarg_address);
    const uint64_t index = next_ - flights_.size();
    flights_.pop_front();
    wordAt<uint16_t>(slotOf(index), "a packet") = HSA_PACKET_TYPE_INVALID;
    wordAt<uint64_t>(setup_.request.read_pointer_address, "a read index") = index + 1;
    if (packet.type() == HSA_PACKET_TYPE_KERNEL_DISPATCH &&
        hasProperty(AMD_QUEUE_PROPERTIES_USE_SCRATCH_ONCE)) {
      callRuntime(kReturnsScratch);
      returnsScratch_ = true;
    }
    holdsStores_ = packet.release() != FenceScope::System &&
                   (holdsStores_ || packet.type() == HSA_PACKET_TYPE_KERNEL_DISPATCH);
    if (packet.dispatch.completion_signal.handle != 0) {
      amd_signal_t& signal = signalOf(packet.dispatch.completion_signal);
      insist(!holdsStores_ || signal.event_mailbox_ptr == 0,
             "a packet wakes the host, but no fence has released its queue's stores to the system");
      if (hasProperty(AMD_QUEUE_PROPERTIES_ENABLE_PROFILING)) {
        signal.start_ts = flight->startTicks;
        signal.end_ts = flight->endTicks;
      }
      change(signal, -1);
    }
    return true;
  }

  void report(const Failure& failure) {
    if (failure.kind == Failure::Kind::Misuse) {
      stopForMisuse(failure.message);
    }
    if (failure.kind == Failure::Kind::PageFault) {
      throw PageFault{failure.address, failure.message};
    }
    note(failure.message);
    stop();
    if (!setup_.reportsExceptions) {
      callRuntime(kTrapped);
      return;
    }
    // It is KFD that reads the header, at the host's address.
    const auto& header =
        *reinterpret_cast<SaveAreaHeader*>(setup_.request.ctx_save_restore_address);
    std::atomic_ref(*reinterpret_cast<int64_t*>(header.errorAddress)) = kWaveTrap;
    setup_.events.interrupt(header.errorEvent);
  }

  uint64_t next_ = 0;  // the first packet that has not been launched
  uint64_t end_ = 0;
  std::deque<std::shared_ptr<Flight>> flights_;
  /// A card might have them only in its L2 cache, which the compute units do not simulate.
  bool holdsStores_ = false;
  bool awaitsRuntime_ = false;
  bool returnsScratch_ = false;
  bool halted_ = false;
};

}  // namespace

std::unique_ptr<Queue> createAqlQueue(Queue::Setup setup) {
  return std::make_unique<AqlQueue>(std::move(setup));
}

}  // namespace simulator
