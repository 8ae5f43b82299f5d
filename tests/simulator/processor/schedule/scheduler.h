// Places workgroups on the units, and runs their waves in a seeded order. Not thread-safe.
#pragma once

#include <fstream>
#include <list>
#include <map>

#include "schedule/workgroup.h"

namespace simulator {

class Scheduler {
 public:
  struct Ended {
    Processor::Completion completion;
    std::optional<Failure> failure;
  };

  Scheduler(const Processor::Options& options, const PageTables& tables);

  void start(const Dispatch& dispatch, Processor::Completion completion);
  void cancel(uint64_t queue);
  void invalidateCaches();
  void writeBackCaches();
  void forgetCode();
  void forgetPages(uint64_t start, uint64_t bytes);

  bool hasWork() const { return !launches_.empty(); }
  /// Runs one slice of one wave.
  void step();
  /// Whether the waves have only slept or spun since this was last true.
  bool takeIdle();
  bool hasEnded() const { return !ended_.empty(); }
  std::vector<Ended> takeEnded() { return std::exchange(ended_, {}); }

 private:
  void admit();
  void prepare(Launch& launch);
  bool place(Launch& launch);
  Unit* unitWithRoom(const Room& room);
  void runWave(ResidentWave& wave);
  void endWave(ResidentWave& wave);
  void remove(Workgroup& workgroup);
  void drop(Launch& launch);
  void end(Launch& launch, std::optional<Failure> failure);
  std::string describe(const Launch& launch);

  const Target& target_;
  Pages pages_;
  Random random_;
  Opcodes opcodes_;
  std::ofstream countsFile_;
  std::map<unsigned, Disassembler> disassemblers_;  // by the lanes of a wave
  std::map<Allocation, Code> code_;
  std::vector<std::unique_ptr<Unit>> units_;  // each made when it is first used

  std::list<Launch> launches_;
  std::list<Workgroup> workgroups_;
  std::vector<ResidentWave*> ready_;
  std::vector<std::unique_ptr<ResidentWave>> spareWaves_;
  std::vector<Ended> ended_;
  bool mayAdmit_ = false;
  size_t idleSlices_ = 0;
};

}  // namespace simulator
