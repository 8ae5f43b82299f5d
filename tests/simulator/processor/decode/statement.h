// An instruction's text, taken apart. The families of instructions decode from this.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "machine/instruction.h"

namespace simulator {

struct Operand {
  enum class Form : uint8_t {
    Vector,
    Scalar,
    Integer,  // an inline constant, which has all 64 bits
    Literal,  // at most 32 bits in the instruction
    Real,     // an inline constant, whose bits depend on the type
    Off,
  };

  Form form = Form::Off;
  unsigned index = 0;
  unsigned count = 0;
  std::optional<bool> high;  // of v0.l and v0.h
  bool negate = false;
  bool absolute = false;
  bool signExtend = false;
  int64_t integer = 0;
  double real = 0;
  /// What must have arrived when it runs. A decoder narrows or empties these.
  Slots slots;

  bool isVector() const { return form == Form::Vector; }
  bool isScalar() const { return form == Form::Scalar; }
};

/// What an operand holds, as far as constants and modifiers care.
enum class Type : uint8_t { None, Flag, B8, B16, B32, B64, I64, F16, BF16, F32, F64 };

constexpr unsigned bitsOf(Type type) {
  constexpr std::array<uint8_t, 11> kBits{0, 1, 8, 16, 32, 64, 64, 16, 16, 32, 64};
  return kBits[static_cast<size_t>(type)];
}

constexpr bool isFloat(Type type) { return type >= Type::F16; }

uint64_t constantBits(const Operand& operand, Type type);

/// A scalar register, a pair of them, or a constant.
class ScalarSource {
 public:
  ScalarSource() = default;
  ScalarSource(const Operand& operand, Type type);

  uint64_t operator()(const Wave& wave) const {
    return constant_ | (wave.pair(index_) & registerBits_);
  }

 private:
  uint64_t constant_ = 0;
  uint64_t registerBits_ = 0;
  unsigned index_ = 0;
};

class Statement {
 public:
  /// The text must outlive it. Fails if it names a register beyond the allocation.
  Statement(std::string_view text, uint32_t firstWord, const Target& target, Allocation allocation);

  const Target& target() const { return *target_; }
  const Allocation& allocation() const { return allocation_; }
  /// The mnemonic, less the suffix of its encoding.
  std::string_view name() const { return name_; }
  bool hasEncodingSuffix() const { return hasEncodingSuffix_; }
  /// The low 16 bits of the encoding, in place of any modifiers that spell them out.
  uint16_t takeImmediate();
  /// The second operation of a VOPD instruction.
  Statement* partner() { return partner_.empty() ? nullptr : partner_.data(); }

  size_t size() const { return operands_.size(); }
  Operand& operator[](size_t position);
  /// The number of an operand that must be a register of that file.
  unsigned vector(size_t position);
  unsigned scalar(size_t position);
  ScalarSource source(size_t position, Type type = Type::B32) { return {(*this)[position], type}; }
  /// The slots of a load's result, which it does not touch until it ends.
  Slots takeResult(size_t position);
  void touch(Slots slots) { implicit_.push_back(slots); }

  // Each of these takes a modifier. One that nobody takes makes the instruction unknown.
  std::optional<std::string_view> text(std::string_view modifier);
  bool flag(std::string_view modifier) { return text(modifier).has_value(); }
  std::optional<int64_t> number(std::string_view modifier);
  std::vector<unsigned> list(std::string_view modifier);
  /// A list of zeros and ones, with its first in the lowest bit.
  unsigned bits(std::string_view modifier, unsigned otherwise = 0);

  /// Checks that all was taken, and gives the instruction what it touches.
  void finish(Instruction& decoded) const;

 private:
  struct Modifier {
    std::string_view name;
    std::string_view value;
    bool taken = false;
  };

  void add(std::string_view token);
  bool parseRegister(std::string_view token, Operand& operand) const;

  const Target* target_;
  Allocation allocation_;
  uint32_t firstWord_;
  std::string_view name_;
  bool hasEncodingSuffix_ = false;
  std::vector<Operand> operands_;
  std::vector<Modifier> modifiers_;
  std::vector<Slots> implicit_;
  std::vector<Statement> partner_;
};

/// Removes a prefix or a suffix, if it is there.
bool skipPrefix(std::string_view& text, std::string_view prefix);
bool skipSuffix(std::string_view& text, std::string_view suffix);
/// Removes a number in decimal or hexadecimal, if one starts the text.
std::optional<int64_t> skipNumber(std::string_view& text);

}  // namespace simulator
