// A decoded instruction.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "machine/wave.h"

namespace simulator {

class Instruction {
 public:
  virtual ~Instruction() = default;

  virtual void execute(Wave& wave) const = 0;

  uint64_t address = 0;
  /// What ran after it last time, without a jump and with one.
  std::array<Instruction*, 2> successors{};
  uint16_t opcode = 0;
  uint8_t bytes = 0;
  SlotSet touched;
};

using Decoded = std::unique_ptr<Instruction>;

/// The instruction that calls action(wave).
template <class Action>
Decoded instruction(Action action) {
  class Call final : public Instruction {
   public:
    explicit Call(Action action) : action_(std::move(action)) {}
    void execute(Wave& wave) const override { action_(wave); }

   private:
    Action action_;
  };
  return Decoded(new Call(std::move(action)));
}

}  // namespace simulator
