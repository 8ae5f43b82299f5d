#include "compiler/ir/matrix/lanes.h"

namespace anywarp::compiler {
namespace {

Expr wholeWarp(llvm::IRBuilderBase& builder) { return integer(builder, 32, UINT32_MAX); }

}  // namespace

Quad::Quad(llvm::IRBuilderBase& builder)
    : lane(emit(builder, Intrinsic::Lane)), group(lane >> 2), part(lane & 3) {}

Expr Quad::transposed(Expr tile) const {
  const Expr firstRow = part << 3;
  const Expr source = firstRow | (group >> 1);
  const Expr first = valueInLane(tile, source);
  const Expr second = valueInLane(tile, source | 4);
  const Expr low = (first & 0xFFFF) | (second << 16);
  const Expr high = (first >> 16) | (second & 0xFFFF0000);
  return select((group & 1) != 0, high, low);
}

Expr Quad::placeInRows(Expr rows, uint32_t tile) const {
  const Expr row = valueInLane(rows, group + 8 * tile);
  llvm::cast<llvm::CallInst>(row.get())->addFnAttr(
      llvm::Attribute::get(row.builder().getContext(), kSourceIsPresent));
  return row + (part << 2);
}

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
