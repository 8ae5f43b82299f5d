#pragma once

#define SPV_ENABLE_UTILITY_CODE

#include <map>
#include <span>
#include <spirv/unified1/spirv.hpp>
#include <vector>

namespace pretend {

using Id = uint32_t;

struct Instruction {
  spv::Op op;
  std::vector<uint32_t> words;  // after the opcode
};

/// A SPIR-V module, taken apart.
class Module {
 public:
  explicit Module(std::span<const uint32_t> code);
  std::vector<uint32_t> code() const;

  Id newId() { return header_[3]++; }
  /// Find the declaration, or add it.
  Id type(spv::Op op, const std::vector<uint32_t>& operands);
  Id constant(unsigned width, uint64_t value);

  /// The declaration of a type, a constant or a global variable, or null.
  const Instruction* declarationOf(Id id) const;
  /// The type of any value, or 0.
  Id typeOf(Id value) const { return types_.contains(value) ? types_.at(value) : 0; }

  std::vector<Instruction> declarations;  // all that comes before the first function
  std::vector<Instruction> functions;

 private:
  Id declare(Instruction declaration, size_t result);

  std::vector<uint32_t> header_;
  std::map<Id, Instruction> declared_;
  std::map<Id, Id> types_;
};

}  // namespace pretend
