// What differs between the simulated GPUs, beyond the instructions that each can decode.
#pragma once

#include <cstdint>
#include <string_view>

namespace simulator {

enum class Generation : uint8_t { Gfx9, Gfx10, Gfx11, Gfx12 };

struct Target {
  std::string_view name;
  Generation generation = Generation::Gfx9;
  uint32_t wavesPerSimd = 0;
  uint32_t registersPerSimd = 0;  // of 64 lanes on gfx9, and of 32 later
  uint32_t registerGranule = 0;
  bool accumulators = false;  // AGPRs, in one file with the VGPRs
  bool packedWorkItems = false;
  bool architectedScratch = false;
  bool severalL2s = false;       // so plain stores stay near the unit until they are written back
  bool remoteAtomics = false;    // any atomic works on fine-grained memory, within the GPU's scope
  bool flushesProducts = false;  // MFMA and dot products of 16 bits, and atomic sums of floats
  bool unsignedZeroFp8 = false;  // the FNUZ formats, in place of OCP's

  bool isRdna() const { return generation != Generation::Gfx9; }
};

/// Throws std::invalid_argument for a name that it does not know.
const Target& targetNamed(std::string_view name);

}  // namespace simulator
