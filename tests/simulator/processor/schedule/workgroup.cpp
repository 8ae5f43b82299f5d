#include "schedule/workgroup.h"

#include <algorithm>

#include "machine/fault.h"
#include "schedule/trace.h"

namespace simulator {
namespace {

template <bool Traced>
uint32_t interpret(ResidentWave& wave, Code& code) {
  Instruction* instruction = &code.at(wave.pc);
  for (uint32_t count = 1;; ++count) {
    const uint64_t next = instruction->address + instruction->bytes;
    __builtin_prefetch(instruction->successors[0]);
    try {
      wave.waits.check(instruction->touched);
      ++wave.counts->executed[instruction->opcode];
      wave.pc = next;
      instruction->execute(wave);
    } catch (const Failure&) {
      wave.pc = instruction->address;
      throw;
    }
    if constexpr (Traced) {
      trace(wave, instruction->address);
    }
    if (--wave.slice <= 0) {
      return count;
    }
    auto& [following, jumpedTo] = instruction->successors;
    if (wave.pc == next) {
      instruction = following != nullptr ? following : following = &code.at(next);
    } else {
      const bool isKnown = jumpedTo != nullptr && jumpedTo->address == wave.pc;
      instruction = isKnown ? jumpedTo : jumpedTo = &code.at(wave.pc);
    }
  }
}

}  // namespace

uint32_t ResidentWave::run(int32_t instructions) {
  const Launch& launch = *workgroup->launch;
  ResidentWave* previous = std::exchange(workgroup->latest, this);
  if (previous != nullptr && previous != this && !launch.kernel->spansUnits()) {
    previous->held.release(*previous->vectorCache);
  }
  slice = instructions;
  event = Event::None;
  const uint32_t count = launch.traced && isTraced(position)
                             ? interpret<true>(*this, *launch.code)
                             : interpret<false>(*this, *launch.code);
  // Stores that nobody waits for arrive some time, in any order.
  if (event == Event::End || event == Event::Wait || event == Event::SignalAndWait ||
      (!held.empty() && random->oneIn(8))) {
    held.release(*vectorCache);
  } else if (!held.empty() && random->oneIn(4)) {
    held.releaseNewest(*vectorCache);
  }
  return count;
}

void Workgroup::update(ResidentWave& wave, std::vector<ResidentWave*>& ready) {
  using enum Wave::Event;
  if (wave.event == SignalAndAsk) {
    wave.s[kScc] = signals == 0;
  }
  signals += wave.event == Signal || wave.event == SignalAndAsk || wave.event == SignalAndWait;
  if (wave.event == Wait || wave.event == SignalAndWait) {
    wave.waiting = !std::exchange(wave.barrierComplete, false);
  }
  if (wave.event != End && !wave.waiting) {
    ready.push_back(&wave);
    // Others are to run while its stores are on their way, or while it waits for them.
    if (!wave.held.empty() || wave.event == Idle) {
      std::swap(ready.back(), ready[wave.random->below(ready.size())]);
    }
  }
  if (wave.event == None || wave.event == Idle) {
    return;
  }
  if (signals != 0 && signals >= waves.size()) {
    signals = 0;
    for (const auto& each : waves) {
      each->barrierComplete = !each->waiting;
      if (std::exchange(each->waiting, false)) {
        ready.push_back(each.get());
      }
    }
  } else if (!waves.empty() && std::ranges::all_of(waves, &ResidentWave::waiting)) {
    wave.pc -= 4;
    misuse("deadlock: every wave of the workgroup waits at a barrier that not all have signalled");
  }
}

}  // namespace simulator
