#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kFamilies = {
    asyncCopyInstructions, atomicInstructions,     barrierInstructions,     bitInstructions,
    callInstructions,      comparisonInstructions, controlFlowInstructions, conversionInstructions,
    floatInstructions,     integerInstructions,    mbarrierInstructions,    memoryInstructions,
    mmaInstructions,       moveInstructions,       textureInstructions,     videoInstructions,
    warpInstructions,      wmmaInstructions,       clusterInstructions,     tensorMapInstructions,
};

/// Instructions of sm_90 and later that have no meaning here yet.
constexpr std::array kRefusedOpcodes =
    std::to_array<std::string_view>({"wgmma", "tcgen05", "multimem"});

Domain domainOf(const Site& site) {
  const std::optional<Type> type = site.peekType();
  return type && ptx::isFloat(*type) ? Domain::Float : Domain::Integer;
}

const InstructionForm& formOf(const Site& site) {
  static const auto byOpcode = [] {
    llvm::StringMap<llvm::SmallVector<InstructionForm, 2>> map;
    for (const auto family : kFamilies) {
      for (const InstructionForm& form : family()) {
        map[form.opcode].push_back(form);
      }
    }
    return map;
  }();
  const std::string_view opcode = site.instruction().opcode;
  if (llvm::is_contained(kRefusedOpcodes, opcode)) {
    site.unsupported(formatted("{} is not supported. Build the kernel for sm_80.", opcode));
  }
  if (const auto found = byOpcode.find(opcode); found != byOpcode.end()) {
    for (const InstructionForm& form : found->second) {
      if (form.domain == Domain::Any || form.domain == domainOf(site)) {
        return form;
      }
    }
  }
  site.unsupported("this instruction is not supported");
}

}  // namespace

void lowerInstruction(FunctionScope& function, const ptx::Instruction& instruction) {
  Site site(function, instruction);
  const InstructionForm& form = formOf(site);
  const std::optional<Expr> guard = form.guarding == Guarding::Itself ? std::nullopt : site.guard();
  if (guard && form.guarding == Guarding::Branch) {
    emitIf(*guard, [&] { form.lower(site); });
  } else {
    if (guard) {
      site.guardWrites(*guard);
    }
    form.lower(site);
  }
  site.finish();
}

}  // namespace anywarp::compiler::lowering
