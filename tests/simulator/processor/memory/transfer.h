// How loads and stores move bytes between memory and vector registers, in any address space.
#pragma once

#include <optional>
#include <type_traits>

#include "decode/statement.h"

namespace simulator {

using Addresses = std::array<uint64_t, kMostLanes>;

struct Transfer {
  enum class Part : uint8_t { Whole, Low, High };

  uint8_t bytes = 4;
  bool isSigned = false;
  Part part = Part::Whole;  // of the register

  /// From the end of a mnemonic, such as dwordx2, d16_hi_u8 or sbyte_d16.
  static std::optional<Transfer> named(std::string_view name);

  /// Narrows what the operand touches to the half that is moved.
  void narrow(Operand& data, bool isStore) const;
};

/// Calls action with the size as a constant, which makes each lane's copy one instruction.
template <class Action>
void withSize(unsigned bytes, Action action) {
  switch (bytes) {
    case 1:
      return action(std::integral_constant<unsigned, 1>());
    case 2:
      return action(std::integral_constant<unsigned, 2>());
    case 4:
      return action(std::integral_constant<unsigned, 4>());
    case 8:
      return action(std::integral_constant<unsigned, 8>());
    case 12:
      return action(std::integral_constant<unsigned, 12>());
    default:
      return action(std::integral_constant<unsigned, 16>());
  }
}

template <unsigned Bytes>
void toRegisters(Transfer transfer, const std::byte* from, Lanes* to, unsigned lane) {
  if constexpr (Bytes >= 4) {
    for (unsigned i = 0; i < Bytes / 4; ++i) {
      std::memcpy(&to[i][lane], from + 4 * i, 4);
    }
  } else {
    uint32_t value = 0;
    std::memcpy(&value, from, Bytes);
    value = transfer.isSigned ? signExtend(value, 8 * Bytes) : value;
    uint32_t& result = (*to)[lane];
    if (transfer.part == Transfer::Part::Low) {
      value = (result & 0xffff0000) | (value & 0xffff);
    } else if (transfer.part == Transfer::Part::High) {
      value = (result & 0xffff) | (value << 16);
    }
    result = value;
  }
}

template <unsigned Bytes>
void fromRegisters(Transfer transfer, const Lanes* from, unsigned lane, std::byte* to) {
  if constexpr (Bytes >= 4) {
    for (unsigned i = 0; i < Bytes / 4; ++i) {
      std::memcpy(to + 4 * i, &from[i][lane], 4);
    }
  } else {
    const uint32_t value = (*from)[lane] >> (transfer.part == Transfer::Part::High ? 16 : 0);
    std::memcpy(to, &value, Bytes);
  }
}

/// All lanes' bytes side by side. Between this and the registers, the host moves whole vectors.
template <unsigned Bytes>
struct Row {
  alignas(64) std::array<std::byte, size_t{Bytes} * kMostLanes> bytes;

  std::byte* of(unsigned lane) { return &bytes[size_t{Bytes} * lane]; }

  void read(Transfer transfer, const Lanes* __restrict from, unsigned lanes) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      fromRegisters<Bytes>(transfer, from, lane, of(lane));
    }
  }
  void write(Transfer transfer, Lanes* __restrict to, unsigned lanes) {
    for (unsigned lane = 0; lane < lanes; ++lane) {
      toRegisters<Bytes>(transfer, of(lane), to, lane);
    }
  }
};

}  // namespace simulator
