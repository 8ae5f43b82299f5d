#include "compiler/spirv/lower/arithmetic.h"

#include "compiler/gpu/soft/soft_float.h"
#include "compiler/ir/validate.h"
#include "compiler/spirv/lower/exact_arithmetic.h"
#include "compiler/spirv/quirks/lavapipe.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::Instruction;
namespace intrinsics = llvm::Intrinsic;

struct DirectFunction {
  intrinsics::ID id;
  GLSLstd450 function;
};

constexpr std::array kDirectFunctions = std::to_array<DirectFunction>({
    {intrinsics::fabs, GLSLstd450FAbs},
    {intrinsics::floor, GLSLstd450Floor},
    {intrinsics::ceil, GLSLstd450Ceil},
    {intrinsics::trunc, GLSLstd450Trunc},
    {intrinsics::roundeven, GLSLstd450RoundEven},
    {intrinsics::minnum, GLSLstd450NMin},
    {intrinsics::maxnum, GLSLstd450NMax},
    {intrinsics::smin, GLSLstd450SMin},
    {intrinsics::smax, GLSLstd450SMax},
    {intrinsics::umin, GLSLstd450UMin},
    {intrinsics::umax, GLSLstd450UMax},
});

unsigned wholeWords(Expr x) { return x.width() <= 32 ? 32 : 64; }

/// SPIR-V for Vulkan has these for 32 bits only.
Expr countBits(intrinsics::ID id, Expr x) {
  const unsigned width = x.width();
  const Exprs words = split(x.resized(wholeWords(x)), 32);
  if (id == intrinsics::bitreverse) {
    Exprs reversed;
    for (const Expr word : llvm::reverse(words)) {
      reversed.push_back(instruction(spv::OpBitReverse, word.type(), {word}));
    }
    return (join(reversed) >> (wholeWords(x) - width)).resized(width);
  }
  // A search that finds nothing gives -1.
  const unsigned unfound = id == intrinsics::ctlz ? UINT32_MAX : width;
  Expr result = words[0].like(id == intrinsics::ctpop ? 0 : unfound);
  for (const auto [index, word] : llvm::enumerate(words)) {
    if (id == intrinsics::ctpop) {
      result = result + instruction(spv::OpBitCount, word.type(), {word});
    } else if (id == intrinsics::ctlz) {
      result = maximum(result, extended(GLSLstd450FindUMsb, {word}) | (32 * index), true);
    } else {
      result = minimum(result, extended(GLSLstd450FindILsb, {word}) | (32 * index), false);
    }
  }
  return (id == intrinsics::ctlz ? (width - 1) - result : result).resized(width);
}

Expr funnelShift(bool left, Expr high, Expr low, Expr count) {
  const unsigned width = high.width();
  const Expr by = count.with(count.builder().CreateURem(count.get(), count.like(width).get()));
  const Expr rest = (width - 1) - by;
  return left ? (high << by) | (low >> 1 >> rest) : (high << 1 << rest) | (low >> by);
}

/// The result of a sum, a difference or a product, and whether it has wrapped round.
std::pair<Expr, Expr> withOverflow(const llvm::BinaryOpIntrinsic& call, Expr a, Expr b) {
  llvm::IRBuilderBase& ir = a.builder();
  const Expr result(ir, ir.CreateBinOp(call.getBinaryOp(), a.get(), b.get()));
  if (call.getBinaryOp() == Instruction::Add) {
    return {result, call.isSigned() ? ((a ^ result) & (b ^ result)) < 0 : below(result, a)};
  }
  if (call.getBinaryOp() == Instruction::Sub) {
    return {result, call.isSigned() ? ((a ^ b) & (a ^ result)) < 0 : below(a, b)};
  }
  const Expr special = call.isSigned() ? (a == 0) | (a == -1) : a == 0;
  const Expr back(ir, ir.CreateBinOp(call.isSigned() ? Instruction::SDiv : Instruction::UDiv,
                                     result.get(), select(special, 1, a).get()));
  return {result, select(special, (a != 0) & (b == (uint64_t{1} << (a.width() - 1))), back != b)};
}

Expr saturated(const llvm::BinaryOpIntrinsic& call, Expr a, Expr b) {
  const auto [result, overflows] = withOverflow(call, a, b);
  const Expr limit = call.isSigned() ? shiftRight(a, a.width() - 1, true) ^ llvm::maxIntN(a.width())
                                     : a.like(call.getBinaryOp() == Instruction::Add ? -1 : 0);
  return select(overflows, limit, result);
}

