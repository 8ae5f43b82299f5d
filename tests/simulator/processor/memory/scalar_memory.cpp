// Loads through the scalar cache, which no store updates.
#include <algorithm>

#include "decode/families.h"
#include "machine/fault.h"
#include "memory/spaces.h"

namespace simulator {
namespace {

struct ScalarLoad {
  Transfer transfer;
  unsigned result = 0;
  Slots awaited;
  unsigned base = 0;
  ScalarSource offset;
  int64_t immediate = 0;
  Reach reach = Reach::Nearest;
  bool isBuffer = false;

  void operator()(Wave& wave) const {
    const uint64_t distance = offset(wave) + immediate;
    const uint64_t start = (isBuffer ? bitField(wave.pair(base), 0, 48) : wave.pair(base));
    const uint64_t limit = isBuffer ? wave.s[base + 2] : UINT64_MAX;
    const unsigned size = std::min<unsigned>(transfer.bytes, 4);
    if ((start + distance) % size != 0) {
      misuse("a scalar load ignores the low bits of its address, " + hex(start + distance));
    }
    wave.waits.issue(Counter::Scalar, awaited);
    for (unsigned done = 0; done < transfer.bytes; done += size) {
      uint32_t value = 0;
      if (!isBuffer || distance + done < limit) {
        const uint64_t address = start + distance + done;
        const Cache::Line& line = wave.scalarCache->lineToRead(address, reach);
        std::memcpy(&value, &line.data[address % Cache::kLineBytes], size);
        wave.counts->global(line.remote).read += size;
      }
      wave.s[result + done / 4] = transfer.isSigned ? signExtend(value, 8 * size) : value;
    }
  }
};

}  // namespace

Decoded decodeScalarMemory(Statement& statement) {
  std::string_view name = statement.name();
  if (name == "s_dcache_inv" || name == "s_dcache_inv_vol") {
    return instruction([](Wave& wave) { wave.scalarCache->invalidate(Reach::Outer); });
  }
  ScalarLoad load;
  load.isBuffer = skipPrefix(name, "s_buffer_load_");
  const std::optional<Transfer> transfer =
      load.isBuffer || skipPrefix(name, "s_load_") ? Transfer::named(name) : std::nullopt;
  if (!transfer) {
    return nullptr;
  }
  if (!statement[0].isScalar()) {
    unknown("a load into null");
  }
  load.transfer = *transfer;
  load.result = statement.scalar(0);
  load.awaited = statement.takeResult(0);
  load.base = statement.scalar(1);
  load.offset = statement.source(2, Type::B64);
  load.immediate = statement.number("offset").value_or(0);
  load.reach = Policy::take(statement).reach;
  return instruction(load);
}

}  // namespace simulator
