// Branches, calls, and the ways in which a wave ends.
#include "decode/families.h"
#include "decode/table.h"
#include "machine/fault.h"

namespace simulator {
namespace {

int64_t branchDistance(Statement& statement) {
  return 4 * signExtend(statement.takeImmediate(), 16);
}

template <unsigned Register, bool IfSet>
Decoded branchOn(Statement& statement) {
  if (Register == kVcc) {
    statement.touch(Slots::scalars(kVcc, statement.allocation().lanes / 32));
  }
  return instruction([distance = branchDistance(statement)](Wave& wave) {
    if ((Register == kScc ? wave.scc() : wave.mask(Register) != 0) == IfSet) {
      wave.pc += distance;
    }
  });
}

Decoded branchAlways(Statement& statement) {
  return instruction([distance = branchDistance(statement)](Wave& wave) { wave.pc += distance; });
}

Decoded callNear(Statement& statement) {
  return instruction(
      [link = statement.scalar(0), distance = branchDistance(statement)](Wave& wave) {
        wave.setPair(link, wave.pc);
        wave.pc += distance;
      });
}

Decoded getPc(Statement& statement) {
  return instruction([result = statement.scalar(0)](Wave& wave) { wave.setPair(result, wave.pc); });
}

Decoded setPc(Statement& statement) {
  return instruction([to = statement.source(0, Type::B64)](Wave& wave) { wave.pc = to(wave); });
}

Decoded swapPc(Statement& statement) {
  return instruction([link = statement.scalar(0), to = statement.source(1, Type::B64)](Wave& wave) {
    wave.setPair(link, std::exchange(wave.pc, to(wave)));
  });
}

Decoded endProgram(Statement& /*statement*/) {
  return instruction([](Wave& wave) { wave.stop(Wave::Event::End); });
}

Decoded callTrapHandler(Statement& statement) {
  constexpr int kDebugTrap = 3;  // the handler returns from it, unless a debugger is attached
  return instruction([number = statement.takeImmediate() & 0xff](Wave&) {
    if (number != kDebugTrap) {
      trap("trap " + std::to_string(number));
    }
  });
}

Decoded halt(Statement& statement) {
  return instruction([halts = statement.takeImmediate() & 1](Wave&) {
    if (halts != 0) {
      misuse("the wave halts, and nothing will resume it");
    }
  });
}

}  // namespace

Decoded decodeBranch(Statement& statement) {
  static const Table<Decoded (*)(Statement&)> kBranches{
      {"s_branch", branchAlways},
      {"s_cbranch_scc0", branchOn<kScc, false>},
      {"s_cbranch_scc1", branchOn<kScc, true>},
      {"s_cbranch_vccz", branchOn<kVcc, false>},
      {"s_cbranch_vccnz", branchOn<kVcc, true>},
      {"s_cbranch_execz", branchOn<kExec, false>},
      {"s_cbranch_execnz", branchOn<kExec, true>},
      {"s_call_b64", callNear},
      {"s_getpc_b64", getPc},
      {"s_setpc_b64", setPc},
      {"s_swappc_b64", swapPc},
      {"s_endpgm", endProgram},
      {"s_trap", callTrapHandler},
      {"s_sethalt", halt},
  };
  const auto* decode = kBranches.find(statement.name());
  return decode == nullptr ? nullptr : (*decode)(statement);
}

}  // namespace simulator