Expr isInClasses(Expr x, uint64_t classes) {
  const llvm::fltSemantics& format = x.type()->getFltSemantics();
  const auto bitsOf = [](const llvm::APFloat& value) {
    return value.bitcastToAPInt().getZExtValue();
  };
  const uint64_t infinity = bitsOf(llvm::APFloat::getInf(format));
  const uint64_t leastNormal = bitsOf(llvm::APFloat::getSmallestNormalized(format));
  const Expr size = x.bits() & llvm::maxIntN(x.width());
  const auto within = [&](uint64_t first, uint64_t end) {
    return below(size - first, end - first);
  };
  const auto has = [&](unsigned mask) { return integer(x.builder(), 1, (classes & mask) != 0); };
  const Expr wanted =
      select(x.bits() < 0, size.like(classes & llvm::fcNegative), classes & llvm::fcPositive);
  const auto is = [&](unsigned mask, Expr test) { return ((wanted & mask) != 0) & test; };
  const uint64_t leastQuiet = infinity + leastNormal / 2;
  return (has(llvm::fcSNan) & within(infinity + 1, leastQuiet)) |
         (has(llvm::fcQNan) & (size >= leastQuiet)) | is(llvm::fcInf, size == infinity) |
         is(llvm::fcNormal, within(leastNormal, infinity)) |
         is(llvm::fcSubnormal, within(1, leastNormal)) | is(llvm::fcZero, size == 0);
}

bool isWidenedHalf(Expr x) {
  const auto* cast = llvm::dyn_cast<llvm::FPExtInst>(x.get());
  return cast != nullptr && cast->getSrcTy()->isHalfTy();
}

class ArithmeticLowering {
 public:
  explicit ArithmeticLowering(const Traits& traits) : traits_(traits) {}

