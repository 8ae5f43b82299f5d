#include "engine.h"

#include <memory>

struct VkPipeline_T {
  VkPipeline real = nullptr;  // lavapipe's
  bool isCompiled = false;
};

namespace pretend {

Engine::Engine(VkDevice device, PFN_vkGetDeviceProcAddr find) : device_(device) {
#define PRETEND_FIND(name) name = reinterpret_cast<PFN_##name>(find(device, #name));
  PRETEND_LAVAPIPE_COMMANDS(PRETEND_FIND)
#undef PRETEND_FIND
  vkGetDeviceQueue(device, 0, 0, &queue_);
  const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  check(vkCreateCommandPool(device, &pool, nullptr, &pool_));
  const VkCommandBufferAllocateInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                             nullptr, pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vkAllocateCommandBuffers(device, &commands, &commands_));
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Dispatch::pushed)};
  const VkPipelineLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .pushConstantRangeCount = 1,
                                          .pPushConstantRanges = &range};
  check(vkCreatePipelineLayout(device, &layout, nullptr, &layout_));
  const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  check(vkCreateFence(device, &fence, nullptr, &fence_));
}

Engine::~Engine() {
  vkDestroyFence(device_, fence_, nullptr);
  vkDestroyPipelineLayout(device_, layout_, nullptr);
  vkDestroyCommandPool(device_, pool_, nullptr);
  vkDestroyDevice(device_, nullptr);
}

VkPipeline Engine::createPipeline(VkComputePipelineCreateInfo info,
                                  std::span<const uint32_t> code) {
  const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code.size_bytes(), code.data()};
  check(vkCreateShaderModule(device_, &source, nullptr, &info.stage.module));
  info.layout = layout_;
  auto pipeline = std::make_unique<VkPipeline_T>();
  const VkResult result =
      vkCreateComputePipelines(device_, nullptr, 1, &info, nullptr, &pipeline->real);
  vkDestroyShaderModule(device_, info.stage.module, nullptr);
  check(result);
  // A real driver compiles now, where no timestamp sees it, and does not wait for running work.
  if (const std::unique_lock lock(running_, std::try_to_lock); lock.owns_lock()) {
    compile(pipeline.get());
  }
  return pipeline.release();
}

void Engine::destroyPipeline(VkPipeline pipeline) {
  if (pipeline != nullptr) {
    vkDestroyPipeline(device_, pipeline->real, nullptr);
    delete pipeline;
  }
}

Clock::duration Engine::run(const Dispatch& dispatch, Clock::duration limit) {
  const std::scoped_lock lock(running_);
  compile(dispatch.pipeline);
  const Clock::time_point start = Clock::now();
  submit(dispatch, limit);
  return Clock::now() - start;
}

/// Lavapipe compiles at the first dispatch, even an empty one.
void Engine::compile(VkPipeline pipeline) {
  if (!pipeline->isCompiled) {
    submit({pipeline}, Clock::duration::max());
    pipeline->isCompiled = true;
  }
}

void Engine::submit(const Dispatch& dispatch, Clock::duration limit) {
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkResetCommandPool(device_, pool_, 0));
  check(vkBeginCommandBuffer(commands_, &begin));
  vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch.pipeline->real);
  vkCmdPushConstants(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, dispatch.pushed.size(),
                     dispatch.pushed.data());
  const auto& [first, groups] = std::pair(dispatch.first, dispatch.groups);
  vkCmdDispatchBase(commands_, first[0], first[1], first[2], groups[0], groups[1], groups[2]);
  check(vkEndCommandBuffer(commands_));
  const VkSubmitInfo submission{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                .commandBufferCount = 1,
                                .pCommandBuffers = &commands_};
  check(vkQueueSubmit(queue_, 1, &submission, fence_));
  const uint64_t nanoseconds =
      limit == Clock::duration::max() ? UINT64_MAX : std::chrono::nanoseconds(limit).count();
  if (vkWaitForFences(device_, 1, &fence_, VK_TRUE, nanoseconds) == VK_TIMEOUT) {
    killed_ |= kOverdue;
    check(vkWaitForFences(device_, 1, &fence_, VK_TRUE, UINT64_MAX));
    killed_ &= ~kOverdue;
  }
  check(vkResetFences(device_, 1, &fence_));
}

}  // namespace pretend
