#include "vulkan/layer/test_gpu.h"

#include <array>
#include <cstdio>
#include <stdexcept>

namespace pretend::test {
namespace {

void check(VkResult result) {
  if (result != VK_SUCCESS) {
    throw std::runtime_error("VkResult " + std::to_string(result));
  }
}

std::vector<uint32_t> assemble(const std::string& text) {
  const std::string command = "echo '" + text + "' | '" SPIRV_AS "' --target-env vulkan1.3 -o -";
  FILE* pipe = popen(command.c_str(), "r");  // NOLINT(bugprone-command-processor)
  std::vector<uint32_t> words(1 << 12);
  words.resize(std::fread(words.data(), sizeof(uint32_t), words.size(), pipe));
  if (pclose(pipe) != 0) {
    throw std::runtime_error("spirv-as has failed");
  }
  return words;
}

Buffer createBuffer(VkDevice device, uint64_t bytes, VkDeviceMemory memory) {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
      .flags = memory == nullptr ? VK_BUFFER_CREATE_SPARSE_BINDING_BIT : 0U,
      .size = bytes};
  Buffer buffer;
  check(vkCreateBuffer(device, &info, nullptr, &buffer.handle));
  if (memory != nullptr) {
    check(vkBindBufferMemory(device, buffer.handle, memory, 0));
  }
  const VkBufferDeviceAddressInfo query{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                        buffer.handle};
  buffer.address = vkGetBufferDeviceAddress(device, &query);
  return buffer;
}

}  // namespace

Gpu::Gpu() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo opening{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
  VkInstance instance = nullptr;
  check(vkCreateInstance(&opening, nullptr, &instance));
  uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance, &count, &physical));

  std::vector<VkExtensionProperties> offered(count = 64);
  check(vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, offered.data()));
  std::vector<const char*> names;
  for (uint32_t index = 0; index < count; ++index) {
    extensions.emplace_back(names.emplace_back(offered[index].extensionName));
  }
  VkPhysicalDeviceShaderFmaFeaturesKHR fma{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FMA_FEATURES_KHR};
  VkPhysicalDeviceMapMemoryPlacedFeaturesEXT placed{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAP_MEMORY_PLACED_FEATURES_EXT, &fma};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                       &placed};
  features.pNext = &v12;
  vkGetPhysicalDeviceFeatures2(physical, &features);

  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  const float priority = 1;
  std::vector<VkDeviceQueueCreateInfo> queues;
  queues.reserve(count);
  for (uint32_t family = 0; family < count; ++family) {
    queues.push_back(
        {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority});
  }
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features,
                                .queueCreateInfoCount = count,
                                .pQueueCreateInfos = queues.data(),
                                .enabledExtensionCount = static_cast<uint32_t>(names.size()),
                                .ppEnabledExtensionNames = names.data()};
  check(vkCreateDevice(physical, &info, nullptr, &device));
  features.pNext = nullptr;

  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, 16};
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &range};
  check(vkCreatePipelineLayout(device, &layout, nullptr, &layout_));
  const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                       VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo semaphore{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
  check(vkCreateSemaphore(device, &semaphore, nullptr, &timeline_));
}

uint32_t Gpu::typeWith(VkMemoryPropertyFlags flags) const {
  VkPhysicalDeviceMemoryProperties memory{};
  vkGetPhysicalDeviceMemoryProperties(physical, &memory);
  uint32_t type = 0;
  while (type < memory.memoryTypeCount &&
         (memory.memoryTypes[type].propertyFlags & flags) != flags) {
    ++type;
  }
  return type;
}

VkResult Gpu::tryAllocate(uint64_t bytes, uint32_t type, const void* next) const {
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, bytes, type};
  VkDeviceMemory memory = nullptr;
  return vkAllocateMemory(device, &info, nullptr, &memory);
}

VkDeviceMemory Gpu::allocate(uint64_t bytes, uint32_t type, const void* next) const {
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, bytes, type};
  VkDeviceMemory memory = nullptr;
  check(vkAllocateMemory(device, &info, nullptr, &memory));
  return memory;
}

Buffer Gpu::bufferOver(VkDeviceMemory memory, uint64_t bytes) const {
  return createBuffer(device, bytes, memory);
}

Buffer Gpu::mappedBuffer(uint64_t bytes) const {
  VkDeviceMemory memory = allocate(bytes, typeWith(VK_MEMORY_PROPERTY_HOST_CACHED_BIT));
  Buffer buffer = bufferOver(memory, bytes);
  check(vkMapMemory(device, memory, 0, bytes, 0, reinterpret_cast<void**>(&buffer.words)));
  return buffer;
}

