#include "compiler/compile.h"

#include "compiler/cpu/backend.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/lower/lower.h"
#include "compiler/spirv/backend.h"
#include "support/bytes.h"

namespace anywarp::compiler {

CompileResponse compile(const CompileRequest& request) {
  try {
    setLlvmOptions();
    if (request.target.backend == kNoBackend) {
      llvm::LLVMContext context;
      context.setDiscardValueNames(true);
      lowerKernel(decode<ptx::KernelSource>(request.source), context);
      return {.succeeded = true};
    }
    if (request.target.backend == "vulkan") {
      return {.succeeded = true, .kernel = compileForVulkan(request)};
    }
    require(request.target.backend == "cpu", "the request names a known back end");
    return {.succeeded = true, .kernel = compileForCpu(request)};
  } catch (const Error& error) {
    return {.status = error.status(), .message = error.what()};
  } catch (const std::exception& error) {
    return {.status = Status::CompilerFailed, .message = error.what()};
  }
}

}  // namespace anywarp::compiler
