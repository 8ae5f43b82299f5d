#include "device/vulkan/shader_kernel.h"

#include <dlfcn.h>
#include <unwind.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "device/parameters.h"
#include "device/vulkan/pipeline.h"
#include "support/bytes.h"
#include "support/log.h"
#include "support/sizes.h"

namespace anywarp::vulkan {
namespace {

/// Sizes of dynamic shared memory that differ by less share a pipeline.
constexpr uint32_t kSharedStep = 256;

/// Drivers count a dispatch's workgroups in 32 bits.
constexpr uint64_t kMostWorkgroups = INT32_MAX;

bool mayPointIntoWindow(std::span<const std::byte> record, const AddressSpace& addresses) {
  return std::ranges::any_of(addressesIn(record.subspan(sizeof(gpu::LaunchHeader))),
                             [&](Address word) { return addresses.isNearWindow(word); });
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

bool isWithinDlopen() {
  bool found = false;
  const auto look = [](_Unwind_Context* frame, void* result) {
    *static_cast<bool*>(result) |=
        _Unwind_GetRegionStart(frame) == reinterpret_cast<uintptr_t>(&dlopen);
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(look, &found);
  return found;
}

}  // namespace

bool ShaderDispatch::uses(size_t offset) const {
  return std::ranges::binary_search(shader->pushedWords, offset);
}

ShaderKernel::ShaderKernel(const LogicalDevice& device, const AddressSpace& addresses,
                           const CompiledKernel& compiled, std::string displayName)
    : device_(device),
      addresses_(addresses),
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
    device_.vk().vkDestroyPipeline(device_.handle(), pipeline, nullptr);
  }
}

std::unique_ptr<gpu::Dispatch> ShaderKernel::prepare(const Launch& launch) const {
  static std::atomic<uint64_t> lastGridId;
  const PhysicalDevice& physical = device_.physical();
  if (launch.cooperative || launch.cluster.value_or(Dim3{}).count() > 1) {
    fail(Status::NotSupported, "kernel {}: it cannot run on Vulkan, because it is launched {}.",
         name, launch.cooperative ? "cooperatively" : "in clusters");
  }
  const uint64_t inSubgroups =
      program_.needsSubgroups && physical.choosesSubgroups
          ? uint64_t{physical.mostSubgroups} * device_.traits().subgroupSize
          : UINT32_MAX;
  const auto mostThreads =
      std::min<uint64_t>({physical.limits.maxComputeWorkGroupInvocations,
                          physical.limits.maxComputeWorkGroupSize[0], inSubgroups});
  if (program_.invocations > mostThreads) {
    fail(Status::OutOfResources, "kernel {}: its block has {} threads, and {} allows it {}.", name,
         launch.block.count(), physical.adapter.name, mostThreads);
  }
  const bool hasShared = !program_.spilled.spirv.empty();
  const auto sharedBytes =
      static_cast<uint32_t>(roundUp(hasShared ? staticSharedBytes_ + launch.dynamicSharedBytes : 0,
                                    launch.dynamicSharedBytes != 0 ? kSharedStep : 16));
  const bool spills = sharedBytes + program_.resident.scratchBytes > physical.facts.sharedBytes;
  const uint32_t spillBytes = spills ? sharedBytes : 0;
  const Shader& shader = spills ? program_.spilled : program_.resident;

  auto dispatch = std::make_unique<ShaderDispatch>();
  dispatch->shader = &shader;
  dispatch->kernel = {launch.kernel, this};
  dispatch->block = launch.block;
  dispatch->arguments = recordOf(launch, shader);
  dispatch->readsArgumentsFromMemory = dispatch->uses(offsetof(gpu::LaunchHeader, record));
  dispatch->reports = dispatch->uses(offsetof(gpu::LaunchHeader, report));
  dispatch->prints = program_.prints;
  dispatch->grid = launch.grid;
  const auto [x, y, z] = physical.limits.maxComputeWorkGroupCount;
  dispatch->longestPart = {x, y, z};
  dispatch->mostBlocks = spills ? kSpillBytes / spillBytes : kMostWorkgroups;
  // Otherwise a part's workgroups can have their blocks' own numbers.
  dispatch->split = spills || launch.grid.x > x || launch.grid.y > y || launch.grid.z > z;
  dispatch->header = {.bias = addresses_.bias(),
                      .window = addresses_.window(),
                      .translations = addresses_.translations(),
                      .gridId = ++lastGridId,
                      .gridSize = {launch.grid.x, launch.grid.y, launch.grid.z},
                      .dynamicSharedBytes = launch.dynamicSharedBytes,
                      .spillBytes = spillBytes,
                      .explicitCluster = launch.cluster.has_value()};
  const Variant variant{std::max(shader.scratchBytes + sharedBytes - spillBytes, 16U),
                        dispatch->split, mayPointIntoWindow(dispatch->arguments, addresses_),
                        hasAnyBit(dispatch->arguments, program_.alignmentMasks), spills};
  dispatch->pipeline = pipelineFor(variant, shader);
  return dispatch;
}

std::vector<std::byte> ShaderKernel::recordOf(const Launch& launch, const Shader& shader) const {
  const size_t parameters = gpu::parameterOffset(program_.variables);
  std::vector<std::byte> record(parameters + roundUp(launch.parameters.size(), sizeof(uint64_t)));
  if (program_.variables != 0) {
    std::memcpy(&record[sizeof(gpu::LaunchHeader)], launch.variables->data(),
                program_.variables * sizeof(Address));
  }
  std::ranges::copy(launch.parameters, record.begin() + parameters);
  if (!shader.pushedWords.empty()) {
    record.resize(std::max(record.size(), shader.pushedWords.back() + sizeof(uint32_t)));
  }
  return record;
}

VkPipeline ShaderKernel::pipelineFor(const Variant& variant, const Shader& shader) const {
  const std::scoped_lock lock(mutex_);
  VkPipeline& pipeline = pipelines_[variant];
  if (pipeline != nullptr) {
    return pipeline;
  }
  if (failure_) {
    throw Error(*failure_);
  }
  // Lavapipe compiles at the first dispatch, on a thread that then needs the dynamic loader's lock.
  if (device_.traits().lavapipe && isWithinDlopen()) {
    fail(Status::NotSupported,
         "kernel {}: it cannot run on lavapipe, because a library launches it as it is loaded.",
         name);
  }
  if (&shader == &program_.spilled) {
    logLine(device_.traits().hardware ? LogLevel::Warning : LogLevel::Info,
            "kernel {} needs more shared memory than the device's {} KiB, and keeps it in slower "
            "memory",
            name, device_.physical().facts.sharedBytes >> 10);
  }
  try {
    pipeline = createPipeline(device_, shader.spirv, std::span(variant).first<4>(),
                              program_.needsSubgroups);
  } catch (const Error& error) {
    throw Error(
        failure_.emplace(Status::CompilerFailed, formatted("kernel {}: {}", name, error.what())));
  }
  return pipeline;
}

}  // namespace anywarp::vulkan
