// Finds the PTX in whatever a program hands over as code. Images are told apart by content.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace anywarp::image {

inline constexpr const char* kCureForNoPtx =
    "Rebuild it under `anywarp run`, or with -arch=sm_80, or with -gencode "
    "arch=compute_80,code=compute_80 (in CMake, CMAKE_CUDA_ARCHITECTURES=80). For a PyTorch that "
    "has "
    "PTX, run `anywarp env create pytorch FOLDER`; it has jax, cupy, llama.cpp and vllm too.";

/// PTX texts that are to be linked together.
using Units = std::vector<std::string>;

/// Takes PTX text, a bundle, a fatbin, a cubin with PTX, or a host object or archive that holds
/// fatbins. Throws Status::NoPtx or Status::InvalidImage.
Units ptxInBytes(std::string_view bytes, uint32_t capability);

/// Takes the best PTX of each. One without PTX matters only if a kernel needs its symbols, and
/// linking reports that.
Units ptxInFatbins(std::span<const std::string_view> fatbins, uint32_t capability);

/// As ptxInBytes(), for an image of unknown size, which may also be the wrapper that nvcc
/// registers.
Units ptxInMemory(const void* image, uint32_t capability);

/// Those of such an image. Text has none.
std::vector<std::string_view> fatbinsInMemory(const void* image);

Units ptxInFile(const std::string& path, uint32_t capability);

/// Joins units into one text. It is what our linkers give where NVIDIA's give a cubin.
std::string bundle(std::span<const std::string> units);

}  // namespace anywarp::image
