#include "device/amd/agent.h"

#include <array>

#include "support/error.h"

namespace anywarp::amd {
namespace {

template <typename T>
T infoOf(hsa_agent_t agent, auto attribute) {
  T value{};
  check(rocr().hsa_agent_get_info(agent, static_cast<hsa_agent_info_t>(attribute), &value),
        "describe a GPU");
  return value;
}

template <typename T>
T infoOf(hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t attribute) {
  T value{};
  check(rocr().hsa_amd_memory_pool_get_info(pool, attribute, &value), "describe a memory pool");
  return value;
}

std::string nameOf(hsa_agent_t agent, auto attribute) {
  return infoOf<std::array<char, 65>>(agent, attribute).data();
}

/// A callback for ROCr's iterations.
template <typename T>
hsa_status_t appendTo(T item, void* items) {
  static_cast<std::vector<T>*>(items)->push_back(item);
  return HSA_STATUS_SUCCESS;
}

hsa_amd_memory_pool_t poolOf(hsa_agent_t agent, uint32_t flags) {
  std::vector<hsa_amd_memory_pool_t> pools;
  check(rocr().hsa_amd_agent_iterate_memory_pools(agent, appendTo, &pools), "list memory pools");
  for (const hsa_amd_memory_pool_t pool : pools) {
    if (infoOf<uint32_t>(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS) == flags) {
      return pool;
    }
  }
  fail(Status::NoDevice, "ROCr gives {} no memory of kind {}.", nameOf(agent, HSA_AGENT_INFO_NAME),
       flags);
}

std::string placeOf(hsa_agent_t agent) {
  const auto location = infoOf<uint32_t>(agent, HSA_AMD_AGENT_INFO_BDFID);
  return formatted("{:04x}:{:02x}:{:02x}.{}", infoOf<uint32_t>(agent, HSA_AMD_AGENT_INFO_DOMAIN),
                   location >> 8 & 0xff, location >> 3 & 0x1f, location & 7);
}

bool canReach(const Agent& user, const Agent& owner) {
  auto access = HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
  rocr().hsa_amd_agent_memory_pool_get_info(user.handle, owner.devicePool,
                                            HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access);
  return access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

std::vector<Agent> findAgents() {
  startRocr();
  std::vector<hsa_agent_t> handles;
  check(rocr().hsa_iterate_agents(appendTo, &handles), "list the GPUs");
  std::vector<Agent> gpus;
  for (const hsa_agent_t handle : handles) {
    if (infoOf<hsa_device_type_t>(handle, HSA_AGENT_INFO_DEVICE) == HSA_DEVICE_TYPE_GPU) {
      gpus.emplace_back(handle);
    }
  }
  return gpus;
}

}  // namespace

Agent::Agent(hsa_agent_t agent)
    : handle(agent),
      host(infoOf<hsa_agent_t>(agent, HSA_AMD_AGENT_INFO_NEAREST_CPU)),
      targetName(nameOf(agent, HSA_AGENT_INFO_NAME)),
      target(findTarget(targetName)),
      product(nameOf(agent, HSA_AMD_AGENT_INFO_PRODUCT_NAME)),
      place(placeOf(agent)),
      isIntegrated((infoOf<uint64_t>(agent, HSA_AMD_AGENT_INFO_MEMORY_PROPERTIES) >>
                        HSA_AMD_MEMORY_PROPERTY_AGENT_IS_APU &
                    1) != 0),
      computeUnits(infoOf<uint32_t>(agent, HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT)),
      wavesPerSimd(infoOf<uint32_t>(agent, HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU) /
                   infoOf<uint32_t>(agent, HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU)),
      megahertz(infoOf<uint32_t>(agent, HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY)),
      cacheBytes(infoOf<std::array<uint32_t, 4>>(agent, HSA_AGENT_INFO_CACHE_SIZE)[1]),
      tickNanoseconds(1'000'000'000 /
                      infoOf<uint64_t>(agent, HSA_AMD_AGENT_INFO_TIMESTAMP_FREQUENCY)),
      devicePool(poolOf(agent, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)),
      hostPool(poolOf(host, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED)),
      argumentPool(poolOf(host, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED |
                                    HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)),
      memoryBytes(infoOf<size_t>(devicePool, HSA_AMD_MEMORY_POOL_INFO_SIZE)) {
  // libdrm has the products' names in a file, which a machine may lack.
  if (product.empty()) {
    product = "AMD " + targetName;
  }
}

std::optional<uint64_t> Agent::availableBytes() const {
  uint64_t bytes = 0;
  const hsa_status_t status = rocr().hsa_agent_get_info(
      handle, static_cast<hsa_agent_info_t>(HSA_AMD_AGENT_INFO_MEMORY_AVAIL), &bytes);
  return status == HSA_STATUS_SUCCESS ? std::optional(bytes) : std::nullopt;
}

bool Agent::isPeerOf(const Agent& other) const {
  return this != &other && target == other.target && canReach(*this, other) &&
         canReach(other, *this);
}

const std::vector<Agent>& agents() {
  static const auto* const all = new std::vector<Agent>(findAgents());
  return *all;
}

}  // namespace anywarp::amd
