#include "compiler/compile.h"

#include "compiler/amdgpu/backend.h"
#include "compiler/cpu/backend.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/lower/lower.h"
#include "compiler/spirv/backend.h"
#include "support/bytes.h"

namespace anywarp::compiler {
namespace {

constexpr std::array kBackEnds{&kCpuBackEnd, &kSpirvBackEnd, &kAmdgpuBackEnd};

CompiledKernel compileOrThrow(const CompileRequest& request) {
  setLlvmOptions();
  const auto lower = [&](llvm::LLVMContext& context, Scrutiny scrutiny) {
    context.setDiscardValueNames(request.passes.dump.empty());
    return lowerKernel(decode<ptx::KernelSource>(request.source), context, scrutiny);
  };
  if (request.target.backend == kNoBackend) {
    llvm::LLVMContext context;
    return {.staticSharedBytes = lower(context, Scrutiny::None).staticSharedBytes};
  }
  const auto* backEnd = std::ranges::find(kBackEnds, request.target.backend, &BackEnd::name);
  require(backEnd != kBackEnds.end(), "the request names a known back end");
  const auto lowerAndValidate = [&](llvm::LLVMContext& context, Scrutiny scrutiny) {
    ThreadModule thread = lower(context, scrutiny);
    validate(*thread.module, "lower", &kThreadIr);
    return thread;
  };
  return (*backEnd)->compile(
      {request.target.options, request.passes, lowerAndValidate, request.drafting, request.known});
}

}  // namespace

std::span<const BackEnd* const> backEnds() { return kBackEnds; }

CompileResponse compile(const CompileRequest& request) {
  try {
    return {.succeeded = true, .kernel = compileOrThrow(request)};
  } catch (const Error& error) {
    return {.status = error.status(), .message = error.what()};
  } catch (const std::exception& error) {
    return {.status = Status::CompilerFailed, .message = error.what()};
  }
}

}  // namespace anywarp::compiler
