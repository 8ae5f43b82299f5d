// Machine code to text, by LLVM.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>

#include "machine/target.h"

namespace simulator {

class Disassembler {
 public:
  static constexpr size_t kLongestInstruction = 20;

  struct Result {
    std::string text;
    size_t bytes = 0;  // none if this is no instruction
  };

  Disassembler(const Target& target, unsigned lanes);

  Result disassemble(std::span<const std::byte> code) const;

 private:
  std::unique_ptr<void, void (*)(void*)> context_;
};

}  // namespace simulator
