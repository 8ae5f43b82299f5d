#include "compiler/ir/matrix/lanes.h"

namespace anywarp::compiler {
namespace {

Expr wholeWarp(llvm::IRBuilderBase& builder) { return integer(builder, 32, UINT32_MAX); }

}  // namespace

Quad::Quad(llvm::IRBuilderBase& builder)
    : lane(emit(builder, Intrinsic::Lane)), group(lane >> 2), part(lane & 3) {}

Expr valueInLane(Expr value, Expr lane) {
  Exprs words = split(value, 32);
  for (Expr& word : words) {
    word = emit(value.builder(), Intrinsic::Shuffle, {wholeWarp(value.builder()), word, lane});
  }
  return value.isFloat() ? join(words).asFloat() : join(words);
}

void emitWarpWideAccess(llvm::IRBuilderBase& builder, llvm::function_ref<void()> access) {
  emit(builder, Intrinsic::WarpSync, {wholeWarp(builder)});
  access();
  emit(builder, Intrinsic::WarpSync, {wholeWarp(builder)});
}

}  // namespace anywarp::compiler
