#include "decode/code.h"

#include <algorithm>

#include "decode/families.h"
#include "machine/fault.h"

namespace simulator {

Instruction& Code::at(uint64_t address) {
  if (const auto found = instructions_.find(address); found != instructions_.end()) {
    return *found->second;
  }
  const std::span<const std::byte> code = fetch(address);
  uint32_t firstWord = 0;
  std::memcpy(&firstWord, code.data(), sizeof firstWord);
  const auto [text, bytes] = disassembler_.disassemble(code);
  if (bytes == 0) {
    unknown(hex(firstWord) + " starts none on " + std::string(target_.name));
  }
  Statement statement(text, firstWord, target_, allocation_);
  Decoded decoded = decode(statement, opcodes_);
  decoded->address = address;
  decoded->bytes = bytes;
  const Mapping& mapping = pages_.at(address);
  mappings_[mapping.start] = mapping.start + mapping.bytes;
  return *(instructions_[address] = std::move(decoded));
}

std::string Code::textAt(uint64_t address) const {
  try {
    return disassembler_.disassemble(fetch(address)).text;
  } catch (const Failure&) {
    return "no code";
  }
}

void Code::forget() {
  instructions_.clear();
  mappings_.clear();
}

void Code::forget(uint64_t start, uint64_t bytes) {
  const auto overlaps = [&](const auto& each) {
    return each.first < start + bytes && start < each.second;
  };
  if (std::ranges::any_of(mappings_, overlaps)) {
    forget();
  }
}

std::span<const std::byte> Code::fetch(uint64_t address) const {
  if (address % 4 != 0) {
    misuse("the program counter is not a multiple of 4");
  }
  const Mapping& mapping = pages_.at(address);
  if (!mapping.executable) {
    pageFault(address, "is not executable");
  }
  const uint64_t offset = address - mapping.start;
  return {mapping.data + offset,
          std::min<size_t>(mapping.bytes - offset, Disassembler::kLongestInstruction)};
}

}  // namespace simulator
