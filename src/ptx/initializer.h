#pragma once

#include <cstddef>
#include <vector>

#include "ptx/lexer.h"
#include "ptx/syntax.h"

namespace anywarp::ptx {

/// A name in an initial value: `size` bytes of (its address + addend) >> shift go at `offset`.
struct AddressUse {
  std::string_view name;
  uint64_t offset = 0;
  int64_t addend = 0;
  uint32_t size = 8;
  uint32_t shift = 0;
};

struct InitialValue {
  std::vector<std::byte> bytes;  // the rest of the variable is zero
  std::vector<AddressUse> addresses;

  void write(uint64_t offset, uint64_t value, uint32_t size);
};

/// Parses what follows the "=" (ISA 5.4.4), and fills in a first dimension that was left open.
/// `budget` is how many bytes may still be initialized, and is reduced.
InitialValue parseInitializer(Lexer& lexer, Variable& variable, uint64_t& budget);

}  // namespace anywarp::ptx
