#include "device/amd/queues/aql_queue.h"

#include <atomic>
#include <cstring>
#include <thread>

#include "device/amd/code/kernel.h"
#include "device/amd/code/residency.h"
#include "device/amd/faults.h"

namespace anywarp::amd {
namespace {

constexpr uint32_t kRingPackets = 1024;

/// The card may read a packet as soon as its first word says that it is one.
void publish(const Packet& packet, Packet& slot) {
  const auto words = std::bit_cast<std::array<uint32_t, 16>>(packet);
  auto* const into = reinterpret_cast<uint32_t*>(&slot);
  std::copy(words.begin() + 1, words.end(), into + 1);
  std::atomic_ref(*into).store(words.front(), std::memory_order_release);
}

}  // namespace

AqlQueue::AqlQueue(const Card& card) : card_(card) {
  check(rocr().hsa_queue_create(card.agent.handle, kRingPackets, HSA_QUEUE_TYPE_SINGLE,
                                reportQueueError, const_cast<Agent*>(&card.agent), UINT32_MAX,
                                UINT32_MAX, &queue_),
        "create a queue");
  check(rocr().hsa_amd_profiling_set_profiler_enabled(queue_, 1), "time a queue's packets");
}

Address AqlQueue::addressOf(Workspace workspace) {
  std::unique_ptr<Buffer>& buffer = workspaces_.at(static_cast<size_t>(workspace));
  if (!buffer) {
    buffer = allocate(card_, Pool::Device,
                      workspace == Workspace::Spill
                          ? multiprocessorsOf(card_.agent) * kSpillBytesOfMultiprocessor
                          : sizeof(gpu::Counters));
  }
  return buffer->address();
}

void AqlQueue::write(std::span<const Packet> packets) {
  using namespace std::chrono_literals;
  const Rocr& hsa = rocr();
  while (!packets.empty()) {
    const size_t count = std::min<size_t>(packets.size(), kRingPackets / 2);
    const uint64_t first = hsa.hsa_queue_add_write_index_relaxed(queue_, count);
    while (first + count - hsa.hsa_queue_load_read_index_scacquire(queue_) > kRingPackets) {
      throwIfFaulted();
      std::this_thread::sleep_for(50us);
    }
    for (size_t i = 0; i < count; ++i) {
      publish(packets[i], static_cast<Packet*>(queue_->base_address)[(first + i) % kRingPackets]);
    }
    hsa.hsa_signal_store_screlease(queue_->doorbell_signal, first + count - 1);
    packets = packets.subspan(count);
  }
}

}  // namespace anywarp::amd
