#include "memory/transfer.h"

#include "decode/table.h"

namespace simulator {

std::optional<Transfer> Transfer::named(std::string_view name) {
  static const Table<Transfer> kSizes{
      {"b8 u8 byte ubyte", {1}}, {"i8 sbyte", {1, true}}, {"b16 u16 short ushort", {2}},
      {"i16 sshort", {2, true}}, {"b32 dword", {4}},      {"b64 dwordx2", {8}},
      {"b96 dwordx3", {12}},     {"b128 dwordx4", {16}},  {"b256 dwordx8", {32}},
      {"b512 dwordx16", {64}},
  };
  Part part = Part::Whole;
  if (skipPrefix(name, "d16_hi_") || skipSuffix(name, "_d16_hi")) {
    part = Part::High;
  } else if (skipPrefix(name, "d16_") || skipSuffix(name, "_d16")) {
    part = Part::Low;
  }
  const Transfer* size = kSizes.find(name);
  return size == nullptr ? std::nullopt
                         : std::optional(Transfer{size->bytes, size->isSigned, part});
}

void Transfer::narrow(Operand& data, bool isStore) const {
  if (part != Part::Whole || (isStore && bytes < 4)) {
    data.slots = Slots::half(data.index, part == Part::High);
  }
}

}  // namespace simulator
