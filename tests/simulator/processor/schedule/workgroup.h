// The waves that share LDS and a barrier, and how one of them runs for a while.
#pragma once

#include <list>

#include "schedule/launch.h"

namespace simulator {

struct Workgroup;

struct ResidentWave : Wave {
  Workgroup* workgroup = nullptr;
  Position position;
  bool waiting = false;
  bool barrierComplete = false;

  /// Runs until the slice is over or the wave stops. Returns how many instructions that was.
  /// After a failure, `pc` is the address of the instruction.
  uint32_t run(int32_t instructions);
};

struct Workgroup {
  Launch* launch = nullptr;
  Unit* unit = nullptr;
  std::list<Workgroup>::iterator self;
  std::vector<std::byte> shared;
  std::vector<std::unique_ptr<ResidentWave>> waves;  // those that have not ended
  uint32_t signals = 0;
  /// The wave that ran last. Its stores are in order with those of the others on its unit.
  ResidentWave* latest = nullptr;

  /// Acts on why the wave stopped, and appends the waves that may now run.
  void update(ResidentWave& wave, std::vector<ResidentWave*>& ready);
};

}  // namespace simulator
