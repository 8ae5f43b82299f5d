#include "driver_test/client.h"

#include <fcntl.h>

#include <array>
#include <cstring>
#include <stdexcept>
#include <thread>

namespace simulator {
namespace {

template <typename T>
hsa_status_t collect(T item, void* items) {
  static_cast<std::vector<T>*>(items)->push_back(item);
  return HSA_STATUS_SUCCESS;
}

void noteQueueError(hsa_status_t status, hsa_queue_t* /*queue*/, void* client) {
  static_cast<Client*>(client)->queueError = status;
  static_cast<Client*>(client)->hasQueueError = true;
}

hsa_status_t noteFault(const hsa_amd_event_t* event, void* client) {
  static_cast<Client*>(client)->faultAddress = event->memory_fault.virtual_address;
  static_cast<Client*>(client)->hasFaulted = true;
  return HSA_STATUS_SUCCESS;
}

}  // namespace

void ok(hsa_status_t status) {
  if (status != HSA_STATUS_SUCCESS) {
    const char* text = "unknown";
    hsa_status_string(status, &text);
    throw std::runtime_error(text);
  }
}

bool becomes(const std::atomic<bool>& condition) {
  for (int round = 0; round < 60'000 && !condition; ++round) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return condition;
}

Client::Client() {
  ok(hsa_init());
  ok(hsa_iterate_agents(collect, &cards));
  host = cards.at(0);
  cards.erase(cards.begin());
  std::array<char, 64> name{};
  ok(hsa_agent_get_info(cards.at(0), HSA_AGENT_INFO_NAME, name.data()));
  target = name.data();
  ok(hsa_amd_register_system_event_handler(noteFault, this));
  ok(hsa_queue_create(cards[0], 64, HSA_QUEUE_TYPE_MULTI, noteQueueError, this, UINT32_MAX,
                      UINT32_MAX, &queue));

  const std::string path = KERNEL_FOLDER "/kernels-" + target + ".co";
  hsa_code_object_reader_t reader{};
  ok(hsa_code_object_reader_create_from_file(open(path.c_str(), O_RDONLY), &reader));
  ok(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, nullptr,
                               &code_));
  ok(hsa_executable_load_agent_code_object(code_, cards[0], reader, nullptr, nullptr));
  ok(hsa_executable_freeze(code_, nullptr));
}

hsa_amd_memory_pool_t Client::poolOf(hsa_agent_t agent, uint32_t flag) {
  std::vector<hsa_amd_memory_pool_t> pools;
  ok(hsa_amd_agent_iterate_memory_pools(agent, collect, &pools));
  for (const hsa_amd_memory_pool_t pool : pools) {
    uint32_t flags = 0;
    ok(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if ((flags & flag) != 0) {
      return pool;
    }
  }
  throw std::runtime_error("no such pool");
}

uint32_t* Client::onHost(size_t words) const {
  void* memory = nullptr;
  ok(hsa_amd_memory_pool_allocate(poolOf(host, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT),
                                  words * sizeof(uint32_t), 0, &memory));
  ok(hsa_amd_agents_allow_access(cards.size(), cards.data(), nullptr, memory));
  return static_cast<uint32_t*>(memory);
}

uint32_t* Client::onCard(hsa_agent_t card, size_t words) {
  void* memory = nullptr;
  ok(hsa_amd_memory_pool_allocate(poolOf(card, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED),
                                  words * sizeof(uint32_t), HSA_AMD_MEMORY_POOL_EXECUTABLE_FLAG,
                                  &memory));
  return static_cast<uint32_t*>(memory);
}

void Client::copy(void* to, hsa_agent_t toAgent, const void* from, hsa_agent_t fromAgent) const {
  const hsa_signal_t done = newSignal();
  ok(hsa_amd_memory_async_copy(to, toAgent, from, fromAgent, kItems * sizeof(uint32_t), 0, nullptr,
                               done));
  wait(done);
}

uint32_t* Client::upload(const Words& words) const {
  uint32_t* staged = onHost();
  std::ranges::copy(words, staged);
  uint32_t* memory = onCard(cards[0]);
  copy(memory, cards[0], staged, host);
  return memory;
}

Client::Words Client::download(const uint32_t* words) const {
  uint32_t* staged = onHost();
  copy(staged, host, words, cards[0]);
  return {staged, staged + kItems};
}

hsa_signal_t Client::newSignal() {
  hsa_signal_t signal{};
  ok(hsa_signal_create(1, 0, nullptr, &signal));
  return signal;
}

void Client::wait(hsa_signal_t signal) {
  while (hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX,
                                   HSA_WAIT_STATE_BLOCKED) != 0) {
  }
}

hsa_kernel_dispatch_packet_t Client::packetFor(const char* kernel, void* first,
                                               void* second) const {
  hsa_kernel_dispatch_packet_t packet{.header = headerFor(HSA_PACKET_TYPE_KERNEL_DISPATCH),
                                      .setup = 1,
                                      .workgroup_size_x = 64,
                                      .workgroup_size_y = 1,
                                      .workgroup_size_z = 1,
                                      .grid_size_x = kItems,
                                      .grid_size_y = 1,
                                      .grid_size_z = 1,
                                      .kernarg_address = onHost(),
                                      .completion_signal = newSignal()};
  std::ranges::copy(std::array{first, second}, static_cast<void**>(packet.kernarg_address));
  hsa_executable_symbol_t symbol{};
  ok(hsa_executable_get_symbol_by_name(code_, (std::string(kernel) + ".kd").c_str(), cards.data(),
                                       &symbol));
  ok(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                    &packet.kernel_object));
  ok(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
                                    &packet.private_segment_size));
  return packet;
}

void Client::write(std::span<const std::byte, 64> packet) const {
  const uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
  while (index - hsa_queue_load_read_index_scacquire(queue) >= queue->size) {
    std::this_thread::yield();
  }
  auto* slot = static_cast<uint32_t*>(queue->base_address) + index % queue->size * 16;
  uint32_t first = 0;
  std::memcpy(&first, packet.data(), sizeof first);
  std::memcpy(slot + 1, &packet[sizeof first], packet.size() - sizeof first);
  std::atomic_ref<uint32_t>(*slot).store(first);
  hsa_signal_store_screlease(queue->doorbell_signal, index);
}

void Client::run(const hsa_kernel_dispatch_packet_t& packet) const {
  submit(packet);
  wait(packet.completion_signal);
}

}  // namespace simulator
