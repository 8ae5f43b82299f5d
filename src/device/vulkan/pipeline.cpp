#include "device/vulkan/pipeline.h"

#include <cstring>

#include "compilation/kernel_cache.h"
#include "support/bytes.h"

namespace anywarp::vulkan {
namespace {

/// The driver's cache for one pipeline, kept as an entry of the kernel cache. So a program reads
/// only what it uses, and the entries share one bound.
class StoredPipeline {
 public:
  StoredPipeline(const LogicalDevice& device, std::string_view spirv,
                 std::span<const uint32_t> constants)
      : vk_(device.vk()),
        device_(device.handle()),
        key_(cacheKeyOf(device.physical().adapter.identity +
                            encode(std::vector(constants.begin(), constants.end())) +
                            encode(device.traits()),
                        spirv)) {
    const std::optional<CompiledKernel> entry = userCache().find(key_);
    found_ = entry.has_value();
    const VkPipelineCacheCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                         .initialDataSize = found_ ? entry->code.size() : 0,
                                         .pInitialData = found_ ? entry->code.data() : nullptr};
    check(loader().vkCreatePipelineCache(device_, &info, nullptr, &cache_), "create a cache");
  }
  StoredPipeline(const StoredPipeline&) = delete;
  StoredPipeline& operator=(const StoredPipeline&) = delete;
  ~StoredPipeline() { vk_.vkDestroyPipelineCache(device_, cache_, nullptr); }

  VkPipelineCache cache() const { return cache_; }

  void save() const {
    size_t bytes = 0;
    if (found_ || loader().vkGetPipelineCacheData(device_, cache_, &bytes, nullptr) != VK_SUCCESS ||
        bytes <= sizeof(VkPipelineCacheHeaderVersionOne)) {
      return;
    }
    CompiledKernel entry{std::string(bytes, '\0')};
    if (loader().vkGetPipelineCacheData(device_, cache_, &bytes, entry.code.data()) == VK_SUCCESS) {
      entry.code.resize(bytes);
      userCache().store(key_, entry);
    }
  }

 private:
  const Loader& vk_;
  VkDevice device_;
  CacheKey key_;
  bool found_ = false;
  VkPipelineCache cache_ = nullptr;
};

}  // namespace

VkPipeline createPipeline(const LogicalDevice& device, std::string_view spirv,
                          std::span<const uint32_t> constants, bool needsSubgroups) {
  const Loader& vk = loader();
  const StoredPipeline stored(device, spirv, constants);
  std::vector<uint32_t> words(spirv.size() / sizeof(uint32_t));
  std::memcpy(words.data(), spirv.data(), spirv.size());
  const VkShaderModuleCreateInfo source{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = spirv.size(),
                                        .pCode = words.data()};
  VkShaderModule module = nullptr;
  check(vk.vkCreateShaderModule(device.handle(), &source, nullptr, &module), "read the kernel");

  std::vector<VkSpecializationMapEntry> entries(constants.size());
  for (uint32_t id = 0; id < constants.size(); ++id) {
    entries[id] = {id, id * 4, 4};
  }
  const VkSpecializationInfo specialization{static_cast<uint32_t>(entries.size()), entries.data(),
                                            constants.size_bytes(), constants.data()};
  const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
      device.traits().subgroupSize};
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main",
                .pSpecializationInfo = &specialization},
      .layout = device.layout()};
  if (needsSubgroups) {
    info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    info.stage.pNext = device.physical().choosesSubgroups ? &subgroups : nullptr;
  }
  if (device.keepsStatistics()) {
    info.flags |= VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
  }
  VkPipeline pipeline = nullptr;
  const VkResult result =
      vk.vkCreateComputePipelines(device.handle(), stored.cache(), 1, &info, nullptr, &pipeline);
  vk.vkDestroyShaderModule(device.handle(), module, nullptr);
  check(result, "compile it");
  stored.save();
  return pipeline;
}

std::map<std::string, uint64_t> statisticsOf(const LogicalDevice& device, VkPipeline pipeline) {
  const VkPipelineExecutableInfoKHR shader{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr,
                                           pipeline};
  const auto query = loader().vkGetPipelineExecutableStatisticsKHR;
  uint32_t count = 0;
  check(query(device.handle(), &shader, &count, nullptr), "give statistics");
  std::vector<VkPipelineExecutableStatisticKHR> all(
      count, {VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR});
  check(query(device.handle(), &shader, &count, all.data()), "give statistics");
  std::map<std::string, uint64_t> numbers;
  for (const VkPipelineExecutableStatisticKHR& each : all) {
    if (each.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR) {
      numbers[each.name] = each.value.u64;
    }
  }
  return numbers;
}

}  // namespace anywarp::vulkan
