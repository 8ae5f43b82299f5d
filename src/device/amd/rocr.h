// ROCr, AMD's runtime, which is opened at run time.
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <libdrm/amdgpu.h>

#include <string>
#include <vector>

namespace anywarp::amd {

inline constexpr const char* kKernelNode = "/dev/kfd";

/// The first are of the libdrm that ROCr uses. The one for logging came with ROCm 6.3, and only
/// keeps out a runtime that is older than ours, and may not know the card.
#define ANYWARP_ROCR_FUNCTIONS(X)              \
  X(amdgpu_bo_free)                            \
  X(amdgpu_bo_import)                          \
  X(amdgpu_bo_va_op)                           \
  X(amdgpu_device_initialize)                  \
  X(hsa_agent_get_info)                        \
  X(hsa_amd_agent_iterate_memory_pools)        \
  X(hsa_amd_agent_memory_pool_get_info)        \
  X(hsa_amd_agents_allow_access)               \
  X(hsa_amd_enable_logging)                    \
  X(hsa_amd_memory_async_copy)                 \
  X(hsa_amd_memory_lock_to_pool)               \
  X(hsa_amd_memory_pool_allocate)              \
  X(hsa_amd_memory_pool_free)                  \
  X(hsa_amd_memory_pool_get_info)              \
  X(hsa_amd_memory_unlock)                     \
  X(hsa_amd_portable_export_dmabuf)            \
  X(hsa_amd_profiling_set_profiler_enabled)    \
  X(hsa_amd_register_system_event_handler)     \
  X(hsa_amd_signal_create)                     \
  X(hsa_amd_svm_attributes_set)                \
  X(hsa_amd_svm_prefetch_async)                \
  X(hsa_amd_vmem_export_shareable_handle)      \
  X(hsa_amd_vmem_handle_create)                \
  X(hsa_amd_vmem_handle_release)               \
  X(hsa_code_object_reader_create_from_memory) \
  X(hsa_code_object_reader_destroy)            \
  X(hsa_executable_create_alt)                 \
  X(hsa_executable_destroy)                    \
  X(hsa_executable_freeze)                     \
  X(hsa_executable_get_symbol_by_name)         \
  X(hsa_executable_load_agent_code_object)     \
  X(hsa_executable_symbol_get_info)            \
  X(hsa_init)                                  \
  X(hsa_iterate_agents)                        \
  X(hsa_queue_add_write_index_relaxed)         \
  X(hsa_queue_create)                          \
  X(hsa_queue_load_read_index_scacquire)       \
  X(hsa_signal_destroy)                        \
  X(hsa_signal_load_scacquire)                 \
  X(hsa_signal_silent_store_relaxed)           \
  X(hsa_signal_store_screlease)                \
  X(hsa_signal_wait_scacquire)                 \
  X(hsa_status_string)                         \
  X(hsa_system_get_info)

struct Rocr {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is the name of a member
#define ANYWARP_DECLARE(name) decltype(&::name) name = nullptr;
  ANYWARP_ROCR_FUNCTIONS(ANYWARP_DECLARE)
#undef ANYWARP_DECLARE

  std::string origin;  // for people to read
};

/// The libraries that are tried, in order: the machine's own and then ours, or the user's alone.
std::vector<std::string> rocrCandidates();

/// Loads and starts it, for good. Throws Status::NoDevice. agents() calls it.
void startRocr();
/// Only once it has started.
const Rocr& rocr() noexcept;

std::string textOf(hsa_status_t status);
/// `action` completes "ROCr cannot".
void check(hsa_status_t status, const char* action);

template <typename T>
T systemInfo(hsa_system_info_t attribute) {
  T value{};
  check(rocr().hsa_system_get_info(attribute, &value), "describe the system");
  return value;
}

}  // namespace anywarp::amd
