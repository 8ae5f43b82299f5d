#include "compiler/check/watch_locals.h"

#include "compiler/check/sites.h"

namespace anywarp::compiler {

void watchLocals(llvm::Function& function, CheckTable& table) {
  llvm::BasicBlock& entry = function.getEntryBlock();
  llvm::IRBuilder<> builder(entry.getTerminator());
  llvm::SmallVector<llvm::AllocaInst*> variables;
  for (llvm::Instruction& instruction : entry) {
    if (instruction.hasMetadata(kVariableMetadata)) {
      variables.push_back(llvm::cast<llvm::AllocaInst>(&instruction));
    }
  }
  for (llvm::AllocaInst* memory : variables) {
    const uint32_t bytes = *memory->getAllocationSize(function.getDataLayout());
    const uint64_t guard = llvm::alignTo(kVariableGuardBytes, memory->getAlign());
    memory->setAllocatedType(llvm::ArrayType::get(builder.getInt8Ty(), guard + bytes + guard));
    llvm::Value* start = builder.CreatePtrAdd(memory, builder.getInt64(guard));
    memory->replaceUsesWithIf(start, [&](const llvm::Use& use) { return use.getUser() != start; });
    callCheck(builder, table, {.kind = CheckKind::EnterLocal, .bytes = bytes},
              builder.CreateAddrSpaceCast(start, builder.getPtrTy()));
  }
  for (llvm::BasicBlock& block : function) {
    builder.SetInsertPoint(block.getTerminator());
    const bool returns = llvm::isa<llvm::ReturnInst>(block.getTerminator());
    for (size_t left = returns ? variables.size() : 0; left > 0; --left) {
      callCheck(builder, table, {.kind = CheckKind::LeaveLocal});
    }
  }
}

}  // namespace anywarp::compiler
