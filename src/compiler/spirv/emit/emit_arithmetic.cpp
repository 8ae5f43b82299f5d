#include "compiler/spirv/emit/emit.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::CmpInst;
using llvm::Instruction;

struct Spelling {
  unsigned code;  // an opcode or a predicate
  spv::Op op;
  spv::Op ofBooleans = spv::OpNop;
};

constexpr std::array kBinarySpellings = std::to_array<Spelling>({
    {Instruction::Add, spv::OpIAdd},
    {Instruction::Sub, spv::OpISub},
    {Instruction::Mul, spv::OpIMul},
    {Instruction::UDiv, spv::OpUDiv},
    {Instruction::SDiv, spv::OpSDiv},
    {Instruction::URem, spv::OpUMod},
    {Instruction::Shl, spv::OpShiftLeftLogical},
    {Instruction::LShr, spv::OpShiftRightLogical},
    {Instruction::AShr, spv::OpShiftRightArithmetic},
    {Instruction::And, spv::OpBitwiseAnd, spv::OpLogicalAnd},
    {Instruction::Or, spv::OpBitwiseOr, spv::OpLogicalOr},
    {Instruction::Xor, spv::OpBitwiseXor, spv::OpLogicalNotEqual},
    {Instruction::FAdd, spv::OpFAdd},
    {Instruction::FSub, spv::OpFSub},
    {Instruction::FMul, spv::OpFMul},
    {Instruction::FDiv, spv::OpFDiv},
});

constexpr std::array kComparisonSpellings = std::to_array<Spelling>({
    {CmpInst::ICMP_EQ, spv::OpIEqual},
    {CmpInst::ICMP_NE, spv::OpINotEqual},
    {CmpInst::ICMP_UGT, spv::OpUGreaterThan},
    {CmpInst::ICMP_UGE, spv::OpUGreaterThanEqual},
    {CmpInst::ICMP_ULT, spv::OpULessThan},
    {CmpInst::ICMP_ULE, spv::OpULessThanEqual},
    {CmpInst::ICMP_SGT, spv::OpSGreaterThan},
    {CmpInst::ICMP_SGE, spv::OpSGreaterThanEqual},
    {CmpInst::ICMP_SLT, spv::OpSLessThan},
    {CmpInst::ICMP_SLE, spv::OpSLessThanEqual},
    {CmpInst::FCMP_OEQ, spv::OpFOrdEqual},
    {CmpInst::FCMP_OGT, spv::OpFOrdGreaterThan},
    {CmpInst::FCMP_OGE, spv::OpFOrdGreaterThanEqual},
    {CmpInst::FCMP_OLT, spv::OpFOrdLessThan},
    {CmpInst::FCMP_OLE, spv::OpFOrdLessThanEqual},
    {CmpInst::FCMP_ONE, spv::OpFOrdNotEqual},
    {CmpInst::FCMP_UEQ, spv::OpFUnordEqual},
    {CmpInst::FCMP_UGT, spv::OpFUnordGreaterThan},
    {CmpInst::FCMP_UGE, spv::OpFUnordGreaterThanEqual},
    {CmpInst::FCMP_ULT, spv::OpFUnordLessThan},
    {CmpInst::FCMP_ULE, spv::OpFUnordLessThanEqual},
    {CmpInst::FCMP_UNE, spv::OpFUnordNotEqual},
});

const Spelling& spellingOf(llvm::ArrayRef<Spelling> table, unsigned code) {
  const auto* found = std::ranges::find(table, code, &Spelling::code);
  require(found != table.end(), "shader IR has only operations that SPIR-V has");
  return *found;
}

unsigned containerWidth(unsigned width) { return llvm::PowerOf2Ceil(std::max(width, 8U)); }

}  // namespace

unsigned Emitter::widthOf(llvm::Type* type) const { return layout_->getTypeSizeInBits(type); }

Id Emitter::integerOperand(const llvm::Value* value, bool isSigned) {
  const unsigned width = widthOf(value->getType());
  const unsigned whole = containerWidth(width);
  const Id type = integerType(width);
  if (width == 1) {
    return out_.value(spv::OpSelect, type,
                      {idOf(value), number(whole, isSigned ? 0xFF : 1), number(whole, 0)});
  }
  if (!isSigned || width == whole) {
    return idOf(value);
  }
  const Id spare = number(whole, whole - width);
  return out_.value(spv::OpShiftRightArithmetic, type,
                    {out_.value(spv::OpShiftLeftLogical, type, {idOf(value), spare}), spare});
}

