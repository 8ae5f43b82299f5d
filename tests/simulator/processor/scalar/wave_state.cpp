// The hardware registers, the clocks, messages, and the indexing of scalar registers.
#include <chrono>

#include "decode/families.h"
#include "decode/table.h"
#include "machine/fault.h"

namespace simulator {
namespace {

uint64_t nanoseconds() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

uint64_t constantClock() { return nanoseconds() / kTickNanoseconds; }

// The numbers of hardware registers.
constexpr unsigned kModeRegister = 1;
constexpr unsigned kHardwareId = 4;
constexpr unsigned kMemoryBases = 15;
constexpr unsigned kScratchLow = 20;
constexpr unsigned kScratchHigh = 21;
constexpr unsigned kHardwareId1 = 23;
constexpr unsigned kCyclesLow = 29;
constexpr unsigned kCyclesHigh = 30;

struct RegisterField {
  unsigned id;
  unsigned first;
  unsigned count;

  static RegisterField take(Statement& statement) {
    const unsigned bits = statement.takeImmediate();
    return {bits & 63, (bits >> 6) & 31, (bits >> 11) + 1};
  }
};

uint32_t readHardware(const Wave& wave, unsigned id) {
  const bool rdna = wave.target->isRdna();
  if (id == kModeRegister) {
    return wave.mode;
  }
  if (id == kMemoryBases && wave.target->generation != Generation::Gfx12) {
    return (kSharedAperture >> 48 << 16) | (kPrivateAperture >> 48);
  }
  if (id == kHardwareId && !rdna) {  // the unit, then its engine
    return (wave.unit % 16) << 8 | (wave.unit / 16 % 8) << 13;
  }
  if (id == kScratchLow && wave.target->severalL2s) {  // there, it numbers the chiplet
    return wave.unit / 128;
  }
  if (id == kHardwareId1 && rdna) {  // the WGP, then its array and its engine
    return (wave.unit % 4) << 10 | (wave.unit / 4 % 2) << 16 | (wave.unit / 8 % 8) << 18;
  }
  if ((id == kScratchLow || id == kScratchHigh) && rdna) {
    return wave.s[kFlatScratch + id - kScratchLow];
  }
  if ((id == kCyclesLow || id == kCyclesHigh) && rdna) {
    const unsigned width = wave.target->generation == Generation::Gfx12 ? 64 : 20;
    return bitField(nanoseconds(), 0, width) >> (id == kCyclesHigh ? 32 : 0);
  }
  unknown("hardware register " + std::to_string(id) + " is not simulated");
}

void writeField(Wave& wave, RegisterField field, uint32_t value) {
  const bool isScratch = (field.id == kScratchLow || field.id == kScratchHigh) &&
                         wave.target->generation == Generation::Gfx10;
  if (field.id != kModeRegister && !isScratch) {
    unknown("a write to hardware register " + std::to_string(field.id) + " is not simulated");
  }
  uint32_t& bits = isScratch ? wave.s[kFlatScratch + field.id - kScratchLow] : wave.mode;
  const uint32_t mask = lowBits(field.count) << field.first;
  bits = (bits & ~mask) | ((value << field.first) & mask);
  if ((wave.mode & mode::kSaturateHalves) != 0) {
    unknown("FP16_OVFL is not simulated");
  }
}

Decoded getRegister(Statement& statement) {
  return instruction(
      [result = statement.scalar(0), field = RegisterField::take(statement)](Wave& wave) {
        wave.s[result] = bitField(readHardware(wave, field.id), field.first, field.count);
      });
}

Decoded setRegister(Statement& statement) {
  return instruction([value = statement.source(statement.size() - 1),
                      field = RegisterField::take(statement)](Wave& wave) {
    writeField(wave, field, value(wave));
  });
}

template <unsigned First>
Decoded setModes(Statement& statement) {
  return instruction([value = statement.takeImmediate()](Wave& wave) {
    writeField(wave, {kModeRegister, First, 4}, value);
  });
}

Decoded readClock(Statement& statement, uint64_t (*clock)(), Counter counter) {
  return instruction([clock, counter, result = statement.scalar(0), wide = statement[0].count == 2,
                      awaited = statement.takeResult(0)](Wave& wave) {
    wave.waits.issue(counter, awaited);
    if (wide) {
      wave.setPair(result, clock());
    } else {
      wave.s[result] = clock();
    }
  });
}

template <uint64_t (*Clock)()>
Decoded loadClock(Statement& statement) {
  return readClock(statement, Clock, Counter::Scalar);
}

Decoded sendForResult(Statement& statement) {
  constexpr int kGetRealTime = 0x83;
  if ((statement.takeImmediate() & 0xff) != kGetRealTime) {
    unknown("this message is not simulated");
  }
  return readClock(statement, constantClock, Counter::Message);
}

Decoded send(Statement& statement) {
  constexpr unsigned kInterrupt = 1;
  constexpr unsigned kFreeRegisters = 3;
  const unsigned message = statement.takeImmediate();
  if (message != kInterrupt &&
      (message != kFreeRegisters || statement.target().generation < Generation::Gfx11)) {
    unknown("this message is not simulated");
  }
  // Whoever waits for a signal also wakes by itself, so an interrupt may go nowhere.
  return instruction([](Wave& wave) { wave.waits.issue(Counter::Message); });
}

template <bool IndexesSource>
Decoded moveRelative(Statement& statement) {
  const unsigned count = statement[0].count;
  const unsigned result = statement.scalar(0);
  if (IndexesSource) {
    return instruction([=, source = statement.scalar(1)](Wave& wave) {
      const unsigned from = wave.indexedScalar(source, wave.s[kM0], count);
      std::memmove(&wave.s[result], &wave.s[from], 4 * count);
    });
  }
  const ScalarSource source = statement.source(1, count == 2 ? Type::B64 : Type::B32);
  return instruction([=](Wave& wave) {
    const uint64_t value = source(wave);
    std::memcpy(&wave.s[wave.indexedScalar(result, wave.s[kM0], count)], &value, 4 * count);
  });
}

// M0 holds the index in its low byte, and from bit 12 the operands that it applies to.
Decoded startIndexing(Statement& statement) {
  return instruction(
      [index = statement.source(0), operands = (statement.takeImmediate() >> 8) & 15](Wave& wave) {
        wave.s[kM0] = (wave.s[kM0] & ~0xf0ffU) | (index(wave) & 0xff) | (operands << 12);
        wave.mode |= mode::kIndexRegisters;
      });
}

Decoded setIndex(Statement& statement) {
  return instruction([index = statement.source(0)](Wave& wave) {
    wave.s[kM0] = (wave.s[kM0] & ~0xffU) | (index(wave) & 0xff);
  });
}

Decoded setIndexedOperands(Statement& statement) {
  return instruction([operands = statement.takeImmediate() & 15](Wave& wave) {
    wave.s[kM0] = (wave.s[kM0] & ~0xf000U) | (operands << 12);
  });
}

Decoded stopIndexing(Statement& /*statement*/) {
  return instruction([](Wave& wave) { wave.mode &= ~mode::kIndexRegisters; });
}

}  // namespace

Decoded decodeWaveState(Statement& statement) {
  static const Table<Decoded (*)(Statement&)> kDecoders{
      {"s_getreg_b32", getRegister},
      {"s_setreg_b32 s_setreg_imm32_b32", setRegister},
      {"s_round_mode", setModes<mode::kRound>},
      {"s_denorm_mode", setModes<mode::kSubnormal>},
      {"s_memtime", loadClock<nanoseconds>},
      {"s_memrealtime", loadClock<constantClock>},
      {"s_sendmsg_rtn_b32 s_sendmsg_rtn_b64", sendForResult},
      {"s_sendmsg", send},
      {"s_movrels_b32 s_movrels_b64", moveRelative<true>},
      {"s_movreld_b32 s_movreld_b64", moveRelative<false>},
      {"s_set_gpr_idx_on", startIndexing},
      {"s_set_gpr_idx_idx", setIndex},
      {"s_set_gpr_idx_mode", setIndexedOperands},
      {"s_set_gpr_idx_off", stopIndexing},
  };
  const auto* decode = kDecoders.find(statement.name());
  return decode == nullptr ? nullptr : (*decode)(statement);
}

}  // namespace simulator