  std::optional<Expr> operator()(llvm::IRBuilderBase& ir, Instruction& operation) const {
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&operation);
    if (call == nullptr && !operation.isBinaryOp() && !operation.isUnaryOp() &&
        !operation.isCast() && !llvm::isa<llvm::CmpInst>(operation)) {
      return std::nullopt;
    }
    if (operation.getType()->isVoidTy()) {
      return Expr();  // a hint
    }
    const Exprs in = operandsOf(ir, operation);
    if (operation.getOpcode() != Instruction::BitCast &&
        (operation.getType()->isHalfTy() || in[0].type()->isHalfTy())) {
      return lowerHalves(operation, in);
    }
    if (call != nullptr) {
      return lowerIntrinsic(*call, in);
    }
    if (operation.getOpcode() == Instruction::FDiv) {
      return quotient(in[0], in[1]);
    }
    if (operation.getOpcode() == Instruction::SRem) {  // Vulkan's is undefined below zero
      return in[0] - in[1] * in[0].with(ir.CreateSDiv(in[0].get(), in[1].get()));
    }
    return std::nullopt;
  }

 private:
  /// A double holds a quotient or a root of floats so closely that it rounds the same.
  Expr quotient(Expr a, Expr b) const {
    if (needsSoftFma(traits_, a.width())) {
      return soft::divide(a, b);
    }
    return traits_.hasFma(a.width()) ? exactQuotient(a, b)
                                     : (a.converted(64) / b.converted(64)).converted(32);
  }

  Expr root(Expr x) const {
    if (needsSoftFma(traits_, x.width())) {
      return soft::root(x);
    }
    return traits_.hasFma(x.width()) ? exactSquareRoot(x)
                                     : squareRoot(x.converted(64)).converted(32);
  }

  /// A float holds the result of an operation on halves so closely that it rounds the same.
  std::optional<Expr> lowerHalves(Instruction& operation, Exprs in) const {
    llvm::IRBuilderBase& ir = in[0].builder();
    if (operation.getOpcode() == Instruction::FPTrunc && in[0].width() == 32) {
      return traits_.halves ? std::nullopt : std::optional(nearestHalfBits(in[0]).asFloat());
    }
    if (operation.getOpcode() == Instruction::FPExt) {
      if (!operation.getType()->isFloatTy()) {
        return in[0].converted(32).converted(64);
      }
      if (traits_.halves) {
        return std::nullopt;
      }
      const Expr pair = extended(GLSLstd450UnpackHalf2x16, {in[0].bits().resized(32)},
                                 llvm::FixedVectorType::get(ir.getFloatTy(), 2));
      return instruction(spv::OpVectorExtractDynamic, ir.getFloatTy(), {pair, integer(ir, 32, 0)});
    }
    const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&operation);
    const intrinsics::ID id = call != nullptr ? call->getIntrinsicID() : intrinsics::not_intrinsic;
    if (operation.getOpcode() == Instruction::FNeg || id == intrinsics::fabs) {
      return (call == nullptr ? in[0].bits() ^ 0x8000 : in[0].bits() & 0x7FFF).asFloat();
    }
    if (id == intrinsics::copysign || id == intrinsics::is_fpclass) {
      return lowerIntrinsic(*call, in);
    }
    for (Expr& operand : in) {
      operand = operand.type()->isHalfTy() ? operand.converted(32) : operand;
    }
    if (call != nullptr) {
      return Expr(ir, ir.CreateIntrinsic(ir.getFloatTy(), id, valuesOf(in))).converted(16);
    }
    Instruction* wide = operation.clone();
    for (const auto [index, operand] : llvm::enumerate(in)) {
      wide->setOperand(index, operand.get());
    }
    if (!operation.getType()->isHalfTy()) {
      return Expr(ir, ir.Insert(wide));
    }
    wide->mutateType(ir.getFloatTy());
    return Expr(ir, ir.Insert(wide)).converted(16);
  }

  Expr fuse(const Exprs& in) const {
    if (traits_.fmaInstruction.at(in[0].width())) {
      return instruction(spv::OpFmaKHR, in[0].type(), in);
    }
    if (traits_.hasFma(in[0].width())) {
      return extended(GLSLstd450Fma, in);
    }
    if (isWidenedHalf(in[0]) && isWidenedHalf(in[1])) {
      return in[0] * in[1] + in[2];  // the product is exact
    }
    return needsSoftFma(traits_, in[0].width()) ? soft::multiplyAdd(in[0], in[1], in[2])
                                                : fmaThroughDoubles(in[0], in[1], in[2]);
  }

  Expr extremum(bool least, const Exprs& in) const {
    const Expr found = extended(least ? GLSLstd450NMin : GLSLstd450NMax, in);
    if (traits_.ordersZeros) {
      return found;
    }
    const Expr ofEquals = least ? in[0].bits() | in[1].bits() : in[0].bits() & in[1].bits();
    return select(in[0] == in[1], ofEquals.asFloat(), found);
  }

  Expr lowerIntrinsic(const llvm::IntrinsicInst& call, Exprs in) const {
    const intrinsics::ID id = call.getIntrinsicID();
    const unsigned width = in[0].width();
    if (const auto whole = traits_.lavapipe ? roundByFloor(id, in[0]) : std::nullopt) {
      return *whole;
    }
    if (const auto* direct = std::ranges::find(kDirectFunctions, id, &DirectFunction::id);
        direct != kDirectFunctions.end()) {
      if (in[0].isFloat()) {
        return extended(direct->function, in);
      }
      const bool isSigned = llvm::MinMaxIntrinsic::isSigned(id);
      const unsigned words = wholeWords(in[0]);
      return extended(direct->function,
                      {in[0].resized(words, isSigned), in[1].resized(words, isSigned)})
          .resized(width);
    }
    if (const auto* checked = llvm::dyn_cast<llvm::BinaryOpIntrinsic>(&call)) {
      if (llvm::isa<llvm::SaturatingInst>(call)) {
        return saturated(*checked, in[0], in[1]);
      }
      const auto [result, overflows] = withOverflow(*checked, in[0], in[1]);
      return pairOf(call.getType(), result, overflows);
    }
    switch (id) {
      case intrinsics::fma:
        return fuse(in);
      case intrinsics::sqrt:
        return root(in[0]);
      case intrinsics::minimumnum:
      case intrinsics::maximumnum:
        return extremum(id == intrinsics::minimumnum, in);
      case intrinsics::copysign: {
        const uint64_t size = llvm::maxIntN(width);
        return ((in[0].bits() & size) | (in[1].bits() & ~size)).asFloat();
      }
      case intrinsics::is_fpclass:
        return isInClasses(in[0], *in[1].constant());
      case intrinsics::abs:
        return maximum(in[0], -in[0], true);
      case intrinsics::ctpop:
      case intrinsics::ctlz:
      case intrinsics::cttz:
      case intrinsics::bitreverse:
        return countBits(id, in[0]);
      case intrinsics::bswap: {
        Exprs bytes = split(in[0], 8);
        std::ranges::reverse(bytes);
        return join(bytes);
      }
      case intrinsics::fshl:
      case intrinsics::fshr:
        return funnelShift(id == intrinsics::fshl, in[0], in[1], in[2]);
      case intrinsics::scmp:
      case intrinsics::ucmp: {
        const auto less = [&](Expr a, Expr b) {
          return (id == intrinsics::scmp ? a < b : below(a, b))
              .resized(call.getType()->getIntegerBitWidth());
        };
        return less(in[1], in[0]) - less(in[0], in[1]);
      }
      default:
        throw InternalError(formatted("the Vulkan back end cannot lower '{}'", describe(call)));
    }
  }

  const Traits& traits_;
};

}  // namespace

bool needsSoftFma(const Traits& traits, unsigned width) {
  return !traits.hasFma(width) && (width == 64 || !traits.doubles);
}

void lowerArithmetic(llvm::Function& kernel, const Traits& traits) {
  // One operation's lowering may use another.
  while (rewrite(kernel, ArithmeticLowering(traits))) {
  }
}

}  // namespace anywarp::compiler::spirv
