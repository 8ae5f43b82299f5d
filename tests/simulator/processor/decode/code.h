// The instruction cache: each address is decoded when a wave first gets there.
#pragma once

#include <map>
#include <unordered_map>

#include "decode/disassembler.h"
#include "decode/statement.h"
#include "memory/pages.h"

namespace simulator {

/// The code as the waves of one allocation see it.
class Code {
 public:
  Code(const Target& target, Allocation allocation, const Disassembler& disassembler, Pages& pages,
       Opcodes& opcodes)
      : target_(target),
        allocation_(allocation),
        disassembler_(disassembler),
        pages_(pages),
        opcodes_(opcodes) {}

  Instruction& at(uint64_t address);
  /// What is there now, for a message.
  std::string textAt(uint64_t address) const;

  void forget();
  void forget(uint64_t start, uint64_t bytes);

 private:
  std::span<const std::byte> fetch(uint64_t address) const;

  const Target& target_;
  Allocation allocation_;
  const Disassembler& disassembler_;
  Pages& pages_;
  Opcodes& opcodes_;
  std::unordered_map<uint64_t, Decoded> instructions_;
  std::map<uint64_t, uint64_t> mappings_;  // the start and end of each that has been fetched from
};

}  // namespace simulator
