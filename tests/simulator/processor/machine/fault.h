// How an instruction stops its dispatch: it throws a Failure that holds only the rule, and the
// scheduler adds the kernel, the wave and the instruction.
#pragma once

#include <cstdint>
#include <string>

#include "simulator/processor.h"

namespace simulator {

[[noreturn]] void misuse(std::string rule);
[[noreturn]] void pageFault(uint64_t address, const char* reason);
[[noreturn]] void trap(std::string reason);
/// The instruction, or this part of it, is not simulated.
[[noreturn]] void unknown(const std::string& what);

std::string hex(uint64_t value);

}  // namespace simulator
