// How the Vulkan device calls a compiled kernel. docs/vulkan.md explains the scheme.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "protocol/gpu_report.h"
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
  bool hardware = false;  // a GPU, whose approximate functions are as good as PTX asks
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

  bool correctsFma = false;  // the user wants that of floats exact, however slow it is

  bool hasFma(unsigned width) const { return fmaInstruction.at(width) || fusesFma.at(width); }

  void fields(auto& visit) {
    visit(clock, tickNanoseconds, correctsFma, subgroupSize, warpWidth, pushWords, hardware, halves,
          doubles, bufferAtomics64, sharedAtomics64, bufferFloatAtomics, sharedFloatAtomics,
          maximalReconvergence, canFlushFloats, keepsSubnormals, keepsSpecialValues,
          roundsToNearest, fmaInstruction, fusesFma, ordersZeros);
  }
};

/// CompileTarget::options for the back end "vulkan".
struct CompileOptions {
  Traits traits;
  std::array<uint32_t, 3> block{};

  void fields(auto& visit) { visit(traits, block[0], block[1], block[2]); }
};

/// The start of a launch's record. The addresses of the kernel's variables follow, and then its
/// parameters. Addresses in the header are the device's own, and only valid if the shader has them
/// among its push constants.
struct LaunchHeader {
  uint64_t record;        // the record itself
  uint64_t report;        // a Report
  uint64_t window;        // where the program sees pinned and managed memory
  uint64_t translations;  // what to add to an address in each granule of the window; then a 0
  uint64_t counters;      // Counters
  uint64_t spill;         // spillBytes of shared memory for each workgroup of the dispatch
  uint64_t gridId;
  std::array<uint32_t, 3> gridSize;
  std::array<uint32_t, 3> firstBlock;  // of this dispatch
  uint32_t dynamicSharedBytes;
  uint32_t spillBytes;
  uint32_t kernel;  // its number, for Report::fault
};

constexpr uint32_t parameterOffset(uint32_t variables) {
  return (sizeof(LaunchHeader) + variables * sizeof(uint64_t) + 63) / 64 * 64;
}

inline constexpr uint32_t kSequenceLocks = 1024;

/// They start at 0 in each launch.
struct Counters {
  uint32_t tickets;
  std::array<uint32_t, kSequenceLocks> locks;  // for atomic accesses of 128 bits
};

inline constexpr unsigned kGranuleBits = 24;
inline constexpr uint64_t kWindowGranules = 1 << 14;
/// An address this near to an allocation in the window has the allocation's translation.
inline constexpr int64_t kTranslationMargin = 64 << 10;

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
  std::vector<uint32_t> pushedWords;  // for each push constant, its offset in the record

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

using gpu::kMisaligned;
using gpu::kMostMessages;
using gpu::kStalled;
using gpu::kTrapBits;
using gpu::Message;
using gpu::Report;

/// Generic addresses of shared and local memory start here, where no processor has memory.
inline constexpr uint64_t kSharedBase = 0x4000'0001'0000'0000;
inline constexpr uint64_t kLocalBase = 0x4000'0003'0000'0000;

}  // namespace anywarp::vulkan
