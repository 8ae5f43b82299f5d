#include <cstring>

#include "device.h"
#include "feature_table.h"
#include "physical_device.h"
#include "rewrite_shader.h"
#include "settings.h"

struct VkShaderModule_T {
  pretend::Module module;
};

namespace pretend {
namespace {

constexpr std::array kNeeds = std::to_array<std::pair<spv::Capability, std::string_view>>({
    {spv::CapabilityFloat16, "shaderFloat16"},
    {spv::CapabilityFloat64, "shaderFloat64"},
    {spv::CapabilityCooperativeMatrixKHR, "cooperativeMatrix"},
    {spv::CapabilityAtomicFloat64AddEXT, "shaderBufferFloat64AtomicAdd"},
    {spv::CapabilityAtomicFloat16AddEXT, "VK_EXT_shader_atomic_float2"},
    {spv::CapabilityAtomicFloat32MinMaxEXT, "VK_EXT_shader_atomic_float2"},
    {spv::CapabilityFMAKHR, kFma},
});

void checkAtomic(const Device& device, const Module& module, spv::Op op, Id pointer) {
  const Instruction& pointerType = *module.declarationOf(module.typeOf(pointer));
  const Instruction& value = *module.declarationOf(pointerType.words[2]);
  const std::string place =
      pointerType.words[1] == spv::StorageClassWorkgroup ? "shaderShared" : "shaderBuffer";
  if (value.op == spv::OpTypeFloat) {
    device.requireEnabled(place + "Float" + std::to_string(value.words[1]) +
                          (op == spv::OpAtomicFAddEXT ? "AtomicAdd" : "Atomics"));
  } else if (value.words[1] == 64) {
    device.requireEnabled(place + "Int64Atomics");
  }
}

void checkFeatures(const Device& device, const Module& module) {
  for (const auto& [op, words] : module.declarations) {
    for (const auto& [capability, name] : kNeeds) {
      if (op == spv::OpCapability && words[0] == capability) {
        device.requireEnabled(name);
      }
    }
    if (op == spv::OpExecutionMode && words[1] == spv::ExecutionModeDenormFlushToZero) {
      require(words[2] == 32 && offers("shaderDenormFlushToZeroFloat32"),
              "a shader asks for flushing that the device does not promise");
    }
  }
  for (const auto& [op, words] : module.functions) {
    if ((op >= spv::OpAtomicLoad && op <= spv::OpAtomicXor) || op == spv::OpAtomicFAddEXT) {
      checkAtomic(device, module, op, words[op == spv::OpAtomicStore ? 0 : 2]);
    } else if (op == spv::OpReadClockKHR) {
      const bool isWide = module.declarationOf(words[2])->words[2] == spv::ScopeDevice;
      device.requireEnabled(isWide ? "shaderDeviceClock" : "shaderSubgroupClock");
    } else if (op == spv::OpFmaKHR) {
      device.requireEnabled("shaderFmaFloat" +
                            std::to_string(module.declarationOf(words[0])->words[1]));
    }
  }
}

/// The sizes in a module, once it is specialized.
class Sizes {
 public:
  Sizes(const Module& module, const VkSpecializationInfo* info) : module_(module) {
    for (const auto& [op, words] : module.declarations) {
      if (info == nullptr || op != spv::OpDecorate || words[1] != spv::DecorationSpecId) {
        continue;
      }
      for (const auto& entry : std::span(info->pMapEntries, info->mapEntryCount)) {
        if (entry.constantID == words[2]) {
          std::memcpy(&given_[words[0]], static_cast<const char*>(info->pData) + entry.offset,
                      std::min(entry.size, sizeof(uint64_t)));
        }
      }
    }
  }

  uint64_t valueOf(Id constant) const {
    const auto& [op, words] = *module_.declarationOf(constant);
    if (op != spv::OpSpecConstantOp) {
      return given_.contains(constant) ? given_.at(constant) : words.at(2);
    }
    switch (words[2]) {
      case spv::OpIAdd:
        return valueOf(words[3]) + valueOf(words[4]);
      case spv::OpIMul:
        return valueOf(words[3]) * valueOf(words[4]);
      case spv::OpUDiv:
        return valueOf(words[3]) / valueOf(words[4]);
      default:
        refuse("the layer cannot compute the length of an array");
    }
  }

