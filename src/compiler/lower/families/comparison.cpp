// Comparison and selection (ISA 9.7.6 and 9.7.7).
#include "compiler/lower/families/comparison.h"
#include "compiler/ir/numeric/formats.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

using Predicate = llvm::CmpInst::Predicate;

constexpr std::array kValueTypes = {Type::B16, Type::B32, Type::B64, Type::U16,
                                    Type::U32, Type::U64, Type::S16, Type::S32,
                                    Type::S64, Type::F32, Type::F64};
constexpr std::array kComparedTypes = {Type::B16, Type::B32, Type::B64,   Type::U16,  Type::U32,
                                       Type::U64, Type::S16, Type::S32,   Type::S64,  Type::F32,
                                       Type::F64, Type::F16, Type::F16x2, Type::Bf16, Type::Bf16x2};

constexpr std::array kIntegerComparisons = std::to_array<Choice<Predicate>>({
    {"eq", Predicate::ICMP_EQ},
    {"ne", Predicate::ICMP_NE},
    {"lt", Predicate::ICMP_SLT},
    {"le", Predicate::ICMP_SLE},
    {"gt", Predicate::ICMP_SGT},
    {"ge", Predicate::ICMP_SGE},
    {"lo", Predicate::ICMP_ULT},
    {"ls", Predicate::ICMP_ULE},
    {"hi", Predicate::ICMP_UGT},
    {"hs", Predicate::ICMP_UGE},
});

constexpr std::array kFloatComparisons = std::to_array<Choice<Predicate>>({
    {"eq", Predicate::FCMP_OEQ},
    {"ne", Predicate::FCMP_ONE},
    {"lt", Predicate::FCMP_OLT},
    {"le", Predicate::FCMP_OLE},
    {"gt", Predicate::FCMP_OGT},
    {"ge", Predicate::FCMP_OGE},
    {"equ", Predicate::FCMP_UEQ},
    {"neu", Predicate::FCMP_UNE},
    {"ltu", Predicate::FCMP_ULT},
    {"leu", Predicate::FCMP_ULE},
    {"gtu", Predicate::FCMP_UGT},
    {"geu", Predicate::FCMP_UGE},
    {"num", Predicate::FCMP_ORD},
    {"nan", Predicate::FCMP_UNO},
});

constexpr std::array kCombinations = std::to_array<Choice<Expr (*)(const Term&, const Term&)>>({
    {"and", operator&}, {"or", operator|}, {"xor", operator^},
});

/// Compares operands 1 and 2, element by element.
Exprs compareOperands(Site& site, Type type) {
  const Predicate predicate = takeComparison(site, type);
  const Type element = ptx::elementOf(type);
  const bool flushes = (element == Type::F32 || element == Type::F16) && site.take("ftz");
  const auto prepare = [&](Expr value) {
    return ptx::isFloat(type) ? widen(flushes ? flushSubnormal(value, formatOf(element)) : value,
                                      formatOf(element))
                              : value;
  };
  const Exprs a = site.readElements(1, type);
  const Exprs b = site.readElements(2, type);
  Exprs results;
  for (size_t i = 0; i < a.size(); ++i) {
    const Expr left = prepare(a[i]);
    results.push_back(compare(predicate, left, prepare(b[i])));
  }
  return results;
}

void combineWithThirdOperand(Site& site, Exprs& results) {
  if (const auto* combination = site.takeRow(kCombinations)) {
    const Expr c = site.read(3, Type::Pred);
    for (Expr& result : results) {
      result = combination->value(result, c);
    }
  }
}

void lowerSetPredicate(Site& site) {
  Exprs results = compareOperands(site, site.type(kComparedTypes));
  if (results.size() == 1 && site.operand(0).kind == Operand::Kind::Pair) {
    results.push_back(~results[0]);
  }
  combineWithThirdOperand(site, results);
  site.writePair(0, results[0], [&] { return results[1]; });
}

void lowerSet(Site& site) {
  const Type result = site.type({Type::U16, Type::S16, Type::U32, Type::S32, Type::F32, Type::F16,
                                 Type::F16x2, Type::Bf16, Type::Bf16x2});
  const Type source = site.type(kComparedTypes);
  if (ptx::isFloat(result) ? ptx::isPacked(result) != ptx::isPacked(source)
                           : ptx::isPacked(source) && ptx::bitsOf(result) != 32) {
    site.invalid("these types do not go together");
  }
  Exprs results = compareOperands(site, source);
  combineWithThirdOperand(site, results);
  const Expr truth =
      ptx::isFloat(result)
          ? narrow(site.constant(0x3F800000).asFloat(), formatOf(ptx::elementOf(result))).bits()
          : site.constant(-1, ptx::bitsOf(result) / results.size());
  for (Expr& each : results) {
    each = select(each, truth, 0);
  }
  site.write(0, join(results));
}

void writeSelection(Site& site, Type type, Expr condition) {
  const Expr a = site.read(1, type);
  site.write(0, select(condition, a, site.read(2, type)));
}

void lowerSelect(Site& site) {
  writeSelection(site, site.type(kValueTypes), site.read(3, Type::Pred));
}

void lowerSelectBySign(Site& site) {
  const Type type = site.type(kValueTypes);
  const Type tested = site.type({Type::S32, Type::F32});
  const Expr c = site.read(3, tested);
  writeSelection(
      site, type,
      (tested == Type::F32 && site.take("ftz") ? flushSubnormal(c, formatOf(tested)) : c) >= 0);
}

constexpr std::array kComparisonForms = std::to_array<InstructionForm>({
    {"setp", lowerSetPredicate},
    {"set", lowerSet},
    {"selp", lowerSelect},
    {"slct", lowerSelectBySign},
});

}  // namespace

Predicate takeComparison(Site& site, Type type) {
  if (ptx::isFloat(type)) {
    return site.expectRow(kFloatComparisons, "a comparison").value;
  }
  const Predicate predicate = site.expectRow(kIntegerComparisons, "a comparison").value;
  return ptx::isSigned(type) ? predicate : llvm::ICmpInst::getUnsignedPredicate(predicate);
}

Family comparisonInstructions() { return kComparisonForms; }

}  // namespace anywarp::compiler::lowering
