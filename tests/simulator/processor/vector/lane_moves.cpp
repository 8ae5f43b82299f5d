// The vector instructions that only move values, between lanes or between registers.
#include "decode/families.h"
#include "decode/table.h"
#include "machine/fault.h"
#include "vector/permutation.h"

namespace simulator {
namespace {

Decoded readFirstLane(Statement& statement) {
  return instruction([result = statement.scalar(0), source = statement.vector(1)](Wave& wave) {
    wave.s[result] = wave.v[source][std::countr_zero(wave.exec()) % kMostLanes];
  });
}

Decoded readOneLane(Statement& statement) {
  return instruction([result = statement.scalar(0), source = statement.vector(1),
                      lane = statement.source(2)](Wave& wave) {
    wave.s[result] = wave.v[source][lane(wave) & (wave.lanes() - 1)];
  });
}

Decoded writeOneLane(Statement& statement) {
  return instruction([result = statement.vector(0), value = statement.source(1),
                      lane = statement.source(2)](Wave& wave) {
    wave.v[result][lane(wave) & (wave.lanes() - 1)] = value(wave);
  });
}

/// Each lane picks one of its own row of 16, or of the row beside it.
template <unsigned OtherRow>
Decoded permuteInRows(Statement& statement) {
  const unsigned options = statement.bits("op_sel");
  const bool variable = statement[2].isVector();
  const unsigned picks = variable ? statement.vector(2) : 0;
  const ScalarSource low = variable ? ScalarSource() : statement.source(2);
  const ScalarSource high = variable ? ScalarSource() : statement.source(3);
  return instruction([=, result = statement.vector(0), source = statement.vector(1)](Wave& wave) {
    Permutation permutation{.readsInactive = (options & 1) != 0, .zeroes = (options & 2) != 0};
    const uint64_t fields = low(wave) | high(wave) << 32;
    for (unsigned lane = 0; lane < wave.lanes(); ++lane) {
      const unsigned pick = variable ? wave.v[picks][lane] : fields >> (4 * (lane % 16));
      permutation.from[lane] = ((lane & ~15U) ^ OtherRow) | (pick & 15);
    }
    permutation.move(wave, result, source);
  });
}

Decoded swapHalvesOfWave(Statement& statement) {
  Permutation permutation{.enabled = statement.allocation().lanes == 64 ? ~uint64_t{0} : 0,
                          .readsInactive = true};
  for (unsigned lane = 0; lane < kMostLanes; ++lane) {
    permutation.from[lane] = lane ^ 32;
  }
  return instruction([permutation, result = statement.vector(0), source = statement.vector(1)](
                         Wave& wave) { permutation.move(wave, result, source); });
}

template <unsigned Bits>
Decoded swapRegisters(Statement& statement) {
  return instruction([a = statement.vector(0), aShift = statement[0].high.value_or(false) * 16,
                      b = statement.vector(1),
                      bShift = statement[1].high.value_or(false) * 16](Wave& wave) {
    forEachLane(wave.exec(), [&](unsigned lane) {
      const uint32_t difference =
          ((wave.v[a][lane] >> aShift) ^ (wave.v[b][lane] >> bShift)) & lowBits(Bits);
      wave.v[a][lane] ^= difference << aShift;
      wave.v[b][lane] ^= difference << bShift;
    });
  });
}

}  // namespace

Decoded decodeLaneMove(Statement& statement) {
  static const Table<Decoded (*)(Statement&)> kMoves{
      {"v_readfirstlane_b32", readFirstLane},
      {"v_readlane_b32", readOneLane},
      {"v_writelane_b32", writeOneLane},
      {"v_permlane16_b32 v_permlane16_var_b32", permuteInRows<0>},
      {"v_permlanex16_b32 v_permlanex16_var_b32", permuteInRows<16>},
      {"v_permlane64_b32", swapHalvesOfWave},
      {"v_swap_b32", swapRegisters<32>},
      {"v_swap_b16", swapRegisters<16>},
  };
  const auto* decode = kMoves.find(statement.name());
  return decode == nullptr ? nullptr : (*decode)(statement);
}

}  // namespace simulator
