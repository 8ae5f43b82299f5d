#include "machine/fault.h"

#include <array>
#include <charconv>
#include <utility>

namespace simulator {

void misuse(std::string rule) { throw Failure{Failure::Kind::Misuse, 0, std::move(rule)}; }

void pageFault(uint64_t address, const char* reason) {
  throw Failure{Failure::Kind::PageFault, address, "address " + hex(address) + " " + reason};
}

void trap(std::string reason) { throw Failure{Failure::Kind::Trap, 0, std::move(reason)}; }

void unknown(const std::string& what) { misuse("unknown instruction: " + what); }

std::string hex(uint64_t value) {
  std::array<char, 16> digits{};
  char* end = std::to_chars(digits.begin(), digits.end(), value, 16).ptr;
  return "0x" + std::string(digits.data(), end);
}

}  // namespace simulator
