// Integer arithmetic, with carry chains (ISA 9.7.1 and 9.7.2).
#include "compiler/ir/numeric/dot_product.h"
#include "compiler/ir/operation.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kIntegers = {Type::U16, Type::U32, Type::U64, Type::S16, Type::S32, Type::S64};
constexpr std::array kIntegersAndPairs = {Type::U16, Type::U32, Type::U64,   Type::S16,
                                          Type::S32, Type::S64, Type::U16x2, Type::S16x2};
constexpr std::array kWords = {Type::U32, Type::S32};

void lowerPairwise(Site& site, Type type, llvm::function_ref<Expr(Expr, Expr)> compute) {
  const Exprs a = site.readElements(1, type);
  const Exprs b = site.readElements(2, type);
  Exprs results;
  for (size_t i = 0; i < a.size(); ++i) {
    results.push_back(compute(a[i], b[i]));
  }
  site.write(0, join(results));
}

/// The last step of add, sub and mad: .sat, the carry that addc, subc and madc take, and .cc.
/// A GPU computes a - b as a + ~b + 1, so against the ISA's text its flag is set if there is no
/// borrow.
Expr accumulate(Site& site, Type type, Expr a, Expr b, bool subtracts = false) {
  const bool takesCarry = site.instruction().opcode.ends_with('c');
  const bool setsCarry = ptx::bitsOf(type) >= 32 && !ptx::isPacked(type) && site.take("cc");
  if (type == Type::S32 && a.width() == 32 && !takesCarry && !setsCarry && site.take("sat")) {
    return apply(subtracts ? llvm::Intrinsic::ssub_sat : llvm::Intrinsic::sadd_sat, a, b);
  }
  const Expr partial = subtracts ? a - b : a + b;
  Expr result = partial;
  if (takesCarry) {
    const Expr carry = site.function().read(site.function().carry());
    result = subtracts ? partial - (~carry).resized(a.width()) : partial + carry.resized(a.width());
  }
  if (setsCarry) {
    const Expr first = subtracts ? below(a, b) : below(partial, a);
    const Expr second = subtracts ? below(partial, result) : below(result, partial);
    site.write(site.function().carry(), subtracts ? ~(first | second) : first | second);
  }
  return result;
}

template <bool kSubtracts>
void lowerAdd(Site& site) {
  const Type type = site.type(kIntegersAndPairs);
  lowerPairwise(site, type,
                [&](Expr a, Expr b) { return accumulate(site, type, a, b, kSubtracts); });
}

Expr wideProduct(Expr a, Expr b, bool isSigned) {
  const Expr wideA = a.resized(2 * a.width(), isSigned);
  return wideA * b.resized(2 * b.width(), isSigned);
}

Expr highProduct(Expr a, Expr b, bool isSigned) {
  if (a.width() < 64) {
    return (wideProduct(a, b, isSigned) >> a.width()).resized(a.width());
  }
  // An operation, or LLVM would recognize the pieces and make a 128-bit product of them.
  return callOperation(isSigned ? "mul.hi.s64" : "mul.hi.u64", {a, b}, [&](const Exprs& in) {
    const Exprs x = {in[0].field(0, 32), in[0] >> 32};
    const Exprs y = {in[1].field(0, 32), in[1] >> 32};
    const Expr first = x[1] * y[0] + ((x[0] * y[0]) >> 32);
    const Expr second = x[0] * y[1] + first.field(0, 32);
    const Expr high = x[1] * y[1] + (first >> 32) + (second >> 32);
    return isSigned ? high - select(in[0] < 0, in[1], 0) - select(in[1] < 0, in[0], 0) : high;
  });
}

Expr product(Site& site, Type type) {
  const Expr a = site.read(1, type);
  const Expr b = site.read(2, type);
  const std::string_view part =
      a.width() < 64 ? site.expectAny({"lo", "hi", "wide"}) : site.expectAny({"lo", "hi"});
  if (part == "lo") {
    return a * b;
  }
  return part == "hi" ? highProduct(a, b, ptx::isSigned(type))
                      : wideProduct(a, b, ptx::isSigned(type));
}

Expr product24(Site& site, Type type) {
  const bool isSigned = ptx::isSigned(type);
  const Expr a = site.read(1, type).field(0, 24, isSigned);
  const Expr b = site.read(2, type).field(0, 24, isSigned);
  return site.expectAny({"lo", "hi"}) == "lo" ? a * b
                                              : (wideProduct(a, b, isSigned) >> 16).resized(32);
}

template <Expr (*kProduct)(Site&, Type), const auto& kTypes>
void lowerMultiply(Site& site) {
  site.write(0, kProduct(site, site.type(kTypes)));
}

