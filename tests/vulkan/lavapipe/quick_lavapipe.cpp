// Lavapipe, spared two steps of LLVM's that take quadratic time, and so over ten minutes for an
// attention kernel. The shaders that it is given, and their results, stay the same.
//
// This library is the driver that the Vulkan loader opens. It needs lavapipe, whose entry points
// are found through it, and so it comes before LLVM when lavapipe's symbols are bound.
#include <dlfcn.h>
#include <llvm-c/Core.h>
#include <llvm-c/Transforms/PassBuilder.h>

#include <algorithm>
#include <string_view>
#include <vector>

namespace {

std::vector<LLVMValueRef> functionsOf(LLVMModuleRef module) {
  std::vector<LLVMValueRef> functions;
  for (LLVMValueRef each = LLVMGetFirstFunction(module); each != nullptr;
       each = LLVMGetNextFunction(each)) {
    functions.push_back(each);
  }
  return functions;
}

bool isGatherOrScatter(LLVMValueRef function) {
  size_t length = 0;
  const char* text = LLVMGetValueName2(function, &length);
  const std::string_view name(text, length);
  return name.starts_with("llvm.masked.gather.") || name.starts_with("llvm.masked.scatter.");
}

/// Fewer are expanded in no time, and then run faster than calls.
bool hasManyUses(LLVMValueRef value) {
  constexpr unsigned kMany = 100;
  unsigned count = 0;
  for (LLVMUseRef use = LLVMGetFirstUse(value); use != nullptr; use = LLVMGetNextUse(use)) {
    ++count;
  }
  return count >= kMany;
}

void outline(LLVMModuleRef module, LLVMValueRef intrinsic, LLVMBuilderRef builder) {
  LLVMTypeRef type = LLVMGlobalGetValueType(intrinsic);
  LLVMValueRef function = LLVMAddFunction(module, "access", type);
  LLVMSetLinkage(function, LLVMInternalLinkage);
  LLVMReplaceAllUsesWith(intrinsic, function);

  std::vector<LLVMValueRef> arguments(LLVMCountParams(function));
  LLVMGetParams(function, arguments.data());
  LLVMPositionBuilderAtEnd(
      builder, LLVMAppendBasicBlockInContext(LLVMGetModuleContext(module), function, ""));
  LLVMValueRef result =
      LLVMBuildCall2(builder, type, intrinsic, arguments.data(), arguments.size(), "");
  if (LLVMGetTypeKind(LLVMTypeOf(result)) == LLVMVoidTypeKind) {
    LLVMBuildRetVoid(builder);
  } else {
    LLVMBuildRet(builder, result);
  }
}

/// Each of a shader's loads and stores is one. Without AVX-512, LLVM expands it into a branch for
/// each lane, and then searches the function from its start. So they become calls.
void outlineGathersAndScatters(LLVMModuleRef module, LLVMBuilderRef builder) {
  std::vector<LLVMValueRef> intrinsics = functionsOf(module);
  std::erase_if(intrinsics, [](LLVMValueRef each) { return !isGatherOrScatter(each); });
  if (std::ranges::any_of(intrinsics, hasManyUses)) {
    for (LLVMValueRef intrinsic : intrinsics) {
      outline(module, intrinsic, builder);
    }
  }
}

/// Thousands of values are reloaded after a barrier, and LLVM compares each vector load with all
/// that no fence parts it from. These fences cost no instruction.
void partRunsOfLoads(LLVMValueRef function, LLVMBuilderRef builder) {
  constexpr unsigned kLongestRun = 128;
  for (LLVMBasicBlockRef block = LLVMGetFirstBasicBlock(function); block != nullptr;
       block = LLVMGetNextBasicBlock(block)) {
    unsigned loads = 0;
    for (LLVMValueRef each = LLVMGetFirstInstruction(block); each != nullptr;
         each = LLVMGetNextInstruction(each)) {
      if (LLVMIsALoadInst(each) != nullptr && ++loads % kLongestRun == 0) {
        LLVMPositionBuilderBefore(builder, each);
        LLVMBuildFence(builder, LLVMAtomicOrderingAcquireRelease, /*singleThread=*/1, "");
      }
    }
  }
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
[[gnu::visibility("default")]] LLVMErrorRef LLVMRunPasses(LLVMModuleRef module, const char* passes,
                                                          LLVMTargetMachineRef machine,
                                                          LLVMPassBuilderOptionsRef options) {
  auto* original = reinterpret_cast<decltype(&LLVMRunPasses)>(dlsym(RTLD_NEXT, "LLVMRunPasses"));
  LLVMErrorRef error = original(module, passes, machine, options);
  // Lavapipe's first pipeline only splits coroutines, and the second optimizes.
  if (std::string_view(passes).find("mem2reg") != std::string_view::npos) {
    LLVMBuilderRef builder = LLVMCreateBuilderInContext(LLVMGetModuleContext(module));
    outlineGathersAndScatters(module, builder);
    for (LLVMValueRef function : functionsOf(module)) {
      partRunsOfLoads(function, builder);
    }
    LLVMDisposeBuilder(builder);
  }
  return error;
}
