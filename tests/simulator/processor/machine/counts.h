// What a dispatch has executed and moved. docs/simulator.md has the format.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "simulator/processor.h"

namespace simulator {

enum class Kind : uint8_t {
  Scalar,
  Vector,
  Matrix,
  ScalarMemory,
  VectorMemory,
  Shared,
  Branch,
  Wait,  // and the other hints and barriers
};

/// Numbers the mnemonics as they are first met.
class Opcodes {
 public:
  static constexpr size_t kMost = 4096;

  struct Opcode {
    std::string name;
    Kind kind;
  };

  uint16_t number(const std::string& name, Kind kind);
  const std::vector<Opcode>& all() const { return all_; }

 private:
  std::unordered_map<std::string, uint16_t> numbers_;
  std::vector<Opcode> all_;
};

struct Traffic {
  uint64_t read = 0;
  uint64_t written = 0;
};

struct Counts {
  std::array<uint64_t, Opcodes::kMost> executed{};
  uint64_t waves = 0;
  uint64_t matrixOperations = 0;
  uint64_t matrixFloatOperations = 0;
  uint64_t otherFloatOperations = 0;
  Traffic local;
  Traffic remote;
  Traffic shared;
  Traffic scratch;

  Traffic& global(bool isRemote) { return isRemote ? remote : local; }
  /// One line.
  std::string json(std::string_view kernel, const Dispatch& dispatch, const Opcodes& opcodes) const;
};

}  // namespace simulator
