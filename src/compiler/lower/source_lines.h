#pragma once

#include <llvm/IR/DIBuilder.h>

#include <map>

#include "compiler/lower/module_scope.h"

namespace anywarp::compiler::lowering {

/// Turns .loc directives into debug locations. Until a function has one, its lines are the PTX's.
class SourceLines {
 public:
  SourceLines(const ptx::KernelSource& source, llvm::Module& module);

  void enter(const Global& function);
  void moveTo(const ptx::Location& location);
  llvm::DebugLoc locate(const ptx::Instruction& instruction);
  void finish() { builder_.finalize(); }

 private:
  llvm::DISubprogram* newSubprogram(llvm::StringRef symbol, llvm::DIFile* file);

  llvm::DIBuilder builder_;
  llvm::DIFile* ptxFile_;
  std::map<std::pair<uint32_t, uint32_t>, llvm::DIFile*> files_;  // by unit and number
  llvm::DenseMap<llvm::DIFile*, llvm::DISubprogram*> inlined_;

  // Of the function that is being lowered.
  uint32_t unit_ = 0;
  llvm::DISubprogram* function_ = nullptr;
  llvm::DILocation* current_ = nullptr;
  std::map<ptx::SourcePosition, llvm::DILocation*> latest_;
};

}  // namespace anywarp::compiler::lowering
