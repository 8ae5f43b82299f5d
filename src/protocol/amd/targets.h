// The processors of AMD's that kernels are compiled for. A further one is a row here.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace anywarp::amd {

/// A family of matrix instructions, with its own shapes and layouts.
enum class MatrixFamily : uint8_t { None, Cdna2, Cdna3, Rdna3, Rdna4 };

struct Target {
  std::string_view name;  // LLVM's and ROCr's
  uint32_t generation;    // 9 for GCN and CDNA, and from 10 for RDNA
  uint32_t waveSize;
  MatrixFamily matrices;
  std::string_view cards;
  uint32_t vectorRegisters;  // of a SIMD, for each lane of such a wave
  uint32_t registerGranule;  // a wave gets a multiple of this many
};

inline constexpr std::array kTargets{
    Target{"gfx906", 9, 64, MatrixFamily::None, "Instinct MI50, Radeon VII", 256, 4},
    Target{"gfx90a", 9, 64, MatrixFamily::Cdna2, "Instinct MI210, MI250X", 512, 8},
    Target{"gfx942", 9, 64, MatrixFamily::Cdna3, "Instinct MI300X", 512, 8},
    Target{"gfx1030", 10, 32, MatrixFamily::None, "Radeon RX 6800, 6900", 1024, 16},
    Target{"gfx1100", 11, 32, MatrixFamily::Rdna3, "Radeon RX 7900", 1536, 24},
    Target{"gfx1201", 12, 32, MatrixFamily::Rdna4, "Radeon RX 9070", 1536, 24},
};

/// Null if there is none.
constexpr const Target* findTarget(std::string_view name) {
  const auto* found = std::ranges::find(kTargets, name, &Target::name);
  return found == kTargets.end() ? nullptr : found;
}

}  // namespace anywarp::amd
