#include "compiler/ir/results.h"

namespace anywarp::compiler {
namespace {

void redirectUses(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Use*> uses,
                  llvm::ArrayRef<llvm::Value*> results) {
  llvm::Value* whole = nullptr;
  llvm::SmallVector<llvm::Instruction*> replaced;
  for (llvm::Use* use : uses) {
    if (auto* member = llvm::dyn_cast<llvm::ExtractValueInst>(use->getUser())) {
      member->replaceAllUsesWith(results[member->getIndices().front()]);
      replaced.push_back(member);
      continue;
    }
    if (whole == nullptr) {
      whole = llvm::PoisonValue::get(use->get()->getType());
      for (const auto [index, result] : llvm::enumerate(results)) {
        whole = ir.CreateInsertValue(whole, result, index);
      }
    }
    use->set(whole);
  }
  llvm::for_each(replaced, [](llvm::Instruction* member) { member->eraseFromParent(); });
}

}  // namespace

void replaceResults(llvm::CallInst& call, llvm::ArrayRef<Expr> results) {
  redirectUses(results.front().builder(), llvm::to_vector(llvm::make_pointer_range(call.uses())),
               valuesOf(results));
  call.eraseFromParent();
}

llvm::SmallVector<llvm::Value*> separateResults(llvm::CallInst& call) {
  const auto uses = llvm::to_vector(llvm::make_pointer_range(call.uses()));
  llvm::IRBuilder<> ir(call.getNextNode());
  llvm::SmallVector<llvm::Value*> results;
  for (unsigned index = 0; index < call.getType()->getStructNumElements(); ++index) {
    results.push_back(ir.CreateExtractValue(&call, index));
  }
  redirectUses(ir, uses, results);
  return results;
}

}  // namespace anywarp::compiler
