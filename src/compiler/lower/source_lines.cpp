#include "compiler/lower/source_lines.h"

namespace anywarp::compiler::lowering {

SourceLines::SourceLines(const ptx::KernelSource& source, llvm::Module& module)
    : builder_(module), ptxFile_(builder_.createFile(kPtxFile, "")) {
  module.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  builder_.createCompileUnit(llvm::dwarf::DW_LANG_C_plus_plus, ptxFile_, "anywarp",
                             /*isOptimized=*/true, "", 0);
  for (const ptx::SourceFile& file : source.files) {
    files_[{file.unit, file.number}] = builder_.createFile(file.path, "");
  }
}

llvm::DISubprogram* SourceLines::newSubprogram(llvm::StringRef symbol, llvm::DIFile* file) {
  return builder_.createFunction(file, symbol, symbol, file, 0,
                                 builder_.createSubroutineType(builder_.getOrCreateTypeArray({})),
                                 0, llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition);
}

void SourceLines::enter(const Global& function) {
  unit_ = function.unit;
  function_ = newSubprogram(function.asFunction()->name, ptxFile_);
  function.function->setSubprogram(function_);
  current_ = nullptr;
  latest_.clear();
}

void SourceLines::moveTo(const ptx::Location& location) {
  const auto [number, line, column] = location.position;
  const auto file = files_.find({unit_, number});
  // Line 0 is for what the compiler has merged or moved. The line before is the best guess.
  if (file == files_.end() || line == 0) {
    return;
  }
  llvm::DILocation* caller = location.inlinedAt ? latest_[*location.inlinedAt] : nullptr;
  llvm::DILocalScope* scope = builder_.createLexicalBlockFile(function_, file->second);
  if (caller != nullptr) {
    llvm::DISubprogram*& callee = inlined_[file->second];
    scope = callee = callee != nullptr ? callee : newSubprogram("inlined", file->second);
  }
  current_ = llvm::DILocation::get(scope->getContext(), line, column, scope, caller);
  latest_[location.position] = current_;
}

llvm::DebugLoc SourceLines::locate(const ptx::Instruction& instruction) {
  return current_ != nullptr
             ? current_
             : llvm::DILocation::get(function_->getContext(), instruction.line, 0, function_);
}

}  // namespace anywarp::compiler::lowering
