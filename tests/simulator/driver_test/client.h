// An ordinary client of ROCr, with one queue on the first GPU. A failed call throws.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <span>
#include <string>
#include <vector>

namespace simulator {

void ok(hsa_status_t status);
/// Whether it comes true within a minute.
bool becomes(const std::atomic<bool>& condition);

constexpr uint16_t headerFor(hsa_packet_type_t type,
                             hsa_fence_scope_t release = HSA_FENCE_SCOPE_SYSTEM) {
  return type | 1 << HSA_PACKET_HEADER_BARRIER |
         HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
         release << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
}

class Client {
 public:
  static constexpr uint32_t kItems = 256;
  using Words = std::vector<uint32_t>;

  Client();

  static hsa_amd_memory_pool_t poolOf(hsa_agent_t agent, uint32_t flag);
  uint32_t* onHost(size_t words = kItems) const;
  static uint32_t* onCard(hsa_agent_t card, size_t words = kItems);
  uint32_t* upload(const Words& words) const;
  Words download(const uint32_t* words) const;

  static hsa_signal_t newSignal();
  static void wait(hsa_signal_t signal);

  /// Of kItems work-items, with a signal of its own.
  hsa_kernel_dispatch_packet_t packetFor(const char* kernel, void* first, void* second) const;
  template <typename Packet>
  void submit(const Packet& packet) const {
    write(std::as_bytes(std::span<const Packet, 1>(&packet, 1)));
  }
  void run(const hsa_kernel_dispatch_packet_t& packet) const;

  hsa_agent_t host{};
  std::vector<hsa_agent_t> cards;
  std::string target;
  hsa_queue_t* queue = nullptr;

  std::atomic<bool> hasQueueError = false;
  hsa_status_t queueError = HSA_STATUS_SUCCESS;
  std::atomic<bool> hasFaulted = false;
  uint64_t faultAddress = 0;

 private:
  void write(std::span<const std::byte, 64> packet) const;
  void copy(void* to, hsa_agent_t toAgent, const void* from, hsa_agent_t fromAgent) const;

  hsa_executable_t code_{};
};

}  // namespace simulator