Buffer Gpu::sparseBuffer(uint64_t bytes) const { return createBuffer(device, bytes, nullptr); }

void Gpu::bind(const Buffer& buffer, uint64_t offset, uint64_t bytes, VkDeviceMemory memory) const {
  const VkSparseMemoryBind range{offset, bytes, memory};
  const VkSparseBufferMemoryBindInfo ranges{buffer.handle, 1, &range};
  const VkBindSparseInfo info{
      .sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO, .bufferBindCount = 1, .pBufferBinds = &ranges};
  check(vkQueueBindSparse(queue(0), 1, &info, nullptr));
  check(vkQueueWaitIdle(queue(0)));
}

VkPipeline Gpu::compile(const std::string& body, const std::string& capabilities,
                        const std::string& declarations) const {
  const std::vector<uint32_t> code = assemble(R"(
    OpCapability Shader OpCapability Int64 OpCapability PhysicalStorageBufferAddresses
    )" + capabilities + R"(
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel PhysicalStorageBuffer64 GLSL450
    OpEntryPoint GLCompute %main "main" %pushed
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %pair Block OpMemberDecorate %pair 0 Offset 0 OpMemberDecorate %pair 1 Offset 8
    %void = OpTypeVoid %function = OpTypeFunction %void %bool = OpTypeBool
    %u32 = OpTypeInt 32 0 %u64 = OpTypeInt 64 0 %f32 = OpTypeFloat 32
    %zero = OpConstant %u32 0 %one = OpConstant %u32 1
    %global = OpTypePointer PhysicalStorageBuffer %u32
    %pair = OpTypeStruct %u64 %u64 %pairPointer = OpTypePointer PushConstant %pair
    %pushed = OpVariable %pairPointer PushConstant
    )" + declarations + R"(
    %main = OpFunction %void None %function %entry = OpLabel
    %both = OpLoad %pair %pushed
    %firstAddress = OpCompositeExtract %u64 %both 0 %first = OpConvertUToPtr %global %firstAddress
    %secondAddress = OpCompositeExtract %u64 %both 1 %second = OpConvertUToPtr %global %secondAddress
    )" + body + " OpReturn OpFunctionEnd");
  const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code.size() * sizeof(uint32_t), code.data()};
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .pName = "main"},
      .layout = layout_};
  VkPipeline pipeline = nullptr;
  if (vkCreateShaderModule(device, &source, nullptr, &info.stage.module) == VK_SUCCESS) {
    vkCreateComputePipelines(device, nullptr, 1, &info, nullptr, &pipeline);
  }
  return pipeline;
}

VkCommandBuffer Gpu::record(uint32_t family) const {
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0,
                                     family};
  VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                   .commandBufferCount = 1};
  check(vkCreateCommandPool(device, &pool, nullptr, &info.commandPool));
  VkCommandBuffer commands = nullptr;
  check(vkAllocateCommandBuffers(device, &info, &commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  return commands;
}

void Gpu::dispatch(VkCommandBuffer commands, VkPipeline pipeline, uint64_t first,
                   uint64_t second) const {
  const std::array pushed{first, second};
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdPushConstants(commands, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof pushed, &pushed);
  vkCmdDispatch(commands, 1, 1, 1);
}

VkResult Gpu::submit(VkCommandBuffer commands, uint64_t after, uint64_t then,
                     uint32_t family) const {
  check(vkEndCommandBuffer(commands));
  const VkTimelineSemaphoreSubmitInfo values{
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &after, 1, &then};
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo info{
      VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &timeline_, &stages, 1, &commands, 1, &timeline_};
  return vkQueueSubmit(queue(family), 1, &info, nullptr);
}

VkResult Gpu::waitFor(uint64_t value) const {
  const VkSemaphoreWaitInfo info{
      VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline_, &value};
  return vkWaitSemaphores(device, &info, UINT64_MAX);
}

void Gpu::run(VkPipeline pipeline, uint64_t first, uint64_t second) const {
  VkCommandBuffer commands = record();
  dispatch(commands, pipeline, first, second);
  uint64_t now = 0;
  check(vkGetSemaphoreCounterValue(device, timeline_, &now));
  check(submit(commands, now, now + 1));
  check(waitFor(now + 1));
}

VkQueue Gpu::queue(uint32_t family) const {
  VkQueue found = nullptr;
  vkGetDeviceQueue(device, family, 0, &found);
  return found;
}

}  // namespace pretend::test
