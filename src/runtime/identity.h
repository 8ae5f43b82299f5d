// A device's made-up serial numbers, by which programs tell devices apart and match CUDA's with
// NVML's. They follow from its index before CUDA_VISIBLE_DEVICES is applied.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace anywarp {

using Uuid = std::array<char, 16>;

Uuid uuidOf(int index);
/// As nvidia-smi shows it: GPU-616e7977-6172-7000-0000-000000000000.
std::string uuidTextOf(int index);
/// Takes that text, or a start of it that fits only one of `count` devices.
std::optional<int> indexWithUuid(std::string_view text, int count);

inline int pciBusOf(int index) { return index + 1; }
std::string pciAddressOf(int index, int domainDigits = 4);
/// Takes [domain:]bus:device[.function].
int indexAtPciAddress(const char* address);

/// Takes a value of CUDA_VISIBLE_DEVICES: indices and UUIDs, between commas. The first entry that
/// names no further device ends the list.
std::vector<int> indicesListedIn(std::string_view list, int count);

}  // namespace anywarp
