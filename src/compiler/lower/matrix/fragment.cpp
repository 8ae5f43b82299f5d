#include "compiler/lower/matrix/fragment.h"

namespace anywarp::compiler::lowering {
namespace {

Expr wholeWarp(llvm::IRBuilderBase& builder) { return integer(builder, 32, UINT32_MAX); }

}  // namespace

MatrixShape takeShape(Site& site, std::initializer_list<std::string_view> allowed) {
  site.expect("sync");
  site.take("aligned");
  llvm::StringRef name = site.expectAny(allowed);
  MatrixShape shape;
  for (uint32_t* extent : {&shape.m, &shape.n, &shape.k}) {
    name = name.substr(1);
    name.consumeInteger(10, *extent);
  }
  return shape;
}

Exprs readFragment(Site& site, size_t index, Type type, size_t count) {
  const unsigned width = MatrixShape::registerWidth(type);
  // A floating-point constant may stand in an accumulator.
  const Type held = type == Type::F32 || type == Type::F64 ? type : Type::B32;
  return site.readVector(site.operand(index), held, count * ptx::bitsOf(type) / width);
}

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

}  // namespace anywarp::compiler::lowering
