// Runs a row of forms.h on a wave: prepares its sources, and finishes and writes its result.
#pragma once

#include <optional>

#include "vector/forms.h"
#include "vector/permutation.h"

namespace simulator {

/// Some bits of a register.
struct Field {
  uint8_t shift = 0;
  uint8_t bits = 32;
  bool signExtends = false;

  static Field half(bool high) { return {static_cast<uint8_t>(high ? 16 : 0), 16}; }
};

struct Source {
  Type type = Type::None;  // as it lies in the register
  bool isVector = false;
  bool asItIs = false;  // a vector register with nothing to do to it
  bool widens = false;  // a half, for a kernel that takes floats
  uint16_t index = 0;
  Field field;
  uint32_t clear = 0;  // the sign bit, for abs and neg
  uint32_t flip = 0;
  ScalarSource scalar;
};

struct Destination {
  enum class File : uint8_t { None, Vector, Scalar, Mask, Scc };

  File file = File::None;
  uint16_t index = 0;
  Field field;
  bool keepsRest = false;
};

struct Operation {
  Form form;
  std::array<Source, kMostSources> sources;
  uint8_t sourceCount = 0;
  Destination result;
  uint16_t flagRegister = kNull;
  bool writesExec = false;
  bool clamps = false;
  uint8_t floatOperations = 0;  // in each lane
  float scale = 1;
  std::optional<Permutation> permutation;  // of the first operand
};

/// A packed or a dual instruction has two operations, which read before either writes.
Decoded vectorInstruction(const Operation& operation);
Decoded vectorInstruction(const Operation& first, const Operation& second);

}  // namespace simulator
