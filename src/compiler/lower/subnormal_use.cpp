#include "compiler/lower/subnormal_use.h"

#include <llvm/ADT/STLExtras.h>

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kBitMovers = std::to_array<std::string_view>(
    {"ld", "ldu", "st", "mov", "selp", "abs", "neg", "copysign", "ldmatrix", "stmatrix"});
constexpr std::array kUpdates = std::to_array<std::string_view>({"atom", "red"});
constexpr std::array kFetches = std::to_array<std::string_view>({"tex", "tld4"});

}  // namespace

SubnormalUse subnormalUseOf(const ptx::Instruction& instruction) {
  using ptx::Type;
  const auto has = [&](std::string_view modifier) {
    return llvm::is_contained(instruction.modifiers, modifier);
  };
  if (instruction.opcode == "cp" && has("reduce")) {
    return SubnormalUse::Needs;  // a tensor's type is only in its map
  }
  // Halves are computed as floats, where none of their results is subnormal.
  bool single = false;
  bool other = false;
  for (const std::string_view modifier : instruction.modifiers) {
    const std::optional<Type> type = ptx::typeNamed(modifier);
    const Type element = type && ptx::isFloat(*type) ? ptx::elementOf(*type) : Type::F16;
    single |= element == Type::F32;
    other |= element != Type::F32 && element != Type::F16;
  }
  if ((!single && !other) || llvm::is_contained(kBitMovers, instruction.opcode)) {
    return SubnormalUse::Indifferent;
  }
  // A directed rounding may rest on a subnormal residual.
  if (other || has("rz") || has("rm") || has("rp")) {
    return SubnormalUse::Needs;
  }
  if (has("ftz")) {
    return SubnormalUse::Flushes;
  }
  // A GPU flushes an atomic sum in global memory (9.7.13.5), and filters in fixed point.
  const bool updatesGlobal = has("global") && llvm::is_contained(kUpdates, instruction.opcode);
  if (updatesGlobal || llvm::is_contained(kFetches, instruction.opcode)) {
    return SubnormalUse::Indifferent;
  }
  // A subnormal float is 0 as a half. The ISA leaves subnormals open for tensor cores (9.7.14.5).
  const bool withHalves = (instruction.opcode == "cvt" || instruction.opcode.ends_with("mma")) &&
                          (has("f16") || has("f16x2"));
  const bool withIntegers = instruction.opcode == "cvt" && (has("rn") || has("rni") || has("rzi"));
  return withHalves || withIntegers ? SubnormalUse::Indifferent : SubnormalUse::Needs;
}

}  // namespace anywarp::compiler::lowering
