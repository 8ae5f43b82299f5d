// Runs HIP's code objects through ROCr, as HIP's runtime would.
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <atomic>
#include <cstring>
#include <stdexcept>

#include "runner.h"

namespace bench {
namespace {

void require(hsa_status_t status) {
  if (status != HSA_STATUS_SUCCESS) {
    const char* text = "unknown";
    hsa_status_string(status, &text);
    throw std::runtime_error(text);
  }
}

template <typename T>
hsa_status_t collect(T item, void* items) {
  static_cast<std::vector<T>*>(items)->push_back(item);
  return HSA_STATUS_SUCCESS;
}

hsa_amd_memory_pool_t poolOf(hsa_agent_t agent, uint32_t flag) {
  std::vector<hsa_amd_memory_pool_t> pools;
  require(hsa_amd_agent_iterate_memory_pools(agent, collect, &pools));
  for (const hsa_amd_memory_pool_t pool : pools) {
    uint32_t flags = 0;
    require(hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS, &flags));
    if ((flags & flag) != 0) {
      return pool;
    }
  }
  throw std::runtime_error("an agent lacks a kind of memory");
}

using Memory = std::unique_ptr<void, decltype(&hsa_amd_memory_pool_free)>;

Memory allocate(hsa_amd_memory_pool_t pool, size_t bytes) {
  void* memory = nullptr;
  require(hsa_amd_memory_pool_allocate(pool, bytes, 0, &memory));
  return {memory, hsa_amd_memory_pool_free};
}

/// What follows a kernel's own arguments in a code object of version 5.
struct alignas(8) HiddenArguments {
  std::array<uint32_t, 3> blocks;
  std::array<uint16_t, 3> block;
  std::array<uint16_t, 119> unused;
};

class HsaRunner : public Runner {
 public:
  HsaRunner() {
    require(hsa_init());
    std::vector<hsa_agent_t> agents;
    require(hsa_iterate_agents(collect, &agents));
    card_ = agents.at(1);
    cardMemory_ = poolOf(card_, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED);
    arguments_ =
        allocate(poolOf(agents[0], HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT), kArgumentBytes);
    require(hsa_amd_agents_allow_access(1, &card_, nullptr, arguments_.get()));
    require(hsa_queue_create(card_, 64, HSA_QUEUE_TYPE_SINGLE, nullptr, nullptr, UINT32_MAX,
                             UINT32_MAX, &queue_));
    require(hsa_signal_create(0, 0, nullptr, &packet_.completion_signal));
  }

  void upload(const Workload& workload) override {
    workload_ = &workload;
    buffers_.clear();
    void* next = arguments_.get();
    size_t room = kArgumentBytes;
    const auto append = [&](const void* value, size_t bytes, size_t alignment) {
      std::memcpy(std::align(alignment, bytes, next, room), value, bytes);
      next = static_cast<std::byte*>(next) + bytes;
    };
    for (const Argument& argument : workload.arguments()) {
      if (argument.kind == Argument::Kind::Value) {
        append(argument.data.get(), argument.bytes, argument.bytes);
      } else {
        void* buffer = buffers_.emplace_back(allocate(cardMemory_, argument.bytes)).get();
        require(hsa_memory_copy(buffer, argument.data.get(), argument.bytes));
        append(static_cast<const void*>(&buffer), sizeof buffer, alignof(void*));
      }
    }
    HiddenArguments hidden{.blocks = workload.grid};
    std::ranges::copy(workload.block, hidden.block.begin());
    append(&hidden, sizeof hidden, alignof(HiddenArguments));

    packet_.kernarg_address = arguments_.get();
    std::tie(packet_.workgroup_size_x, packet_.workgroup_size_y, packet_.workgroup_size_z) =
        std::tuple_cat(hidden.block);
    packet_.grid_size_x = workload.grid[0] * workload.block[0];
    packet_.grid_size_y = workload.grid[1] * workload.block[1];
    packet_.grid_size_z = workload.grid[2] * workload.block[2];
  }

  void compile(const std::string& kernel, const std::string& code) override {
    code_ = code;
    hsa_code_object_reader_t reader{};
    hsa_executable_t executable{};
    hsa_executable_symbol_t symbol{};
    require(hsa_code_object_reader_create_from_memory(code_.data(), code_.size(), &reader));
    require(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                                      nullptr, &executable));
    require(hsa_executable_load_agent_code_object(executable, card_, reader, nullptr, nullptr));
    require(hsa_executable_freeze(executable, nullptr));
    require(
        hsa_executable_get_symbol_by_name(executable, (kernel + ".kd").c_str(), &card_, &symbol));
    const auto ask = [&](hsa_executable_symbol_info_t question, void* answer) {
      require(hsa_executable_symbol_get_info(symbol, question, answer));
    };
    ask(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet_.kernel_object);
    ask(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE, &packet_.private_segment_size);
    ask(HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE, &packet_.group_segment_size);
  }

  void run() override {
    constexpr uint16_t kHeader = HSA_PACKET_TYPE_KERNEL_DISPATCH |
                                 HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                                 HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    hsa_signal_store_relaxed(packet_.completion_signal, 1);
    const uint64_t index = hsa_queue_add_write_index_relaxed(queue_, 1);
    auto& slot =
        static_cast<hsa_kernel_dispatch_packet_t*>(queue_->base_address)[index % queue_->size];
    slot = packet_;
    std::atomic_ref(slot.header).store(kHeader);
    hsa_signal_store_screlease(queue_->doorbell_signal, static_cast<hsa_signal_value_t>(index));
    while (hsa_signal_wait_scacquire(packet_.completion_signal, HSA_SIGNAL_CONDITION_EQ, 0,
                                     UINT64_MAX, HSA_WAIT_STATE_BLOCKED) != 0) {
    }
  }

  void download() override {
    for (auto buffer = buffers_.begin(); const Argument& argument : workload_->arguments()) {
      if (argument.kind == Argument::Kind::Output) {
        require(hsa_memory_copy(argument.data.get(), buffer->get(), argument.bytes));
      }
      buffer += argument.kind == Argument::Kind::Value ? 0 : 1;
    }
  }

 private:
  static constexpr size_t kArgumentBytes = 4096;

  hsa_agent_t card_{};
  hsa_amd_memory_pool_t cardMemory_{};
  hsa_queue_t* queue_ = nullptr;
  hsa_kernel_dispatch_packet_t packet_{.header = HSA_PACKET_TYPE_INVALID, .setup = 3};
  const Workload* workload_ = nullptr;
  Memory arguments_{nullptr, hsa_amd_memory_pool_free};
  std::vector<Memory> buffers_;
  std::string code_;  // the loader goes on reading it
};

}  // namespace

std::unique_ptr<Runner> makeHsaRunner() { return std::make_unique<HsaRunner>(); }

}  // namespace bench
