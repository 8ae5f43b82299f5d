// Waits for the counters, barriers, sleep, and the hints that change nothing here.
#include "decode/families.h"
#include "decode/table.h"
#include "machine/fault.h"

namespace simulator {
namespace {

/// How many accesses each of a target's counters may leave unfinished.
struct Limits {
  std::optional<int64_t> loads;
  std::optional<int64_t> stores;
  std::optional<int64_t> shared;
  std::optional<int64_t> scalars;  // and messages

  void operator()(Wave& wave) const {
    const auto wait = [&](Counter counter, std::optional<int64_t> left) {
      if (!left) {
        return;
      }
      const uint64_t ended = wave.waits.wait(counter, *left);
      if (counter == wave.storeCounter() && !wave.held.empty()) {
        wave.held.release(*wave.vectorCache, ended);
      }
    };
    wait(Counter::Load, loads);
    wait(Counter::Store, stores);
    wait(Counter::Shared, shared);
    wait(Counter::Scalar, scalars);
    wait(Counter::Message, scalars);
  }
};

Decoded waitForSeveral(Statement& statement) {
  statement.flag("expcnt");
  const std::optional<int64_t> others = statement.number("lgkmcnt");
  return instruction(Limits{statement.number("vmcnt"), std::nullopt, others, others});
}

template <std::optional<int64_t> Limits::*... Counters>
Decoded waitFor(Statement& statement) {
  if (statement[0].isScalar()) {
    unknown("a count in a register is not simulated");
  }
  const unsigned left = statement.takeImmediate() & 63;
  Limits limits;
  ((limits.*Counters = left), ...);
  return instruction(limits);
}

template <std::optional<int64_t> Limits::* Counter>
Decoded waitForSharedAnd(Statement& statement) {
  const unsigned fields = statement.takeImmediate();
  Limits limits{.shared = fields & 63};
  limits.*Counter = (fields >> 8) & 63;
  return instruction(limits);
}

Decoded waitForAll(Statement& /*statement*/) { return instruction(Limits{0, 0, 0, 0}); }

template <Wave::Event kEvent>
Decoded stopFor(Statement& /*statement*/) {
  return instruction([](Wave& wave) { wave.stop(kEvent); });
}

void requireWorkgroupBarrier(Statement& statement) {
  if (statement[0].isScalar() || static_cast<int16_t>(statement[0].integer) != -1) {
    unknown("only the workgroup's barrier is simulated");
  }
}

template <Wave::Event kEvent>
Decoded splitBarrier(Statement& statement) {
  requireWorkgroupBarrier(statement);
  return stopFor<kEvent>(statement);
}

Decoded hint(Statement& statement) {
  statement.takeImmediate();
  return instruction([](Wave&) {});
}

}  // namespace

Decoded decodeWait(Statement& statement) {
  using enum Wave::Event;
  static const Table<Decoded (*)(Statement&)> kWaits{
      {"s_waitcnt", waitForSeveral},
      {"s_waitcnt_vmcnt s_wait_loadcnt", waitFor<&Limits::loads>},
      {"s_waitcnt_vscnt s_wait_storecnt", waitFor<&Limits::stores>},
      {"s_waitcnt_lgkmcnt", waitFor<&Limits::shared, &Limits::scalars>},
      {"s_wait_dscnt", waitFor<&Limits::shared>},
      {"s_wait_kmcnt", waitFor<&Limits::scalars>},
      {"s_wait_loadcnt_dscnt", waitForSharedAnd<&Limits::loads>},
      {"s_wait_storecnt_dscnt", waitForSharedAnd<&Limits::stores>},
      {"s_wait_idle", waitForAll},
      {"s_barrier", stopFor<SignalAndWait>},
      {"s_barrier_signal", splitBarrier<Signal>},
      {"s_barrier_signal_isfirst", splitBarrier<SignalAndAsk>},
      {"s_barrier_wait", splitBarrier<Wait>},
      {"s_sleep s_sleep_var", stopFor<Idle>},
      {"s_nop v_nop s_clause s_delay_alu s_waitcnt_depctr s_wait_alu s_setprio s_wakeup s_version "
       "s_waitcnt_expcnt s_wait_expcnt s_wait_samplecnt s_wait_bvhcnt s_inst_prefetch "
       "s_set_inst_prefetch_distance s_prefetch_inst s_prefetch_inst_pc_rel s_prefetch_data "
       "s_prefetch_data_pc_rel s_buffer_prefetch_data s_incperflevel s_decperflevel s_ttracedata "
       "s_ttracedata_imm s_dcache_wb s_dcache_wb_vol s_gl1_inv v_pipeflush",
       hint},
  };
  const auto* decode = kWaits.find(statement.name());
  return decode == nullptr ? nullptr : (*decode)(statement);
}

}  // namespace simulator
