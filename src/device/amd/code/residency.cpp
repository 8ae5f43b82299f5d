#include "device/amd/code/residency.h"

#include <algorithm>

#include "protocol/amd/abi.h"
#include "support/sizes.h"

namespace anywarp::amd {
namespace {

constexpr uint32_t kSimds = 4;
/// For each compute unit.
constexpr uint32_t kBarriers = 16;
constexpr uint32_t kScratchSlots = 32;

bool isRdna(const Agent& agent) { return agent.target->generation >= 10; }

uint32_t unitsOfMultiprocessor(const Agent& agent) { return isRdna(agent) ? 2 : 1; }

uint32_t wavesOnSimd(const Agent& agent, const Descriptor& kernel) {
  const Target& target = *agent.target;
  const uint32_t vectorBlocks = (kernel.resources & 0x3f) + 1;
  const uint32_t vectors =
      roundUp(vectorBlocks * std::min(target.registerGranule, 8U), target.registerGranule);
  const uint32_t waves = std::min(agent.wavesPerSimd, target.vectorRegisters / vectors);
  if (isRdna(agent)) {
    return waves;
  }
  constexpr uint32_t kScalarRegisters = 800;
  constexpr uint32_t kForTrapHandler = 16;
  const uint32_t scalars = roundUp(((kernel.resources >> 6 & 0xf) + 1) * 8, 16) + kForTrapHandler;
  return std::min(waves, kScalarRegisters / scalars);
}

}  // namespace

uint32_t multiprocessorsOf(const Agent& agent) {
  // Not all of a gfx90a's can reliably hold a cooperative grid, which programs size by this number.
  // It is what ROCr counts for that with HSA_COOP_CU_COUNT=1.
  constexpr uint32_t kEngines = 8;
  if (agent.target->matrices == MatrixFamily::Cdna2 && agent.computeUnits >= 2 * kEngines) {
    return (agent.computeUnits / kEngines - 1) * kEngines;
  }
  return agent.computeUnits / unitsOfMultiprocessor(agent);
}

uint32_t mostWorkgroupsOf(const Agent& agent) { return kBarriers * unitsOfMultiprocessor(agent); }

uint32_t residentWorkgroups(const Agent& agent, const Descriptor& kernel, uint32_t workItems,
                            uint32_t ldsBytes, bool usesScratch) {
  constexpr uint32_t kLdsGranule = 1024;
  constexpr uint32_t kSpansUnits = 1 << 29;  // WGP_MODE
  const uint32_t all = unitsOfMultiprocessor(agent);
  const uint32_t units = isRdna(agent) && (kernel.resources & kSpansUnits) != 0 ? all : 1;
  const uint32_t waves = (workItems - 1) / agent.target->waveSize + 1;
  uint32_t slots = wavesOnSimd(agent, kernel) * kSimds * units / all;
  if (usesScratch) {
    slots = std::min(slots, kScratchSlots * units);
  }
  const uint32_t byLds = kMostLdsBytes * units / roundUp(std::max(ldsBytes, 1U), kLdsGranule);
  return std::max(std::min({slots / waves, byLds, kBarriers * units}) * all / units, 1U);
}

}  // namespace anywarp::amd
