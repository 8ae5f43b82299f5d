// Logic, shifts and bit fields (ISA 9.7.1.14 to 9.7.1.22, 9.7.8 and 9.7.9.7).
#include "compiler/ir/operation.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kLogicTypes = {Type::Pred, Type::B16, Type::B32, Type::B64};
constexpr std::array kWideBits = {Type::B32, Type::B64};
constexpr std::array kWideIntegers = {Type::U32, Type::U64, Type::S32, Type::S64};

/// Shifts by an unsigned 32-bit count of any size.
Expr clampedShiftLeft(Expr value, Expr count) {
  const Expr shifted = value << (count & (value.width() - 1)).resized(value.width());
  return select(below(count, value.width()), shifted, 0);
}

Expr clampedShiftRight(Expr value, Expr count, bool isSigned) {
  const Expr inRange = below(count, value.width());
  if (isSigned) {
    return shiftRight(value, select(inRange, count, value.width() - 1).resized(value.width()),
                      true);
  }
  return select(inRange, value >> (count & (value.width() - 1)).resized(value.width()), 0);
}

/// `count` ones in an integer like `model`.
Expr lowMask(Expr model, Expr count) { return ~clampedShiftLeft(model.like(-1), count); }

/// A count that .wrap cuts to five bits. With .clamp it stays as it is.
Expr readCount(Site& site, size_t index, bool wraps) {
  const Expr count = site.read(index, Type::U32);
  return wraps ? count & 31 : count;
}

bool takeWrap(Site& site) { return site.expectAny({"wrap", "clamp"}) == "wrap"; }

template <Expr (*kCombine)(const Term&, const Term&)>
void lowerLogic(Site& site) {
  const Type type = site.type(kLogicTypes);
  const Expr a = site.read(1, type);
  site.write(0, kCombine(a, site.read(2, type)));
}

void lowerNot(Site& site) { site.write(0, ~site.read(1, site.type(kLogicTypes))); }

void lowerLogicalNot(Site& site) {
  const Expr a = site.read(1, site.type({Type::B16, Type::B32, Type::B64}));
  site.write(0, (a == 0).resized(a.width()));
}

/// Shannon expansion of a truth table, in which the first input is the most significant.
Expr lookUp(llvm::ArrayRef<Expr> inputs, uint64_t table, Expr model) {
  if (inputs.empty()) {
    return model.like(table != 0 ? -1 : 0);
  }
  const unsigned half = 1U << (inputs.size() - 1);
  const auto mask = llvm::maskTrailingOnes<uint64_t>(half);
  const uint64_t whenClear = table & mask;
  const uint64_t whenSet = table >> half;
  const Expr x = inputs.front();
  const auto rest = [&](uint64_t part) { return lookUp(inputs.drop_front(), part, model); };
  if (whenClear == whenSet) {
    return rest(whenSet);
  }
  if (whenClear == 0 || whenSet == 0) {
    return (whenClear == 0 ? x : ~x) & rest(whenClear | whenSet);
  }
  if (whenClear == mask || whenSet == mask) {
    return (whenSet == mask ? x : ~x) | rest(whenClear & whenSet);
  }
  const Expr difference = x & rest(whenClear ^ whenSet);
  return difference ^ rest(whenClear);
}

void lowerLookUp(Site& site) {
  const Type type = site.type({Type::B32});
  const Exprs inputs = {site.read(1, type), site.read(2, type), site.read(3, type)};
  const Expr result = lookUp(inputs, site.immediate(4) & 0xFF, inputs[0]);
  const std::string_view combination = site.takeAny({"and", "or"});
  if (combination.empty()) {
    site.write(0, result);
    return;
  }
  const Expr q = site.read(5, Type::Pred);
  site.writePair(0, result,
                 [&] { return combination == "and" ? (result != 0) & q : (result != 0) | q; });
}