template <Expr (*kProduct)(Site&, Type), const auto& kTypes>
void lowerMultiplyAdd(Site& site) {
  const Type type = site.type(kTypes);
  const Expr term = kProduct(site, type);
  site.write(0, accumulate(site, type, term, site.read(3, unsignedType(term.width()))));
}

/// Division by zero gives all ones, as on NVIDIA's devices. The one signed overflow wraps.
template <bool kRemainder>
void lowerDivide(Site& site) {
  const Type type = site.type(kIntegers);
  const Expr a = site.read(1, type);
  const Expr b = site.read(2, type);
  Expr traps = b == 0;
  auto opcode = kRemainder ? llvm::Instruction::URem : llvm::Instruction::UDiv;
  if (ptx::isSigned(type)) {
    const Expr least = a == (uint64_t{1} << (a.width() - 1));
    traps = traps | select(b == -1, least, false);
    opcode = kRemainder ? llvm::Instruction::SRem : llvm::Instruction::SDiv;
  }
  const Expr result =
      a.with(site.builder().CreateBinOp(opcode, a.get(), select(traps, 1, b).get()));
  site.write(0, select(b == 0, -1, result));
}

void lowerAbsoluteDifference(Site& site) {
  const Type type = site.type(kIntegers);
  const Expr a = site.read(1, type);
  const Expr b = site.read(2, type);
  const Expr larger = maximum(a, b, ptx::isSigned(type));
  const Expr distance = larger - minimum(a, b, ptx::isSigned(type));
  site.write(0, distance + site.read(3, type));
}

void lowerAbsolute(Site& site) {
  site.write(0, magnitude(site.read(1, site.type({Type::S16, Type::S32, Type::S64}))));
}

void lowerNegate(Site& site) {
  site.write(0, -site.read(1, site.type({Type::S16, Type::S32, Type::S64})));
}

template <Expr (*kChoose)(const Term&, const Term&, bool)>
void lowerExtremum(Site& site) {
  const Type type = site.type(kIntegersAndPairs);
  const bool rectifies = (type == Type::S32 || type == Type::S16x2) && site.take("relu");
  lowerPairwise(site, type, [&](Expr a, Expr b) {
    const Expr chosen = kChoose(a, b, ptx::isSigned(type));
    return rectifies ? maximum(chosen, 0, true) : chosen;
  });
}

void lowerDotOfBytes(Site& site) {
  const Type aType = site.type(kWords);
  const Type bType = site.type(kWords);
  const Exprs in = {site.read(1, aType), site.read(2, bType), site.read(3, Type::B32)};
  site.write(0, dotOfBytes(in[0], ptx::isSigned(aType), in[1], ptx::isSigned(bType), in[2]));
}

/// Two halves of `a` times two of the bytes of `b`.
void lowerDotOfHalves(Site& site) {
  const unsigned firstByte = site.expectAny({"lo", "hi"}) == "hi" ? 2 : 0;
  const Type aType = site.type(kWords);
  const Type bType = site.type(kWords);
  const Expr a = site.read(1, aType);
  const Expr b = site.read(2, bType);
  Expr sum = site.read(3, Type::B32);
  for (unsigned i = 0; i < 2; ++i) {
    const Expr factor = a.field(16 * i, 16, ptx::isSigned(aType));
    sum = sum + factor * b.field(8 * (firstByte + i), 8, ptx::isSigned(bType));
  }
  site.write(0, sum);
}

constexpr InstructionForm integral(std::string_view opcode, void (*lower)(Site&)) {
  return {opcode, lower, Guarding::Select, Domain::Integer};
}

constexpr std::array kIntegerForms = {
    integral("add", lowerAdd<false>),
    integral("addc", lowerAdd<false>),
    integral("sub", lowerAdd<true>),
    integral("subc", lowerAdd<true>),
    integral("mul", lowerMultiply<product, kIntegers>),
    integral("mul24", lowerMultiply<product24, kWords>),
    integral("mad", lowerMultiplyAdd<product, kIntegers>),
    integral("madc", lowerMultiplyAdd<product, kIntegers>),
    integral("mad24", lowerMultiplyAdd<product24, kWords>),
    integral("div", lowerDivide<false>),
    integral("rem", lowerDivide<true>),
    integral("sad", lowerAbsoluteDifference),
    integral("abs", lowerAbsolute),
    integral("neg", lowerNegate),
    integral("min", lowerExtremum<minimum>),
    integral("max", lowerExtremum<maximum>),
    integral("dp4a", lowerDotOfBytes),
    integral("dp2a", lowerDotOfHalves),
};

}  // namespace

Family integerInstructions() { return kIntegerForms; }

}  // namespace anywarp::compiler::lowering
