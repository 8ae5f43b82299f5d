// A device's made-up serial numbers, by which programs tell devices apart and match CUDA's with
// NVML's. They follow from its index before CUDA_VISIBLE_DEVICES is applied.
#pragma once

#include <array>
#include <string>

namespace anywarp::api {

std::array<char, 16> uuidOf(int index);
inline int pciBusOf(int index) { return index + 1; }
std::string pciAddressOf(int index, int domainDigits = 4);

/// Takes [domain:]bus:device[.function].
int indexAtPciAddress(const char* address);

}  // namespace anywarp::api
