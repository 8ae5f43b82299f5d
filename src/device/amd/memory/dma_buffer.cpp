#include "device/amd/memory/dma_buffer.h"

#include <fcntl.h>
#include <libdrm/amdgpu_drm.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <mutex>

#include "support/error.h"
#include "support/process_wide.h"

namespace anywarp::amd {
namespace {

/// Each of libdrm's functions returns a negated errno.
void checkDrm(int result, const char* action) {
  if (result != 0) {
    fail(result == -ENOMEM ? Status::OutOfMemory : Status::OperatingSystem, "libdrm cannot {}: {}.",
         action, std::strerror(-result));
  }
}

/// ROCr's numbers for the nodes skip those that a container hides, so it goes by the card's id.
uint32_t renderMinorOf(hsa_agent_t card) {
  uint32_t wanted = 0;
  check(rocr().hsa_agent_get_info(
            card, static_cast<hsa_agent_info_t>(HSA_AMD_AGENT_INFO_DRIVER_UID), &wanted),
        "describe a GPU");
  for (uint32_t node = 0;; ++node) {
    const std::string folder = formatted("/sys/devices/virtual/kfd/kfd/topology/nodes/{}", node);
    if (access(folder.c_str(), F_OK) != 0) {
      fail(Status::OperatingSystem, "the kernel's driver lists no render node for GPU {}.", wanted);
    }
    uint32_t id = 0;
    std::ifstream(folder + "/gpu_id") >> id;
    std::ifstream properties(folder + "/properties");
    std::string name;
    for (uint64_t value = 0; id == wanted && properties >> name >> value;) {
      if (name == "drm_render_minor") {
        return value;
      }
    }
  }
}

struct DrmDevices {
  std::mutex mutex;
  std::map<uint64_t, amdgpu_device_handle> byAgent;
};

/// libdrm has one handle for each card in a process, so this is ROCr's, with its page tables.
amdgpu_device_handle drmDeviceOf(hsa_agent_t card) {
  auto& [mutex, byAgent] = processWide<DrmDevices>();
  const std::scoped_lock lock(mutex);
  amdgpu_device_handle& device = byAgent[card.handle];
  if (device == nullptr) {
    const std::string path = formatted("/dev/dri/renderD{}", renderMinorOf(card));
    const File node(open(path.c_str(), O_RDWR | O_CLOEXEC));
    uint32_t major = 0;
    uint32_t minor = 0;
    checkDrm(
        node ? rocr().amdgpu_device_initialize(node.descriptor(), &major, &minor, &device) : -errno,
        "open a card");
  }
  return device;
}

}  // namespace

bool hasVirtualMemory() { return systemInfo<bool>(HSA_AMD_SYSTEM_INFO_VIRTUAL_MEM_API_SUPPORTED); }

DmaBuffer::DmaBuffer(const Peers& peers, const File& file) {
  for (const hsa_agent_t card : peers.agents) {
    amdgpu_bo_import_result result{};
    checkDrm(rocr().amdgpu_bo_import(drmDeviceOf(card), amdgpu_bo_handle_type_dma_buf_fd,
                                     file.descriptor(), &result),
             "give memory to a card");
    imports_.emplace_back(result.buf_handle, rocr().amdgpu_bo_free);
  }
}

void DmaBuffer::map(Address address, uint64_t bytes, uint64_t offset) const {
  for (const auto& each : imports_) {
    const int result =
        rocr().amdgpu_bo_va_op(each.get(), offset, bytes, address, 0, AMDGPU_VA_OP_MAP);
    if (result != 0) {
      unmap(address, bytes, offset);
    }
    checkDrm(result, "map device memory");
  }
}

void DmaBuffer::unmap(Address address, uint64_t bytes, uint64_t offset) const {
  for (const auto& each : imports_) {
    rocr().amdgpu_bo_va_op(each.get(), offset, bytes, address, 0, AMDGPU_VA_OP_UNMAP);
  }
}

}  // namespace anywarp::amd
