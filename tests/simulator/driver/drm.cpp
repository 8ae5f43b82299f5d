// The functions of libdrm that ROCr calls, as the shim passes them on.
#include <fcntl.h>
#include <libdrm/amdgpu.h>
#include <libdrm/amdgpu_drm.h>

#include <cerrno>

#include "driver/failure.h"
#include "driver/process.h"

struct amdgpu_device {
  simulator::Card& card;
  int file;
};

struct amdgpu_bo {
  simulator::Card& card;
  std::shared_ptr<simulator::Allocation> memory;
};

namespace simulator {
namespace {

int statusOfCall(auto action) try {
  action();
  return 0;
} catch (const Refusal& refusal) {
  return -refusal.number;
}

}  // namespace

/// As in libdrm, each card has one handle, whatever file it is opened by.
SIMULATOR_EXPORT int simulator_amdgpu_device_initialize(int file, uint32_t* major, uint32_t* minor,
                                                        amdgpu_device** device) {
  static std::mutex mutex;
  static auto& devices = *new std::map<const Card*, amdgpu_device>;
  return statusOfCall([&] {
    Card& card = Process::instance().cardOfRenderNode(file);
    const std::scoped_lock lock(mutex);
    if (!devices.contains(&card)) {
      devices.emplace(&card, amdgpu_device{card, fcntl(file, F_DUPFD_CLOEXEC, 0)});
    }
    *device = &devices.at(&card);
    *major = 3;
    *minor = 59;
  });
}

SIMULATOR_EXPORT int simulator_amdgpu_device_deinitialize(amdgpu_device* /*device*/) { return 0; }

SIMULATOR_EXPORT int simulator_amdgpu_device_get_fd(amdgpu_device* device) { return device->file; }

SIMULATOR_EXPORT const char* simulator_amdgpu_get_marketing_name(amdgpu_device* device) {
  return device->card.model().product;
}

SIMULATOR_EXPORT int simulator_amdgpu_query_gpu_info(amdgpu_device* device, amdgpu_gpu_info* info) {
  *info = {.asic_id = device->card.model().deviceId,
           .family_id = device->card.model().family,
           .gpu_counter_freq = 1'000'000 / kTickNanoseconds};
  return 0;
}

SIMULATOR_EXPORT int simulator_amdgpu_bo_import(amdgpu_device* device, amdgpu_bo_handle_type type,
                                                uint32_t file, amdgpu_bo_import_result* result) {
  return statusOfCall([&] {
    refuseUnless(type == amdgpu_bo_handle_type_dma_buf_fd, EINVAL);
    const std::shared_ptr<Allocation> memory = Allocation::import(static_cast<int>(file));
    *result = {new amdgpu_bo{device->card, memory}, memory->traits().bytes};
  });
}

SIMULATOR_EXPORT int simulator_amdgpu_bo_free(amdgpu_bo* buffer) {
  delete buffer;
  return 0;
}

/// A GEM handle is only good for asking where the host can map the buffer.
SIMULATOR_EXPORT int simulator_amdgpu_bo_export(amdgpu_bo* /*buffer*/, amdgpu_bo_handle_type type,
                                                uint32_t* handle) {
  *handle = 1;
  return type == amdgpu_bo_handle_type_kms ? 0 : -EINVAL;
}

SIMULATOR_EXPORT int simulator_drmCommandWriteRead(int /*file*/, unsigned long command,
                                                   drm_amdgpu_gem_mmap* request) {
  if (command != DRM_AMDGPU_GEM_MMAP) {
    return -EINVAL;
  }
  request->out.addr_ptr = Process::kUnreachableOffset;
  return 0;
}

/// libdrm ignores the flags, and grants all rights.
SIMULATOR_EXPORT int simulator_amdgpu_bo_va_op(amdgpu_bo* buffer, uint64_t offset, uint64_t bytes,
                                               uint64_t address, uint64_t /*flags*/,
                                               uint32_t operation) {
  return statusOfCall([&] {
    if (operation == AMDGPU_VA_OP_MAP) {
      buffer->card.map(address, bytes, buffer->memory, offset, true, true);
    } else {
      refuseUnless(operation == AMDGPU_VA_OP_UNMAP, EINVAL);
      buffer->card.unmap(address);
    }
  });
}

}  // namespace simulator
