#include "machine/target.h"

#include <array>
#include <stdexcept>
#include <string>

namespace simulator {
namespace {

constexpr std::array kTargets{
    Target{"gfx906", Generation::Gfx9, 10, 256, 4},
    Target{.name = "gfx90a",
           .generation = Generation::Gfx9,
           .wavesPerSimd = 8,
           .registersPerSimd = 512,
           .registerGranule = 8,
           .accumulators = true,
           .packedWorkItems = true,
           .flushesProducts = true},
    Target{.name = "gfx942",
           .generation = Generation::Gfx9,
           .wavesPerSimd = 8,
           .registersPerSimd = 512,
           .registerGranule = 8,
           .accumulators = true,
           .packedWorkItems = true,
           .architectedScratch = true,
           .severalL2s = true,
           .remoteAtomics = true,
           .unsignedZeroFp8 = true},
    Target{"gfx1030", Generation::Gfx10, 16, 1024, 16},
    Target{.name = "gfx1100",
           .generation = Generation::Gfx11,
           .wavesPerSimd = 16,
           .registersPerSimd = 1536,
           .registerGranule = 24,
           .packedWorkItems = true,
           .architectedScratch = true},
    Target{.name = "gfx1201",
           .generation = Generation::Gfx12,
           .wavesPerSimd = 16,
           .registersPerSimd = 1536,
           .registerGranule = 24,
           .packedWorkItems = true,
           .architectedScratch = true,
           .remoteAtomics = true},
};

}  // namespace

const Target& targetNamed(std::string_view name) {
  std::string known;
  for (const Target& target : kTargets) {
    if (target.name == name) {
      return target;
    }
    known.append(" ").append(target.name);
  }
  throw std::invalid_argument("The simulator has no " + std::string(name) + ". It has" + known);
}

}  // namespace simulator
