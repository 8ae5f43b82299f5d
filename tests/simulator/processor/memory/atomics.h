// What the atomic instructions compute, in LDS and in global memory alike.
#pragma once

#include <cstdint>
#include <string_view>

namespace simulator {

struct Atomic {
  struct Inputs {
    uint64_t old;
    uint64_t data;
    uint64_t second;  // what a swap compares with, or what a masked update sets
  };

  uint64_t (*update)(Inputs) = nullptr;
  uint8_t bytes = 4;
  uint8_t operands = 1;
  bool isFloat = false;
  bool crossesBus = false;  // PCIe has it
  bool isFloatSum = false;  // of 32 bits, which is the one that may flush subnormals

  /// By the part of its mnemonic after ds_ or _atomic_, less any _rtn.
  static const Atomic* named(std::string_view name);
};

}  // namespace simulator