Id Emitter::integerResult(Id id, unsigned width) {
  if (width == containerWidth(width)) {
    return id;
  }
  const Id masked =
      out_.value(spv::OpBitwiseAnd, integerType(width), {id, number(width, llvm::maxUIntN(width))});
  return width > 1
             ? masked
             : out_.value(spv::OpINotEqual, out_.type(spv::OpTypeBool), {masked, number(width, 0)});
}

Id Emitter::resize(Id id, unsigned from, unsigned to, bool isSigned) {
  return containerWidth(from) == containerWidth(to)
             ? id
             : out_.value(isSigned ? spv::OpSConvert : spv::OpUConvert, integerType(to), id);
}

Id Emitter::uncontracted(Id id) {
  out_.decorate(id, spv::DecorationNoContraction);
  return id;
}

Id Emitter::emitBinary(const Instruction& operation) {
  const Spelling& spelling = spellingOf(kBinarySpellings, operation.getOpcode());
  llvm::Type* type = operation.getType();
  const llvm::Value* a = operation.getOperand(0);
  const llvm::Value* b = operation.getOperand(1);
  if (type->isFloatingPointTy()) {
    return uncontracted(out_.value(spelling.op, typeOf(type), {idOf(a), idOf(b)}));
  }
  if (type->isIntegerTy(1) && spelling.ofBooleans != spv::OpNop) {
    return out_.value(spelling.ofBooleans, typeOf(type), {idOf(a), idOf(b)});
  }
  const bool divides = spelling.op == spv::OpSDiv;
  const Id result =
      out_.value(spelling.op, integerType(widthOf(type)),
                 {integerOperand(a, divides || spelling.op == spv::OpShiftRightArithmetic),
                  integerOperand(b, divides)});
  return integerResult(result, widthOf(type));
}

Id Emitter::emitComparison(const CmpInst& comparison) {
  const Id boolean = typeOf(comparison.getType());
  const llvm::Value* a = comparison.getOperand(0);
  const llvm::Value* b = comparison.getOperand(1);
  const CmpInst::Predicate predicate = comparison.getPredicate();
  if (predicate == CmpInst::FCMP_ORD || predicate == CmpInst::FCMP_UNO) {
    const Id either = out_.value(
        spv::OpLogicalOr, boolean,
        {out_.value(spv::OpIsNan, boolean, idOf(a)), out_.value(spv::OpIsNan, boolean, idOf(b))});
    return predicate == CmpInst::FCMP_UNO ? either : out_.value(spv::OpLogicalNot, boolean, either);
  }
  const spv::Op op = spellingOf(kComparisonSpellings, predicate).op;
  if (comparison.isFPPredicate()) {
    return out_.value(op, boolean, {idOf(a), idOf(b)});
  }
  return out_.value(
      op, boolean,
      {integerOperand(a, comparison.isSigned()), integerOperand(b, comparison.isSigned())});
}

Id Emitter::emitCast(const llvm::CastInst& cast) {
  const llvm::Value* source = cast.getOperand(0);
  const unsigned from = widthOf(source->getType());
  const unsigned to = widthOf(cast.getType());
  const Id type = typeOf(cast.getType());
  const bool isSigned = llvm::is_contained(
      {Instruction::SExt, Instruction::SIToFP, Instruction::FPToSI}, cast.getOpcode());
  if (from == 1 && cast.getType()->isIntegerTy()) {
    return out_.value(spv::OpSelect, type,
                      {idOf(source), number(to, isSigned ? llvm::maxUIntN(to) : 1), number(to, 0)});
  }
  switch (cast.getOpcode()) {
    case Instruction::BitCast:
      return type == typeOf(source->getType()) ? idOf(source)
                                               : out_.value(spv::OpBitcast, type, idOf(source));
    case Instruction::FPExt:
    case Instruction::FPTrunc:
      return uncontracted(out_.value(spv::OpFConvert, type, idOf(source)));
    case Instruction::SIToFP:
    case Instruction::UIToFP:
      return out_.value(isSigned ? spv::OpConvertSToF : spv::OpConvertUToF, type,
                        integerOperand(source, isSigned));
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      return integerResult(out_.value(isSigned ? spv::OpConvertFToS : spv::OpConvertFToU,
                                      integerType(to), idOf(source)),
                           to);
    default:
      return integerResult(resize(integerOperand(source, isSigned), from, to, isSigned), to);
  }
}

}  // namespace anywarp::compiler::spirv
