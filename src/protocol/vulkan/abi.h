// How the Vulkan device calls a compiled kernel. docs/vulkan.md explains the scheme.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "protocol/gpu_launch.h"
#include "protocol/gpu_matrix.h"
#include "protocol/services.h"

namespace anywarp::vulkan {

/// Something that a device has or lacks for each width of floating-point number.
struct ByWidth {
  bool f16 = false;
  bool f32 = false;
  bool f64 = false;

  bool at(unsigned width) const {
    return width == 16 ? f16 : (width == 32 && f32) || (width == 64 && f64);
  }
  void fields(auto& visit) { visit(f16, f32, f64); }
};

enum class Clock : uint32_t { None, Subgroup, Device };

/// What decides the code for a device.
struct Traits {
  uint32_t subgroupSize = kWarpSize;
  /// Tests make warps narrower, to run the mappings for large subgroups on small ones. A kernel's
  /// warp operations must then stay within aligned groups of this many lanes.
  uint32_t warpWidth = kWarpSize;
  uint32_t pushWords = 32;
  /// Of VK_KHR_cooperative_matrix. The self-test leaves none if a product is wrong.
  std::vector<gpu::MatrixUnit> matrixUnits;
  bool scattersMemory = false;  // an allocation in the window may be in pieces on the device
  bool hardware = false;        // a GPU, whose approximate functions are as good as PTX asks
  bool lavapipe = false;  // its compiler has faults, whatever kind of device it says that it is
  bool halves = false;
  bool doubles = false;
  bool bufferAtomics64 = false;
  bool sharedAtomics64 = false;
  bool bufferFloatAtomics = false;
  bool sharedFloatAtomics = false;
  bool maximalReconvergence = false;
  Clock clock = Clock::None;
  uint32_t tickNanoseconds = 1;
  bool canFlushFloats = false;  // whatever it does with the other widths
  ByWidth keepsSubnormals;
  ByWidth keepsSpecialValues;  // signed zeros, infinities and NaN
  ByWidth roundsToNearest;
  ByWidth fmaInstruction;  // VK_KHR_shader_fma

  // Vulkan does not promise these. The self-test measures them.
  ByWidth fusesFma{true, true, true};
  bool ordersZeros = true;  // in min and max, -0 is less than +0

  bool loosensFma = false;  // the user lets it round twice, where the device does not fuse it

  bool hasFma(unsigned width) const { return fmaInstruction.at(width) || fusesFma.at(width); }

  void fields(auto& visit) {
    visit(clock, tickNanoseconds, loosensFma, subgroupSize, warpWidth, pushWords, hardware,
          lavapipe, halves, doubles, bufferAtomics64, sharedAtomics64, bufferFloatAtomics,
          sharedFloatAtomics, maximalReconvergence, canFlushFloats, keepsSubnormals,
          keepsSpecialValues, roundsToNearest, fmaInstruction, fusesFma, ordersZeros);
    visit(scattersMemory, matrixUnits);
  }
};

inline constexpr const char* kBackend = "vulkan";

/// CompileTarget::options for that back end.
struct CompileOptions {
  Traits traits;
  std::array<uint32_t, 3> block{};

  void fields(auto& visit) { visit(traits, block[0], block[1], block[2]); }
};

/// Specialization constants, by id. Each has 32 bits.
enum class Specialization : uint32_t {
  WorkgroupBytes,    // Shader::scratchBytes, and shared memory unless spilled; a multiple of 16
  SplitGrid,         // not 0: firstBlock may not be 0
  WindowParameters,  // not 0: a parameter or a variable may point into the window
  OddParameters,     // not 0: the record has a bit of Program::alignmentMasks
};

struct Shader {
  std::string spirv;
  uint32_t scratchBytes = 0;          // workgroup memory for the back end's own use
  std::vector<uint32_t> pushedWords;  // each push constant's offset in the record; see kBiasedWord

  void fields(auto& visit) { visit(spirv, scratchBytes, pushedWords); }
};

/// CompiledKernel::code.
struct Program {
  Shader resident;
  Shader spilled;  // keeps shared memory in a buffer; empty if the kernel has none
  uint32_t invocations = 0;
  uint32_t variables = 0;
  bool needsSubgroups = false;  // full ones, of Traits::subgroupSize
  bool prints = false;
  /// For each word of the record, the bits that would make an address misaligned.
  std::vector<uint32_t> alignmentMasks;

  void fields(auto& visit) {
    visit(resident, spilled, invocations, variables, needsSubgroups, prints, alignmentMasks);
  }
};

}  // namespace anywarp::vulkan
