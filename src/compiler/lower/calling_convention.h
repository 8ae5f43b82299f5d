// Arguments and results travel by value, cut into integers called words.
#pragma once

#include "compiler/ir/llvm.h"
#include "ptx/syntax.h"

namespace anywarp::compiler::lowering {

struct Word {
  uint32_t offset;  // in bytes
  uint32_t width;   // in bits
};

llvm::SmallVector<Word> wordsOf(const ptx::Variable& parameter);

llvm::FunctionType* functionTypeOf(const ptx::Signature& signature, llvm::LLVMContext& context);

}  // namespace anywarp::compiler::lowering
