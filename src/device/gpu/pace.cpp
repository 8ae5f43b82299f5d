#include "device/gpu/pace.h"

#include <algorithm>
#include <bit>
#include <string>

#include "device/parameters.h"

namespace anywarp::gpu {
namespace {

/// A part is at most this many times the size of one that was measured.
constexpr uint64_t kGrowth = 16;
/// The first part of a new workload survives blocks that are thousands of times slower than before.
constexpr uint64_t kFirstPartNanoseconds = kSubmissionNanoseconds / 256;
/// A multiprocessor may run so many blocks in the time of one.
constexpr uint64_t kMostResident = 16;
constexpr size_t kMostSamples = 256;

bool looksLikeAddress(uint64_t word) { return word >> 40 != 0 && word >> 47 == 0; }

}  // namespace

Workload workloadOf(const Launch& launch) {
  std::string magnitudes;
  const auto add = [&](uint64_t number) {
    magnitudes += static_cast<char>(std::bit_width(number));
  };
  add(launch.grid.count());
  add(launch.block.count());
  std::vector<std::byte> parameters = launch.parameters;
  parameters.resize(parameters.size() + sizeof(Address) - 1);
  for (const uint64_t word : addressesIn(parameters)) {
    add(looksLikeAddress(word) ? 1 : word & UINT32_MAX);
    add(looksLikeAddress(word) ? 0 : word >> 32);
  }
  return Workload{std::hash<std::string>()(magnitudes)};
}

uint64_t Pace::Sample::blocksIn(uint64_t time) const {
  return static_cast<uint64_t>(std::min(1.0 * blocks * time / nanoseconds, 0x1p62));
}

Pace::Advice Pace::advise(Workload workload, uint64_t remaining, uint64_t width) const {
  const std::scoped_lock lock(mutex_);
  const auto found = samples_.find(workload);
  if (found == samples_.end()) {
    const uint64_t likely = std::min(widest_.blocksIn(kFirstPartNanoseconds), widest_.blocks);
    const uint64_t blocks = std::min(remaining, std::max(likely, width));
    return {blocks, kSubmissionNanoseconds, /*measure=*/true, /*wait=*/true};
  }
  const Sample& sample = found->second;
  uint64_t fitting = sample.blocksIn(kSubmissionNanoseconds);
  // Slow blocks that left the device partly idle would otherwise do so for ever.
  if (sample.blocks <= width * kMostResident) {
    const uint64_t factor = std::min<uint64_t>(4 * kSubmissionNanoseconds / sample.nanoseconds, 2);
    fitting = std::max(fitting, factor * sample.blocks);
  }
  const uint64_t blocks =
      std::min(remaining, std::max(std::min(fitting, sample.blocks * kGrowth), width));
  const auto nanoseconds = static_cast<uint64_t>(1.0 * sample.nanoseconds * blocks / sample.blocks);
  const bool grows = blocks >= 2 * sample.blocks;
  return {blocks, nanoseconds, /*measure=*/grows || nanoseconds > kSubmissionNanoseconds / 4,
          /*wait=*/grows};
}

void Pace::note(Workload workload, uint64_t blocks, uint64_t nanoseconds) {
  const std::scoped_lock lock(mutex_);
  if (samples_.size() == kMostSamples) {
    samples_.clear();
  }
  const Sample fresh{blocks, std::max<uint64_t>(nanoseconds, 1)};
  for (Sample* kept : {&samples_[workload], &widest_}) {
    // What is left at a grid's end tells little, unless it is slow.
    if (2 * blocks >= kept->blocks || fresh.blocksIn(kSubmissionNanoseconds) < kept->blocks) {
      *kept = fresh;
    }
  }
}

void Pace::forget() {
  const std::scoped_lock lock(mutex_);
  samples_.clear();
  widest_ = {};
}

}  // namespace anywarp::gpu
