// The cards that can be simulated, as the kernel's driver describes them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

namespace simulator {

struct Model {
  std::string_view target;
  const char* product;
  uint32_t version;  // gfx_target_version: two decimal digits for each part
  uint32_t deviceId;
  uint32_t family;  // AMDGPU_FAMILY_*
  uint32_t wavesPerSimd;
  uint32_t megahertz;
  uint32_t cacheKibibytes;  // of level 2
  uint32_t busBits;
  bool hasFabric;  // cards reach each other over XGMI, and their SRAM has ECC

  constexpr uint32_t generation() const { return version / 10000; }
  constexpr bool isRadeon() const { return generation() >= 10; }
};

inline constexpr std::array kModels{
    Model{"gfx906", "AMD Instinct MI50/MI60", 90006, 0x66a1, 141, 10, 1725, 4096, 4096, true},
    Model{"gfx90a", "AMD Instinct MI210", 90010, 0x740f, 141, 8, 1700, 8192, 4096, true},
    Model{"gfx942", "AMD Instinct MI300X", 90402, 0x74a1, 141, 8, 2100, 4096, 8192, true},
    Model{"gfx1030", "AMD Radeon RX 6800 XT", 100300, 0x73bf, 143, 16, 2575, 4096, 256, false},
    Model{"gfx1100", "AMD Radeon RX 7900 XTX", 110000, 0x744c, 145, 16, 2371, 6144, 384, false},
    Model{"gfx1201", "AMD Radeon RX 9070 XT", 120001, 0x7550, 152, 16, 2400, 8192, 256, false},
    // One that ROCr knows, and the compute units do not.
    Model{"gfx1010", "AMD Radeon RX 5700 XT", 100100, 0x731f, 143, 20, 2100, 4096, 256, false},
};

/// Null if there is none.
constexpr const Model* findModel(std::string_view target) {
  const auto* found = std::ranges::find(kModels, target, &Model::target);
  return found == kModels.end() ? nullptr : found;
}

}  // namespace simulator
