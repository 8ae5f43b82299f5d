// /dev/kfd, as the shim calls it.
#include <cerrno>
#include <span>
#include <utility>

#include "driver/failure.h"
#include "driver/process.h"

namespace simulator {
namespace {

/// Converts to a reference to any ioctl's structure.
struct Argument {
  void* pointer;

  template <typename T>
  T& as() const {
    return *static_cast<T*>(pointer);
  }
  template <typename T>
  operator T&() const {
    return as<T>();
  }
};

void getVersion(Process& process, kfd_ioctl_get_version_args& request) {
  request = {.major_version = 1, .minor_version = process.machine().interface};
}

void getApertures(Process& process, kfd_ioctl_get_process_apertures_new_args& request) {
  auto* apertures =
      reinterpret_cast<kfd_process_device_apertures*>(request.kfd_process_device_apertures_ptr);
  const uint32_t room = std::exchange(request.num_of_nodes, process.machine().cards);
  for (uint32_t card = 0; card < std::min(room, request.num_of_nodes); ++card) {
    apertures[card] = {.lds_base = kSharedAperture,
                       .lds_limit = kSharedAperture + UINT32_MAX,
                       .scratch_base = kPrivateAperture,
                       .scratch_limit = kPrivateAperture + UINT32_MAX,
                       .gpuvm_base = 1 << 16,
                       .gpuvm_limit = (uint64_t{1} << 47) - 1,
                       .gpu_id = Machine::idOf(card)};
  }
}

void getClocks(kfd_ioctl_get_clock_counters_args& request) {
  request.gpu_clock_counter = ticksNow();
  request.cpu_clock_counter = request.system_clock_counter =
      request.gpu_clock_counter * kTickNanoseconds;
  request.system_clock_freq = 1'000'000'000;
}

void getAvailableMemory(Process& process, kfd_ioctl_get_available_memory_args& request) {
  constexpr uint64_t kUnit = 2 << 20;
  request.available = process.cardWithId(request.gpu_id).freeBytes() / kUnit * kUnit;
}

void setXnack(kfd_ioctl_set_xnack_mode_args& request) {
  refuseUnless(request.xnack_enabled <= 0, EPERM);
  request.xnack_enabled = 0;
}

void describeDmaBuf(kfd_ioctl_get_dmabuf_info_args& request) {
  const auto [gpu, flags, bytes] =
      Allocation::import(static_cast<int>(request.dmabuf_fd))->traits();
  request.size = bytes;
  request.metadata_size = 0;
  request.gpu_id = gpu;
  request.flags = flags & (KFD_IOC_ALLOC_MEM_FLAGS_VRAM | KFD_IOC_ALLOC_MEM_FLAGS_PUBLIC);
}

/// The minor version that brought an ioctl.
uint32_t versionOf(unsigned number) {
  switch (number) {
    case _IOC_NR(AMDKFD_IOC_SVM):
      return 5;
    case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
      return 9;
    case kExportDmaBuf:
      return 12;
    case kRuntimeEnable:
      return 13;
    default:
      return 1;
  }
}

void serve(Process& process, unsigned number, Argument argument) {
  refuseUnless(versionOf(number) <= process.machine().interface, EINVAL);
  Events& events = process.events();
  switch (number) {
    case _IOC_NR(AMDKFD_IOC_GET_VERSION):
      return getVersion(process, argument);
    case _IOC_NR(AMDKFD_IOC_GET_PROCESS_APERTURES_NEW):
      return getApertures(process, argument);
    case _IOC_NR(AMDKFD_IOC_GET_CLOCK_COUNTERS):
      return getClocks(argument);
    case _IOC_NR(AMDKFD_IOC_AVAILABLE_MEMORY):
      return getAvailableMemory(process, argument);
    case _IOC_NR(AMDKFD_IOC_SET_XNACK_MODE):
      return setXnack(argument);
    case kRuntimeEnable:
      return process.enableRuntime(argument);

    case _IOC_NR(AMDKFD_IOC_ALLOC_MEMORY_OF_GPU):
      return process.allocate(argument);
    case _IOC_NR(AMDKFD_IOC_FREE_MEMORY_OF_GPU):
      return process.free(argument.as<kfd_ioctl_free_memory_of_gpu_args>());
    case _IOC_NR(AMDKFD_IOC_MAP_MEMORY_TO_GPU):
      return process.map(argument);
    case _IOC_NR(AMDKFD_IOC_UNMAP_MEMORY_FROM_GPU):
      return process.unmap(argument);
    case _IOC_NR(AMDKFD_IOC_SVM):
      return process.shareAddresses(argument.as<kfd_ioctl_svm_args>());
    case kExportDmaBuf:
      return process.exportMemory(argument);
    case _IOC_NR(AMDKFD_IOC_GET_DMABUF_INFO):
      return describeDmaBuf(argument);
    case _IOC_NR(AMDKFD_IOC_IMPORT_DMABUF):
      return process.importMemory(argument);

    case _IOC_NR(AMDKFD_IOC_CREATE_QUEUE):
      return process.createQueue(argument);
    case _IOC_NR(AMDKFD_IOC_DESTROY_QUEUE):
      return process.scheduler().remove(argument.as<kfd_ioctl_destroy_queue_args>().queue_id);

    case _IOC_NR(AMDKFD_IOC_CREATE_EVENT):
      return events.create(argument);
    case _IOC_NR(AMDKFD_IOC_DESTROY_EVENT):
      return events.destroy(argument.as<kfd_ioctl_destroy_event_args>().event_id);
    case _IOC_NR(AMDKFD_IOC_SET_EVENT):
      return events.set(argument.as<kfd_ioctl_set_event_args>().event_id);
    case _IOC_NR(AMDKFD_IOC_RESET_EVENT):
      return events.reset(argument.as<kfd_ioctl_reset_event_args>().event_id);
    case _IOC_NR(AMDKFD_IOC_WAIT_EVENTS):
      return events.wait(argument);

    // Nothing that is simulated depends on these.
    case _IOC_NR(AMDKFD_IOC_ACQUIRE_VM):
    case _IOC_NR(AMDKFD_IOC_SET_MEMORY_POLICY):
    case _IOC_NR(AMDKFD_IOC_SET_SCRATCH_BACKING_VA):
    case _IOC_NR(AMDKFD_IOC_SET_TRAP_HANDLER):
    case _IOC_NR(AMDKFD_IOC_UPDATE_QUEUE):
      return;
    default:
      note(std::format("KFD's ioctl {:#x} is not simulated", number));
      throw Refusal{EINVAL};
  }
}

}  // namespace

/// Opens /dev/kfd, or the render node with that number.
SIMULATOR_EXPORT int simulator_open(const char* folder, int minor) try {
  Process& process = Process::instance(folder);
  return minor < 0 ? process.openKfd() : process.openRenderNode(minor);
} catch (const Refusal& refusal) {
  errno = refusal.number;
  return -1;
}

SIMULATOR_EXPORT void simulator_unmap(uint64_t address, uint64_t bytes) {
  Process::instance().dropAddresses(address, bytes);
}

SIMULATOR_EXPORT int simulator_ioctl(unsigned long request, void* argument) try {
  Process& process = Process::instance();
  process.scheduler().wake();
  serve(process, _IOC_NR(request), {argument});
  return 0;
} catch (const Refusal& refusal) {
  errno = refusal.number;
  return -1;
}

}  // namespace simulator
