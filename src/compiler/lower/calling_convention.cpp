#include "compiler/lower/calling_convention.h"

#include <bit>

#include "compiler/ir/operation.h"
#include "ptx/limits.h"

namespace anywarp::compiler::lowering {
namespace {

llvm::SmallVector<llvm::Type*> wordTypes(const std::vector<ptx::Variable>& parameters,
                                         llvm::LLVMContext& context) {
  llvm::SmallVector<llvm::Type*> types;
  for (const ptx::Variable& parameter : parameters) {
    for (const Word word : wordsOf(parameter)) {
      types.push_back(llvm::Type::getIntNTy(context, word.width));
    }
  }
  return types;
}

}  // namespace

llvm::SmallVector<Word> wordsOf(const ptx::Variable& parameter) {
  const uint64_t bytes = parameter.bytes();
  if (bytes > ptx::kMaxParameterBytes) {
    ptx::failAtLine(parameter.line,
                    formatted("the parameter {} is larger than the limit of {} bytes",
                              parameter.name, ptx::kMaxParameterBytes),
                    Status::UnsupportedPtx);
  }
  if (bytes == 0) {
    ptx::failAtLine(
        parameter.line,
        formatted("the parameter {} has no size, which is not supported", parameter.name),
        Status::UnsupportedPtx);
  }
  if (parameter.type == ptx::Type::Pred) {
    return {{0, 1}};
  }
  // A word as wide as the alignment keeps a struct's pointers whole, and its floats apart.
  const uint64_t widest = std::clamp(parameter.alignment, 4U, 8U);
  llvm::SmallVector<Word> words;
  for (uint32_t offset = 0; offset < bytes;) {
    const uint32_t size = std::bit_floor(std::min(widest, bytes - offset));
    words.push_back({offset, size * 8});
    offset += size;
  }
  return words;
}

llvm::FunctionType* functionTypeOf(const ptx::Signature& signature, llvm::LLVMContext& context) {
  return llvm::FunctionType::get(resultType(context, wordTypes(signature.results, context)),
                                 wordTypes(signature.parameters, context), false);
}

}  // namespace anywarp::compiler::lowering