  /// Without padding.
  uint64_t bytesOf(Id type) const {
    const auto& [op, words] = *module_.declarationOf(type);
    uint64_t sum = 0;
    switch (op) {
      case spv::OpTypeArray:
        return bytesOf(words[1]) * valueOf(words[2]);
      case spv::OpTypeVector:
        return bytesOf(words[1]) * words[2];
      case spv::OpTypeStruct:
        for (const Id member : std::span(words).subspan(1)) {
          sum += bytesOf(member);
        }
        return sum;
      default:
        return op == spv::OpTypeBool ? 4 : words.at(1) / 8;
    }
  }

 private:
  const Module& module_;
  std::map<Id, uint64_t> given_;
};

void checkLimits(const Module& module, const Sizes& sizes) {
  std::set<Id> blocks;
  uint64_t largestBlock = 0;  // blocks lie over each other
  uint64_t plainBytes = 0;
  for (const auto& [op, words] : module.declarations) {
    if (op == spv::OpExecutionMode && words[1] == spv::ExecutionModeLocalSize) {
      require(std::ranges::equal(std::span(words).subspan(2), profile().limits.workgroupSize,
                                 std::less_equal()) &&
                  words[2] * words[3] * words[4] <= 1024,
              "a workgroup is past maxComputeWorkGroupSize");
    } else if (op == spv::OpDecorate && words[1] == spv::DecorationBlock) {
      blocks.insert(words[0]);
    } else if (op == spv::OpVariable && words[2] == spv::StorageClassPushConstant) {
      require(sizes.bytesOf(module.declarationOf(words[0])->words[2]) <= profile().limits.pushBytes,
              "a shader is past maxPushConstantsSize");
    } else if (op == spv::OpVariable && words[2] == spv::StorageClassWorkgroup) {
      const Id type = module.declarationOf(words[0])->words[2];
      if (blocks.contains(type)) {
        largestBlock = std::max(largestBlock, sizes.bytesOf(type));
      } else {
        plainBytes += sizes.bytesOf(type);
      }
    }
  }
  require(largestBlock + plainBytes <= mostSharedBytes(),
          "a shader is past maxComputeSharedMemorySize");
}

void createModule(VkDevice device, const VkShaderModuleCreateInfo* info,
                  const VkAllocationCallbacks* /*allocator*/, VkShaderModule* out) {
  Module module({info->pCode, info->codeSize / sizeof(uint32_t)});
  checkFeatures(deviceOf(device), module);
  *out = new VkShaderModule_T{std::move(module)};
}

void createPipelines(VkDevice device, VkPipelineCache /*cache*/, uint32_t count,
                     const VkComputePipelineCreateInfo* infos,
                     const VkAllocationCallbacks* /*allocator*/, VkPipeline* out) {
  Engine& engine = deviceOf(device).engine;
  std::fill_n(out, count, nullptr);
  for (const VkComputePipelineCreateInfo& info : std::span(infos, count)) {
    Module module = info.stage.module->module;
    checkLimits(module, Sizes(module, info.stage.pSpecializationInfo));
    rewriteForLavapipe(module);
    if (settings().mayKill()) {
      makeKillable(module, engine.killSwitch());
    }
    *out++ = engine.createPipeline(info, module.code());
  }
}

void destroyPipeline(VkDevice device, VkPipeline pipeline,
                     const VkAllocationCallbacks* /*allocator*/) {
  deviceOf(device).engine.destroyPipeline(pipeline);
}

}  // namespace

EntryPoints pipelineEntryPoints() {
  return {
      PRETEND_ENTRY(vkCreateShaderModule, createModule),
      PRETEND_ENTRY(vkDestroyShaderModule, destroy<VkShaderModule>),
      PRETEND_ENTRY(vkCreateComputePipelines, createPipelines),
      PRETEND_ENTRY(vkDestroyPipeline, destroyPipeline),
  };
}

}  // namespace pretend
