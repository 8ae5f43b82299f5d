// Scalar and SIMD video instructions (ISA 9.7.18).
#include "compiler/ir/numeric/integer_range.h"
#include "compiler/lower/families/comparison.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kVideoTypes = {Type::U32, Type::S32};

// Operations on signed values that are wide enough not to overflow.
using Operation = Expr (*)(Site& site, Expr a, Expr b);

Expr sum(Site& /*site*/, Expr a, Expr b) { return a + b; }
Expr difference(Site& /*site*/, Expr a, Expr b) { return a - b; }
Expr distance(Site& /*site*/, Expr a, Expr b) { return magnitude(a - b); }
Expr least(Site& /*site*/, Expr a, Expr b) { return minimum(a, b, true); }
Expr greatest(Site& /*site*/, Expr a, Expr b) { return maximum(a, b, true); }

/// A half is rounded away from zero.
Expr average(Site& /*site*/, Expr a, Expr b) {
  const Expr total = a + b;
  return shiftRight(total + (total >= 0).resized(total.width()), 1, true);
}

Expr shiftCount(Site& site, Expr count) {
  return site.expectAny({"clamp", "wrap"}) == "wrap" ? count & 31 : minimum(count, 32, false);
}

/// The result has 34 bits.
Expr shiftedLeft(Site& site, Expr a, Expr b) {
  return (a << shiftCount(site, b)).field(0, 34, true);
}

Expr shiftedRight(Site& site, Expr a, Expr b) { return shiftRight(a, shiftCount(site, b), true); }

/// What the scalar and the SIMD instructions share: their types, and how a result comes about.
class Computation {
 public:
  /// Without an `operation` it is vset, whose result is unsigned.
  Computation(Site& site, Operation operation)
      : resultIsSigned(operation != nullptr && ptx::isSigned(site.type(kVideoTypes))),
        aIsSigned(ptx::isSigned(site.type(kVideoTypes))),
        bIsSigned(ptx::isSigned(site.type(kVideoTypes))),
        site_(site),
        operation_(operation),
        comparison_(operation == nullptr ? takeComparison(site, Type::S32)
                                         : llvm::CmpInst::ICMP_EQ),
        saturates_(operation != nullptr && site.take("sat")) {}

  /// `width` is that of the destination.
  Expr operator()(Expr a, Expr b, unsigned width) const {
    const Expr result = operation_ != nullptr ? operation_(site_, a, b)
                                              : compare(comparison_, a, b).resized(a.width());
    return saturates_ ? IntegerRange{width, resultIsSigned}.clamp(result, true) : result;
  }

  bool resultIsSigned;
  bool aIsSigned;
  bool bIsSigned;

 private:
  Site& site_;
  Operation operation_;
  llvm::CmpInst::Predicate comparison_;
  bool saturates_;
};

/// The whole register, without the selector and the sign that these instructions allow.
Operand bare(Operand operand) {
  operand.selector = {};
  operand.negated = false;
  return operand;
}

/// The numbers in a selector such as .b3210, least significant first. Each is below `limit`.
llvm::SmallVector<unsigned, 4> indicesIn(Site& site, std::string_view selector, char letter,
                                         unsigned limit) {
  llvm::SmallVector<unsigned, 4> indices;
  for (const char digit : llvm::reverse(selector.substr(1))) {
    indices.push_back(digit - '0');
  }
  if (selector[0] != letter || indices.empty() || *llvm::max_element(indices) >= limit) {
    site.invalid(formatted(".{} is not a selector of this instruction", selector));
  }
  return indices;
}

struct Part {
  unsigned first = 0;
  unsigned width = 32;
};

Part partOf(Site& site, const Operand& operand) {
  if (operand.selector.empty()) {
    return {};
  }
  const unsigned width = operand.selector[0] == 'h' ? 16 : 8;
  const auto indices = indicesIn(site, operand.selector, width == 16 ? 'h' : 'b', 32 / width);
  if (indices.size() != 1) {
    site.invalid("a scalar instruction selects one part");
  }
  return {indices[0] * width, width};
}

Expr readPart(Site& site, size_t index, bool isSigned) {
  const Operand& source = site.operand(index);
  if (source.negated && site.instruction().opcode != "vmad") {
    site.invalid("only vmad negates its operands");
  }
  const Part part = partOf(site, source);
  return site.read(bare(source), Type::B32)
      .field(part.first, part.width, isSigned)
      .resized(64, isSigned);
}

Expr merge(Expr into, Expr value, Part part) {
  const Expr placed = value.resized(32).field(0, part.width) << part.first;
  return placed | (into & ~(llvm::maskTrailingOnes<uint32_t>(part.width) << part.first));
}

constexpr std::array kSecondOperations =
    std::to_array<Choice<Operation>>({{"add", sum}, {"min", least}, {"max", greatest}});

