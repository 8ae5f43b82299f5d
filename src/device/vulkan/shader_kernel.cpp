#include "device/vulkan/shader_kernel.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "device/vulkan/pipeline.h"
#include "support/bytes.h"
#include "support/log.h"
#include "support/sizes.h"

namespace anywarp::vulkan {
namespace {

/// Sizes of dynamic shared memory that differ by less share a pipeline.
constexpr uint32_t kSharedStep = 256;

Dim3 largestPart(Dim3 grid, const VkPhysicalDeviceLimits& limits, uint64_t mostBlocks) {
  // Drivers count a dispatch's workgroups in 32 bits.
  mostBlocks = std::min<uint64_t>(mostBlocks, INT32_MAX);
  const auto along = [&](uint32_t wanted, unsigned axis) {
    const auto size = static_cast<uint32_t>(
        std::min<uint64_t>({wanted, limits.maxComputeWorkGroupCount[axis], mostBlocks}));
    mostBlocks /= size;
    return size;
  };
  return {along(grid.x, 0), along(grid.y, 1), along(grid.z, 2)};
}

bool mayPointIntoWindow(std::span<const std::byte> record, const Memory& memory) {
  for (size_t offset = sizeof(LaunchHeader); offset + sizeof(Address) <= record.size();
       offset += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, &record[offset], sizeof word);
    if (memory.isNearWindow(word)) {
      return true;
    }
  }
  return false;
}

bool hasAnyBit(std::span<const std::byte> record, std::span<const uint32_t> masks) {
  const std::span<const std::byte> bits = std::as_bytes(masks);
  for (size_t i = 0; i < std::min(record.size(), bits.size()); ++i) {
    if ((record[i] & bits[i]) != std::byte{0}) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool Dispatch::uses(size_t offset) const {
  return std::ranges::binary_search(shader->pushedWords, offset);
}

ShaderKernel::ShaderKernel(const Gpu& gpu, const CompiledKernel& compiled, std::string displayName)
    : gpu_(gpu),
      program_(decode<Program>(compiled.code)),
      staticSharedBytes_(compiled.staticSharedBytes) {
  name = std::move(displayName);
  engine = compiled.engine;
}

ShaderKernel::~ShaderKernel() {
  if (driverMayBeGone()) {
    return;
  }
  for (const auto& [variant, pipeline] : pipelines_) {
    gpu_.vk().vkDestroyPipeline(gpu_.device(), pipeline, nullptr);
  }
}

Dispatch ShaderKernel::prepare(const Launch& launch, const Memory& memory) const {
  static std::atomic<uint64_t> lastGridId;
  const Adapter& adapter = gpu_.adapter();
  if (launch.cooperative) {
    fail(Status::NotSupported,
         "kernel {}: it cannot run on Vulkan, because it is launched cooperatively. Use --device "
         "cpu.",
         name);
  }
  const uint64_t inSubgroups = program_.needsSubgroups && adapter.choosesSubgroups
                                   ? uint64_t{adapter.mostSubgroups} * gpu_.traits().subgroupSize
                                   : UINT32_MAX;
  const auto mostThreads =
      std::min<uint64_t>({adapter.limits.maxComputeWorkGroupInvocations,
                          adapter.limits.maxComputeWorkGroupSize[0], inSubgroups});
  if (program_.invocations > mostThreads) {
    fail(Status::OutOfResources,
         "kernel {}: its block has {} threads, and {} allows it {}. Use --device cpu.", name,
         launch.block.count(), adapter.description.name, mostThreads);
  }
  const bool hasShared = !program_.spilled.spirv.empty();
  const auto sharedBytes =
      static_cast<uint32_t>(roundUp(hasShared ? staticSharedBytes_ + launch.dynamicSharedBytes : 0,
                                    launch.dynamicSharedBytes != 0 ? kSharedStep : 16));
  const bool spills =
      sharedBytes + program_.resident.scratchBytes > adapter.description.sharedBytes;
  const uint32_t spillBytes = spills ? sharedBytes : 0;

  Dispatch dispatch{.kernel = launch.kernel,
                    .shader = spills ? &program_.spilled : &program_.resident,
                    .grid = launch.grid,
                    .block = launch.block,
                    .part = largestPart(launch.grid, adapter.limits,
                                        spills ? kSpillBytes / spillBytes : UINT64_MAX),
                    .prints = program_.prints,
                    .header = {.window = memory.window(),
                               .translations = memory.translations(),
                               .gridId = ++lastGridId,
                               .gridSize = {launch.grid.x, launch.grid.y, launch.grid.z},
                               .dynamicSharedBytes = launch.dynamicSharedBytes,
                               .spillBytes = spillBytes}};
  std::vector<std::byte>& record = dispatch.record;
  const size_t parameters = parameterOffset(program_.variables);
  record.resize(parameters + roundUp(launch.parameters.size(), sizeof(uint64_t)));
  if (program_.variables != 0) {
    std::memcpy(&record[sizeof(LaunchHeader)], launch.variables->data(),
                program_.variables * sizeof(Address));
  }
  std::ranges::copy(launch.parameters, record.begin() + parameters);
  if (!dispatch.shader->pushedWords.empty()) {
    record.resize(std::max(record.size(), dispatch.shader->pushedWords.back() + sizeof(uint32_t)));
  }
  const Variant variant{std::max(dispatch.shader->scratchBytes + sharedBytes - spillBytes, 16U),
                        dispatch.part != launch.grid, mayPointIntoWindow(record, memory),
                        hasAnyBit(record, program_.alignmentMasks), spills};
  dispatch.pipeline = pipelineFor(variant, *dispatch.shader);
  return dispatch;
}

VkPipeline ShaderKernel::pipelineFor(const Variant& variant, const Shader& shader) const {
  const std::scoped_lock lock(mutex_);
  VkPipeline& pipeline = pipelines_[variant];
  if (pipeline != nullptr) {
    return pipeline;
  }
  if (&shader == &program_.spilled) {
    logLine(gpu_.traits().hardware ? LogLevel::Warning : LogLevel::Info,
            "kernel {} needs more shared memory than the device's {} KiB, and keeps it in slower "
            "memory",
            name, gpu_.adapter().description.sharedBytes >> 10);
  }
  try {
    pipeline =
        createPipeline(gpu_, shader.spirv, std::span(variant).first<4>(), program_.needsSubgroups);
  } catch (const Error& error) {
    fail(Status::CompilerFailed, "kernel {}: {} Use --device cpu.", name, error.what());
  }
  return pipeline;
}

}  // namespace anywarp::vulkan
