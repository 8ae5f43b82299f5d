// Constants and constant expressions (ISA 4.5).
#pragma once

#include <cstdint>
#include <optional>

#include "ptx/lexer.h"
#include "ptx/types.h"

namespace anywarp::ptx {

struct Constant {
  enum class Kind : uint8_t { Signed, Unsigned, Single, Double };

  Kind kind = Kind::Signed;
  uint64_t bits = 0;

  bool isInteger() const { return kind == Kind::Signed || kind == Kind::Unsigned; }

  /// Its bits as a value of `type`, or nothing if PTX has no such conversion.
  std::optional<uint64_t> as(Type type) const;
};

Constant parseConstant(Lexer& lexer);
uint64_t parseInteger(Lexer& lexer);

/// An integer literal alone, for places where an operator would be ambiguous.
uint64_t parseIntegerLiteral(Lexer& lexer);

}  // namespace anywarp::ptx