void lowerShiftLeft(Site& site) {
  const Expr a = site.read(1, site.type({Type::B16, Type::B32, Type::B64}));
  site.write(0, clampedShiftLeft(a, site.read(2, Type::U32)));
}

void lowerShiftRight(Site& site) {
  const Type type = site.type({Type::B16, Type::B32, Type::B64, Type::U16, Type::U32, Type::U64,
                               Type::S16, Type::S32, Type::S64});
  const Expr a = site.read(1, type);
  site.write(0, clampedShiftRight(a, site.read(2, Type::U32), ptx::isSigned(type)));
}

void lowerFunnelShift(Site& site) {
  const Type type = site.type({Type::B32});
  const bool left = site.expectAny({"l", "r"}) == "l";
  const Expr low = site.read(1, type);
  const Expr high = site.read(2, type);
  const Expr count = site.read(3, Type::U32);
  const Expr wrapped =
      low.with(site.builder().CreateIntrinsic(left ? llvm::Intrinsic::fshl : llvm::Intrinsic::fshr,
                                              {low.type()}, valuesOf({high, low, count})));
  site.write(0, takeWrap(site) ? wrapped : select(below(count, 32), wrapped, left ? low : high));
}

template <Expr (*kCount)(Expr)>
void lowerCount(Site& site) {
  site.write(0, kCount(site.read(1, site.type(kWideBits))).resized(32));
}

void lowerReverse(Site& site) {
  site.write(0, apply(llvm::Intrinsic::bitreverse, site.read(1, site.type(kWideBits))));
}

void lowerFindHighest(Site& site) {
  const Type type = site.type(kWideIntegers);
  const Expr a = site.read(1, type);
  const Expr significant = ptx::isSigned(type) ? a ^ shiftRight(a, a.width() - 1, true) : a;
  const Expr zeros = leadingZeros(significant).resized(32);
  site.write(0,
             site.take("shiftamt") ? select(significant == 0, -1, zeros) : (a.width() - 1) - zeros);
}

/// Where the set bit lies that has `rank` set bits below it, by bisection. -1 if there is none.
Expr findSetBit(Expr mask, Expr rank) {
  Expr position = mask.like(0);
  for (unsigned step = 16; step > 0; step /= 2) {
    const Expr lower = populationCount(mask & ((1 << (position + step)) - 1));
    position = select(below(rank, lower), position, position + step);
  }
  return select(below(rank, populationCount(mask)), position, -1);
}

void lowerFindNth(Site& site) {
  const Exprs operands = {site.read(1, site.type({Type::B32})), site.read(2, Type::U32),
                          site.read(3, Type::S32)};
  site.write(0, callOperation("fns.b32", operands, [](const Exprs& in) {
               const Expr base = in[1] & 31;
               const Expr offset = in[2];
               const Expr before = populationCount(in[0] & ((1 << base) - 1));
               const Expr here = (in[0] >> base) & 1;
               const Expr rank = before + select(offset > 0, offset - 1, here + offset);
               return select(offset == 0, select(here != 0, base, -1), findSetBit(in[0], rank));
             }));
}

/// The low `length` bits, extended. `length` is unsigned, and may be 0 or beyond the width.
Expr extendField(Expr value, Expr length, bool isSigned) {
  if (!isSigned) {
    return value & lowMask(value, length);
  }
  const Expr unused = select(below(length, value.width()), value.width() - length, 0);
  return clampedShiftRight(clampedShiftLeft(value, unused), unused, true);
}

void lowerExtract(Site& site) {
  const Type type = site.type(kWideIntegers);
  const Expr a = site.read(1, type);
  const Expr shifted = clampedShiftRight(a, site.read(2, Type::U32) & 0xFF, ptx::isSigned(type));
  site.write(0, extendField(shifted, site.read(3, Type::U32) & 0xFF, ptx::isSigned(type)));
}

