#include "schedule/kernel.h"

#include <algorithm>

#include "machine/fault.h"

namespace simulator {
namespace {

constexpr uint32_t kMostWorkItems = 1024;
constexpr uint32_t kMostSharedBytes = 64 << 10;
constexpr uint32_t kScalarsPerSimd = 800;  // on gfx9; later, every wave has its own

constexpr uint32_t roundUp(uint32_t value, uint32_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace

Kernel::Kernel(const Target& target, const Dispatch& dispatch, Pages& pages)
    : target_(target), dispatch_(dispatch) {
  pages.read(dispatch.descriptor, std::as_writable_bytes(std::span(&descriptor_, 1)));
  entry_ = dispatch.descriptor + descriptor_.entry;
  allocate();
  checkPacket();
  prepareUserRegisters(pages);
}

bool Kernel::spansUnits() const {
  return target_.isRdna() && bitField(descriptor_.resources1, 29, 1) != 0;
}

uint32_t Kernel::occupancy() const {
  const uint32_t width = target_.isRdna() ? allocation_.lanes / 32 : 1;
  const uint32_t vectors = roundUp(allocation_.vectors * width, target_.registerGranule);
  const uint32_t waves = std::min(target_.wavesPerSimd, target_.registersPerSimd / vectors);
  return target_.isRdna() ? waves
                          : std::min(waves, kScalarsPerSimd / roundUp(allocation_.scalars, 16));
}

void Kernel::allocate() {
  const bool narrow = target_.isRdna() && bitField(descriptor_.properties, 10, 1) != 0;
  const uint32_t granule = narrow || target_.accumulators ? 8 : 4;
  allocation_.lanes = narrow ? 32 : 64;
  allocation_.vectors = granule * (bitField(descriptor_.resources1, 0, 6) + 1);
  allocation_.scalars = target_.isRdna() ? kVcc : 8 * (bitField(descriptor_.resources1, 6, 4) + 1);
  allocation_.firstAccumulator = allocation_.vectors;
  if (target_.accumulators) {
    allocation_.firstAccumulator =
        std::min<uint32_t>(allocation_.vectors, 4 * (bitField(descriptor_.resources3, 0, 6) + 1));
  }
}

void Kernel::checkPacket() const {
  const auto [x, y, z] = dispatch_.workgroup;
  if (const uint64_t items = uint64_t{x} * y * z; items == 0 || items > kMostWorkItems) {
    misuse("a workgroup has " + std::to_string(items) + " work-items");
  }
  if (dispatch_.groupBytes < descriptor_.groupBytes || dispatch_.groupBytes > kMostSharedBytes) {
    misuse("the packet asks for " + std::to_string(dispatch_.groupBytes) +
           " bytes of LDS, and the kernel needs " + std::to_string(descriptor_.groupBytes) +
           " of at most " + std::to_string(kMostSharedBytes));
  }
  if (dispatch_.privateBytes < descriptor_.privateBytes) {
    misuse("the packet asks for less scratch than the kernel needs");
  }
  if (uint64_t{dispatch_.privateBytes} * allocation_.lanes > dispatch_.scratch.bytesPerWave) {
    misuse("the queue has less scratch than the packet asks for");
  }
  if (dispatch_.descriptor % 64 != 0 || entry_ % 256 != 0 || dispatch_.arguments % 16 != 0) {
    misuse("the descriptor, the code or the arguments are not aligned");
  }
  if (bitField(descriptor_.resources1, 26, 1) != 0 ||
      (target_.accumulators && bitField(descriptor_.resources3, 16, 1) != 0)) {
    misuse("FP16_OVFL and TG_SPLIT are not simulated");
  }
}

void Kernel::prepareUserRegisters(Pages& pages) {
  const auto enabled = [&](unsigned bit) { return bitField(descriptor_.properties, bit, 1) != 0; };
  if (enabled(0)) {
    userRegisters_.assign(dispatch_.scratch.descriptor.begin(), dispatch_.scratch.descriptor.end());
  }
  unsigned bit = 1;
  for (const uint64_t value : {dispatch_.packet, dispatch_.queue, dispatch_.arguments, dispatch_.id,
                               dispatch_.scratch.address}) {
    if (enabled(bit++)) {
      userRegisters_.push_back(value);
      userRegisters_.push_back(value >> 32);
    }
  }
  if (enabled(bit)) {
    userRegisters_.push_back(roundUp(dispatch_.privateBytes, 4));
  }
  if (const size_t count = bitField(descriptor_.preload, 0, 7); count != 0) {
    userRegisters_.resize(userRegisters_.size() + count);
    pages.read(dispatch_.arguments + 4 * bitField(descriptor_.preload, 7, 9),
               std::as_writable_bytes(std::span(userRegisters_).last(count)));
    entry_ += 256;  // past the code that loads them where the firmware cannot
  }
  if (userRegisters_.size() > bitField(descriptor_.resources2, 1, 5)) {
    misuse("the descriptor enables more user SGPRs than it counts");
  }
}

void Kernel::start(Wave& wave, const Position& position) const {
  wave.allocation = allocation_;
  wave.allLanes = lowBits(allocation_.lanes);
  wave.pc = entry_;
  wave.event = Wave::Event::None;
  wave.waits.reset();
  wave.held.clear();
  wave.watch = {};
  wave.mode = bitField(descriptor_.resources1, 12, 8);
  if (target_.generation != Generation::Gfx12) {
    wave.mode |= bitField(descriptor_.resources1, 21, 1) != 0 ? mode::kClampNan : 0;
    wave.mode |= bitField(descriptor_.resources1, 23, 1) != 0 ? mode::kIeee : 0;
  }
  wave.v.resize(std::max<size_t>(wave.v.size(), allocation_.vectors));
  wave.random->fill(std::as_writable_bytes(std::span(wave.v).first(allocation_.vectors)));
  wave.random->fill(std::as_writable_bytes(std::span(wave.s)));
  wave.s[kScc] &= 1;
  setScalars(wave, position);
  setWorkItems(wave, position);
}

void Kernel::setScalars(Wave& wave, const Position& position) const {
  const auto enabled = [&](unsigned bit) { return bitField(descriptor_.resources2, bit, 1) != 0; };
  std::ranges::copy(userRegisters_, wave.s.begin());
  unsigned next = bitField(descriptor_.resources2, 1, 5);
  const auto [x, y, z] = position.workgroup;
  if (target_.generation == Generation::Gfx12) {
    wave.s[kTtmp + 8] = position.wave << 25;
    wave.s[kTtmp + 9] = x;
    wave.s[kTtmp + 7] = (y & 0xffff) | z << 16;
  }
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (enabled(7 + axis)) {
      wave.s[next++] = position.workgroup[axis];
    }
  }
  if (enabled(10)) {
    wave.s[next++] = (position.wave == 0 ? 1U << 31 : 0) | position.wave << 20 | position.waves;
  }

  const uint64_t offset = uint64_t{position.scratchSlot} * dispatch_.scratch.bytesPerWave;
  wave.scratch.reset(dispatch_.scratch.address + offset, roundUp(dispatch_.privateBytes, 4));
  if (enabled(0) && target_.architectedScratch) {
    wave.setPair(kFlatScratch, wave.scratch.address());
  } else if (enabled(0)) {
    wave.s[next] = offset;
  }
}

void Kernel::setWorkItems(Wave& wave, const Position& position) const {
  const auto [width, height, depth] = position.size;
  const uint32_t first = position.wave * allocation_.lanes;
  const uint32_t active = std::min(allocation_.lanes, width * height * depth - first);
  const unsigned axes = 1 + std::min<unsigned>(bitField(descriptor_.resources2, 11, 2), 2);
  wave.setPair(kExec, lowBits(active));

  Extent item{first % width, first / width % height, first / width / height};
  for (unsigned lane = 0; lane < active; ++lane) {
    if (target_.packedWorkItems) {
      wave.v[0][lane] = (item[0] | item[1] << 10 | item[2] << 20) & lowBits(10 * axes);
    } else {
      for (unsigned axis = 0; axis < axes; ++axis) {
        wave.v[axis][lane] = item[axis];
      }
    }
    if (++item[0] == width) {
      item = item[1] + 1 == height ? Extent{0, 0, item[2] + 1} : Extent{0, item[1] + 1, item[2]};
    }
  }
}

}  // namespace simulator
