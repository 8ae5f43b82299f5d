#include "compiler/passes/simplify.h"

#include "compiler/ir/llvm_passes.h"
#include "compiler/passes/drop_flushes.h"
#include "compiler/passes/inline_calls.h"
#include "compiler/passes/shorten_roundings.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {

void promoteAndInline(const Pipeline& pipeline, llvm::Function& kernel) {
  promoteRegisters(pipeline);
  inlineAndPromoteLocals(pipeline, kernel);
}

void promoteRegisters(const Pipeline& pipeline) {
  llvm::Module& module = pipeline.module();
  pipeline.run("promote-registers", [&] { runLlvmPasses(module, "mem2reg,instsimplify"); });
  pipeline.optimizeEach("drop-flushes", dropFlushes);
  pipeline.optimizeEach("shorten-roundings", shortenRoundings);
}

void inlineAndPromoteLocals(const Pipeline& pipeline, llvm::Function& kernel) {
  llvm::Module& module = pipeline.module();
  pipeline.run("inline", [&] {
    inlineCalls(kernel);
    runLlvmPasses(module, "sroa<preserve-cfg>,early-cse");
  });
  pipeline.optimize("promote-locals", [&] {
    bool changed = false;
    for (llvm::Function* function : definedFunctions(module)) {
      changed |= recoverLocalPointers(*function);
    }
    if (changed) {
      runLlvmPasses(module, "early-cse,sroa<preserve-cfg>");
    }
  });
}

void simplify(llvm::Module& module) {
  runLlvmPasses(module,
                "sccp,instcombine<no-verify-fixpoint>,simplifycfg<bonus-inst-threshold=4>,"
                "early-cse,adce");
}

}  // namespace anywarp::compiler
