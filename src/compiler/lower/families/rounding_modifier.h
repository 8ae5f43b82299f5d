#pragma once

#include <array>

#include "compiler/ir/numeric/rounding.h"
#include "compiler/lower/modifiers.h"

namespace anywarp::compiler::lowering {

inline constexpr std::array kRoundings = std::to_array<Choice<Rounding>>({
    {"rn", Rounding::Nearest},
    {"rz", Rounding::Zero},
    {"rm", Rounding::Down},
    {"rp", Rounding::Up},
});

/// Nearest if the instruction names no mode.
inline Rounding takeRounding(Modifiers& modifiers) {
  const auto* row = modifiers.takeRow(kRoundings);
  return row != nullptr ? row->value : Rounding::Nearest;
}

}  // namespace anywarp::compiler::lowering