void lowerScalar(Site& site, Operation operation) {
  const Computation compute(site, operation);
  const Part destination = partOf(site, site.operand(0));
  const Expr a = readPart(site, 1, compute.aIsSigned);
  Expr result = compute(a, readPart(site, 2, compute.bIsSigned), destination.width);
  if (destination.width < 32) {
    result = merge(site.read(3, Type::B32), result, destination);
  } else if (const auto* second = site.takeRow(kSecondOperations)) {
    result =
        second->value(site, result, site.read(3, Type::B32).resized(64, compute.resultIsSigned));
  }
  site.write(bare(site.operand(0)), result.resized(32));
}

/// 64 bits hold every result but the signed one of two unsigned words, which can only saturate.
void lowerMultiplyAdd(Site& site) {
  site.type(kVideoTypes);
  const bool aIsSigned = ptx::isSigned(site.type(kVideoTypes));
  const bool bIsSigned = ptx::isSigned(site.type(kVideoTypes));
  const bool negatesProduct = site.operand(1).negated != site.operand(2).negated;
  const bool negatesAddend = site.operand(3).negated;
  const bool isSigned = aIsSigned || bIsSigned || negatesProduct || negatesAddend;
  const Expr a = readPart(site, 1, aIsSigned);
  const Expr b = readPart(site, 2, bIsSigned);
  const Expr c = site.read(bare(site.operand(3)), Type::B32);
  const Expr product = negatesProduct ? -(a * b) : a * b;
  const Expr addend = (negatesAddend ? ~c : c).resized(64, isSigned);
  const Expr total = product + addend + (site.take("po") || negatesAddend ? 1 : 0);
  const std::string_view scale = site.takeAny({"shr7", "shr15"});
  Expr result = scale.empty() ? total : shiftRight(total, scale == "shr7" ? 7 : 15, isSigned);
  if (site.take("sat")) {
    const IntegerRange range{32, isSigned};
    result = range.clamp(result, isSigned);
    if (isSigned && !aIsSigned && !bIsSigned) {
      result = select(below(uint64_t{1} << 62, a * b),
                      negatesProduct ? a.like(range.least()) : a.like(range.greatest()), result);
    }
  }
  site.write(0, result.resized(32));
}

/// The elements that operand `index` selects from those of both sources.
Exprs selectElements(Site& site, size_t index, const Exprs& sources, bool isSigned) {
  const size_t count = sources.size() / 2;
  const std::string_view selector = site.operand(index).selector;
  const auto indices =
      selector.empty() ? llvm::to_vector<4>(llvm::seq<unsigned>((index - 1) * count, index * count))
                       : indicesIn(site, selector, count == 2 ? 'h' : 'b', sources.size());
  if (indices.size() != count || site.operand(index).negated) {
    site.invalid(formatted("operand {} must select {} elements", index + 1, count));
  }
  Exprs elements;
  for (const unsigned each : indices) {
    elements.push_back(sources[each].resized(32, isSigned));
  }
  return elements;
}

void lowerSimd(Site& site, Operation operation) {
  const unsigned count = site.instruction().opcode.back() - '0';
  const unsigned width = 32 / count;
  const Computation compute(site, operation);
  Exprs sources = split(site.read(bare(site.operand(1)), Type::B32), width);
  sources.append(split(site.read(bare(site.operand(2)), Type::B32), width));
  const Exprs a = selectElements(site, 1, sources, compute.aIsSigned);
  const Exprs b = selectElements(site, 2, sources, compute.bIsSigned);
  const std::string_view mask = site.operand(0).selector;
  const bool accumulates = site.take("add");
  Expr result = site.read(3, Type::B32);
  for (const unsigned i : mask.empty() ? llvm::to_vector<4>(llvm::seq(count))
                                       : indicesIn(site, mask, count == 2 ? 'h' : 'b', count)) {
    const Expr element = compute(a[i], b[i], width);
    result = accumulates ? result + element : merge(result, element, {i * width, width});
  }
  site.write(bare(site.operand(0)), result);
}

template <Operation kOperation>
void scalar(Site& site) {
  lowerScalar(site, kOperation);
}

template <Operation kOperation>
void simd(Site& site) {
  lowerSimd(site, kOperation);
}

constexpr std::array kVideoForms = std::to_array<InstructionForm>({
    {"vadd", scalar<sum>},          {"vsub", scalar<difference>},  {"vabsdiff", scalar<distance>},
    {"vmin", scalar<least>},        {"vmax", scalar<greatest>},    {"vshl", scalar<shiftedLeft>},
    {"vshr", scalar<shiftedRight>}, {"vset", scalar<nullptr>},     {"vmad", lowerMultiplyAdd},
    {"vadd2", simd<sum>},           {"vsub2", simd<difference>},   {"vavrg2", simd<average>},
    {"vabsdiff2", simd<distance>},  {"vmin2", simd<least>},        {"vmax2", simd<greatest>},
    {"vset2", simd<nullptr>},       {"vadd4", simd<sum>},          {"vsub4", simd<difference>},
    {"vavrg4", simd<average>},      {"vabsdiff4", simd<distance>}, {"vmin4", simd<least>},
    {"vmax4", simd<greatest>},      {"vset4", simd<nullptr>},
});

}  // namespace

Family videoInstructions() { return kVideoForms; }

}  // namespace anywarp::compiler::lowering
