// A dispatch on its way: its kernel, its workgroups that have yet to start, and its counts.
#pragma once

#include <optional>

#include "decode/code.h"
#include "schedule/kernel.h"
#include "schedule/units.h"

namespace simulator {

class Launch {
 public:
  Launch(const Dispatch& dispatch, Processor::Completion completion)
      : dispatch(dispatch), completion(std::move(completion)) {}

  /// Reads the descriptor. Fails if no workgroup could ever start.
  void prepare(const Target& target, Pages& pages, uint32_t units);

  bool hasWorkgroups() const { return started_ < total_; }
  bool hasScratchForWorkgroup() const;
  /// The next one, in an order that is shuffled within a window.
  Position nextWorkgroup(Random& random);
  uint32_t takeScratchSlot();
  void giveScratchSlot(uint32_t slot);

  const Dispatch dispatch;
  Processor::Completion completion;
  std::optional<Kernel> kernel;
  Code* code = nullptr;
  Room room;
  uint32_t resident = 0;  // workgroups
  bool traced = false;
  Counts counts;

 private:
  Extent workgroups_{};
  uint32_t wavesPerWorkgroup_ = 0;
  uint64_t total_ = 0;
  uint64_t started_ = 0;
  uint64_t windowSize_ = 0;
  std::vector<uint64_t> window_;
  uint32_t scratchSlots_ = 0;
  uint32_t scratchSlotsMade_ = 0;
  std::vector<uint32_t> freeScratchSlots_;
};

}  // namespace simulator
