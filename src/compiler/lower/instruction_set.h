// The table of instructions. Each file under families/ gives one part of it.
#pragma once

#include <array>

#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

/// How an instruction obeys its guard predicate.
enum class Guarding {
  Select,  // it only computes registers, so it always runs, and its writes are selects
  Branch,  // it is branched around
  Itself,
};

/// Some opcodes have one meaning for integers and another for floating point.
enum class Domain { Any, Integer, Float };

struct InstructionForm {
  std::string_view opcode;
  void (*lower)(Site& site);
  Guarding guarding = Guarding::Select;
  Domain domain = Domain::Any;
};

using Family = std::span<const InstructionForm>;

Family asyncCopyInstructions();
Family atomicInstructions();
Family barrierInstructions();
Family bitInstructions();
Family callInstructions();
Family clusterInstructions();
Family comparisonInstructions();
Family controlFlowInstructions();
Family conversionInstructions();
Family floatInstructions();
Family integerInstructions();
Family mbarrierInstructions();
Family memoryInstructions();
Family mmaInstructions();
Family moveInstructions();
Family tensorMapInstructions();
Family textureInstructions();
Family videoInstructions();
Family warpInstructions();
Family wmmaInstructions();

void lowerInstruction(FunctionScope& function, const ptx::Instruction& instruction);

}  // namespace anywarp::compiler::lowering
