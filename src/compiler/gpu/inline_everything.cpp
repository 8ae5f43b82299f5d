#include "compiler/gpu/inline_everything.h"

#include "compiler/gpu/gpu_ir.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/passes/inline_calls.h"
#include "compiler/passes/simplify.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

void inlineTheRest(llvm::Function& kernel) {
  for (llvm::Function* function : definedFunctions(*kernel.getParent())) {
    if (function == &kernel) {
      continue;
    }
    for (llvm::User* user : llvm::to_vector(function->users())) {
      llvm::InlineFunctionInfo info;
      const llvm::InlineResult result =
          llvm::InlineFunction(*llvm::cast<llvm::CallInst>(user), info, /*MergeAttributes=*/false,
                               /*CalleeAAR=*/nullptr, /*InsertLifetime=*/false);
      require(result.isSuccess(), "a function of thread IR can be inlined");
    }
    function->eraseFromParent();
  }
  recoverLocalPointers(kernel);
  runLlvmPasses(kernel, "early-cse,sroa<preserve-cfg>");
}

}  // namespace

void inlineEverything(const Pipeline& pipeline, llvm::Function& kernel) {
  if (isRecursive(kernel)) {
    throw Refusal("it is recursive");
  }
  inlineAndPromoteLocals(pipeline, kernel);
  if (definedFunctions(pipeline.module()).size() > 1) {
    pipeline.run("inline-everything", [&] { inlineTheRest(kernel); });
  }
}

}  // namespace anywarp::compiler
