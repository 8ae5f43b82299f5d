#include "schedule/launch.h"

#include <algorithm>
#include <numeric>

#include "machine/fault.h"

namespace simulator {
namespace {

constexpr uint32_t kSharedGranule = 512;
constexpr uint64_t kLargestWindow = 256;

constexpr uint32_t divideUp(uint64_t value, uint32_t step) { return (value + step - 1) / step; }

}  // namespace

void Launch::prepare(const Target& target, Pages& pages, uint32_t units) {
  kernel.emplace(target, dispatch, pages);
  const auto [x, y, z] = dispatch.workgroup;
  wavesPerWorkgroup_ = divideUp(x * y * z, kernel->allocation().lanes);
  room = {wavesPerWorkgroup_ * (Room::kPerSimd / kernel->occupancy()),
          divideUp(dispatch.groupBytes, kSharedGranule) * kSharedGranule,
          wavesPerWorkgroup_ > 1 ? 1U : 0U};
  uint64_t atOnce = uint64_t{Unit::capacity(target).holds(room)} * units;
  if (atOnce == 0) {
    misuse("a workgroup of " + std::to_string(wavesPerWorkgroup_) + " waves with " +
           std::to_string(kernel->allocation().vectors) + " VGPRs each fits no compute unit");
  }
  if (kernel->usesScratch()) {
    // A wave's offset is one register.
    scratchSlots_ = std::min(dispatch.scratch.waves, UINT32_MAX / dispatch.scratch.bytesPerWave);
    atOnce = std::min<uint64_t>(atOnce, scratchSlots_ / wavesPerWorkgroup_);
    if (atOnce == 0) {
      misuse("the queue has scratch for less than one workgroup");
    }
  }
  // Cards start workgroups in order, and so one may wait for an earlier one. That still ends if
  // all of a window can be resident.
  windowSize_ = std::min(atOnce, kLargestWindow);
  total_ = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    workgroups_[axis] = divideUp(dispatch.grid[axis], dispatch.workgroup[axis]);
    total_ *= workgroups_[axis];
  }
}

bool Launch::hasScratchForWorkgroup() const {
  return !kernel->usesScratch() ||
         scratchSlots_ - scratchSlotsMade_ + freeScratchSlots_.size() >= wavesPerWorkgroup_;
}

Position Launch::nextWorkgroup(Random& random) {
  if (window_.empty()) {
    window_.resize(std::min(windowSize_, total_ - started_));
    std::iota(window_.begin(), window_.end(), started_);
  }
  std::swap(window_[random.below(window_.size())], window_.back());
  uint64_t number = window_.back();
  window_.pop_back();
  ++started_;

  Position position;
  uint32_t items = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const uint32_t index = number % workgroups_[axis];
    const uint32_t full = dispatch.workgroup[axis];
    number /= workgroups_[axis];
    position.workgroup[axis] = index;
    position.size[axis] = std::min(full, dispatch.grid[axis] - index * full);
    items *= position.size[axis];
  }
  position.waves = divideUp(items, kernel->allocation().lanes);
  return position;
}

uint32_t Launch::takeScratchSlot() {
  if (freeScratchSlots_.empty()) {
    return kernel->usesScratch() ? scratchSlotsMade_++ : 0;
  }
  const uint32_t slot = freeScratchSlots_.back();
  freeScratchSlots_.pop_back();
  return slot;
}

void Launch::giveScratchSlot(uint32_t slot) {
  if (kernel->usesScratch()) {
    freeScratchSlots_.push_back(slot);
  }
}

}  // namespace simulator