void lowerInsert(Site& site) {
  const Type type = site.type(kWideBits);
  const Expr a = site.read(1, type);
  const Expr b = site.read(2, type);
  const Expr position = site.read(3, Type::U32) & 0xFF;
  const Expr mask = clampedShiftLeft(lowMask(a, site.read(4, Type::U32) & 0xFF), position);
  const Expr inserted = clampedShiftLeft(a, position) & mask;
  site.write(0, inserted | (b & ~mask));
}

void lowerExtend(Site& site) {
  const Type type = site.type({Type::U32, Type::S32});
  const Expr a = site.read(1, type);
  site.write(0, extendField(a, readCount(site, 2, takeWrap(site)), ptx::isSigned(type)));
}

void lowerMask(Site& site) {
  site.type({Type::B32});
  const bool wraps = takeWrap(site);
  const Expr position = readCount(site, 1, wraps);
  site.write(0, clampedShiftLeft(lowMask(position, readCount(site, 2, wraps)), position));
}

// For each mode, the generic selector that each value of c[1:0] stands for, in 16 bits each.
constexpr std::array kPermuteModes = std::to_array<Choice<uint64_t>>({
    {"f4e", 0x6543'5432'4321'3210},
    {"b4e", 0x0123'7012'6701'5670},
    {"rc8", 0x3333'2222'1111'0000},
    {"ecl", 0x3333'3222'3211'3210},
    {"ecr", 0x3210'2210'1110'0000},
    {"rc16", 0x3232'1010'3232'1010},
});

/// The operands are a, b and the selector.
Expr permuteBytes(const Exprs& in) {
  Expr result = in[0].like(0);
  for (unsigned i = 0; i < 4; ++i) {
    const Expr selector = in[2].field(4 * i, 4);
    const Expr source = select((selector & 4) != 0, in[1], in[0]);
    const Expr shifted = source >> ((selector & 3) << 3);
    const Expr byte = (selector & 8).constant() == 0
                          ? shifted
                          : select((selector & 8) != 0, shifted.field(7, 1, true), shifted);
    result = ((byte & 0xFF) << (8 * i)) | result;
  }
  return result;
}

void lowerPermute(Site& site) {
  const Type type = site.type({Type::B32});
  Exprs operands = {site.read(1, type), site.read(2, type), site.read(3, type)};
  if (const auto* mode = site.takeRow(kPermuteModes)) {
    operands[2] = (mode->value >> ((operands[2] & 3) << 4).resized(64)).resized(32);
  }
  const std::optional<uint64_t> selector = operands[2].constant();
  // In the open, one that interleaves the words' bytes would melt into the shifts around it.
  if (selector && (*selector & 0x8888) == 0 && ((*selector ^ *selector >> 4) & 0x404) == 0x404) {
    site.write(0, callOperation("prmt.b32.interleave", operands, permuteBytes));
    return;
  }
  site.write(0,
             selector ? permuteBytes(operands) : callOperation("prmt.b32", operands, permuteBytes));
}

constexpr std::array kBitForms = std::to_array<InstructionForm>({
    {"and", lowerLogic<operator&>},
    {"or", lowerLogic<operator| >},
    {"xor", lowerLogic<operator^ >},
    {"not", lowerNot},
    {"cnot", lowerLogicalNot},
    {"lop3", lowerLookUp},
    {"shl", lowerShiftLeft},
    {"shr", lowerShiftRight},
    {"shf", lowerFunnelShift},
    {"popc", lowerCount<populationCount>},
    {"clz", lowerCount<leadingZeros>},
    {"brev", lowerReverse},
    {"bfind", lowerFindHighest},
    {"fns", lowerFindNth},
    {"bfe", lowerExtract},
    {"bfi", lowerInsert},
    {"szext", lowerExtend},
    {"bmsk", lowerMask},
    {"prmt", lowerPermute},
});

}  // namespace

Family bitInstructions() { return kBitForms; }

}  // namespace anywarp::compiler::lowering
