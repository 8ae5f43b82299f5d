#include "compiler/passes/inline_calls.h"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/CallGraph.h>

#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {
namespace {

/// How many instructions the copies of one function may add.
constexpr unsigned kGrowthLimit = 4000;
constexpr unsigned kNoInlineGrowthLimit = 600;
/// Smaller than this, a call costs as much code as the body.
constexpr unsigned kCallSize = 60;

constexpr const char* kKeptAttribute = "anywarp-keep-calls";

/// Whether its place in the kernel's control flow must be visible to the analyses.
bool synchronizes(const llvm::Function& function) {
  // The warp operations of these functions are .aligned: all lanes always take part.
  const bool aligned = function.getName().starts_with(kOperationPrefix);
  return llvm::any_of(llvm::instructions(function), [&](const llvm::Instruction& instruction) {
    const auto intrinsic = intrinsicOf(instruction);
    if (!intrinsic) {
      return instruction.isAtomic() || instruction.isVolatile();
    }
    return isBarrier(*intrinsic) || (takesMembers(*intrinsic) && !aligned) ||
           intrinsic == Intrinsic::Exit || intrinsic == Intrinsic::Sleep;
  });
}

bool worthInlining(const llvm::Function& function) {
  const unsigned size = function.getInstructionCount();
  const unsigned limit =
      function.hasFnAttribute(llvm::Attribute::NoInline) ? kNoInlineGrowthLimit : kGrowthLimit;
  return size <= kCallSize || (function.getNumUses() - 1) * size <= limit || synchronizes(function);
}

void inlineEverywhere(llvm::Function& function) {
  for (llvm::User* user : llvm::to_vector(function.users())) {
    llvm::InlineFunctionInfo info;
    const llvm::InlineResult result =
        llvm::InlineFunction(*llvm::cast<llvm::CallInst>(user), info, /*MergeAttributes=*/false,
                             /*CalleeAAR=*/nullptr, /*InsertLifetime=*/false);
    require(result.isSuccess(), "a function of thread IR can be inlined");
  }
}

}  // namespace

void inlineCalls(llvm::Function& kernel) {
  llvm::SmallVector<llvm::Function*> calleesFirst;
  llvm::SmallPtrSet<llvm::Function*, 16> reached;
  {
    llvm::CallGraph graph(*kernel.getParent());
    for (auto component = llvm::scc_begin(graph[&kernel]); !component.isAtEnd(); ++component) {
      for (const llvm::CallGraphNode* node : *component) {
        llvm::Function* function = node->getFunction();
        reached.insert(function);
        if (function != nullptr && function != &kernel && !function->isDeclaration() &&
            !component.hasCycle()) {
          calleesFirst.push_back(function);
        }
      }
    }
  }
  llvm::SmallVector<llvm::Function*> unused = definedFunctions(*kernel.getParent());
  llvm::erase_if(unused, [&](llvm::Function* function) { return reached.contains(function); });
  for (llvm::Function* function : unused) {
    function->dropAllReferences();
  }
  for (llvm::Function* function : unused) {
    function->eraseFromParent();
  }
  for (llvm::Function* function : calleesFirst) {
    if (!function->hasFnAttribute(kKeptAttribute) && worthInlining(*function)) {
      inlineEverywhere(*function);
      function->eraseFromParent();
    }
  }
}

void keepCallsOf(llvm::Function& function) { function.addFnAttr(kKeptAttribute); }

bool isRecursive(llvm::Function& kernel) {
  llvm::CallGraph graph(*kernel.getParent());
  for (auto component = llvm::scc_begin(graph[&kernel]); !component.isAtEnd(); ++component) {
    if (component.hasCycle()) {
      return true;
    }
  }
  return false;
}

}  // namespace anywarp::compiler
