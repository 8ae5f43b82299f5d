#include "compiler/check/sites.h"

#include <llvm/IR/DebugInfoMetadata.h>

namespace anywarp::compiler {
namespace {

llvm::Value* asServiceArgument(llvm::IRBuilderBase& builder, llvm::Value* value) {
  if (value == nullptr) {
    return builder.getInt64(0);
  }
  if (value->getType()->isPointerTy()) {
    return builder.CreatePtrToInt(value, builder.getInt64Ty());
  }
  llvm::Type* bits = builder.getIntNTy(value->getType()->getScalarSizeInBits());
  return builder.CreateZExtOrTrunc(builder.CreateBitCast(value, bits), builder.getInt64Ty());
}

}  // namespace

llvm::CallInst* callCheck(llvm::IRBuilderBase& builder, CheckTable& table, CheckSite site,
                          llvm::ArrayRef<llvm::Value*> arguments) {
  for (const llvm::DILocation* place = builder.getCurrentDebugLocation(); place != nullptr;
       place = place->getInlinedAt()) {
    site.places.push_back({place->getFilename().str(), place->getLine()});
  }
  llvm::SmallVector<llvm::Value*> words{builder.getInt64(table.sites.size())};
  for (llvm::Value* argument : arguments) {
    words.push_back(asServiceArgument(builder, argument));
  }
  table.sites.push_back(std::move(site));
  return callService(builder, Service::Check, words);
}

}  // namespace anywarp::compiler
