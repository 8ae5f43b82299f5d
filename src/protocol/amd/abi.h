// How the AMD device calls a compiled kernel. docs/amd.md explains the scheme.
//
// The program's addresses are the card's own. A kernel's argument segment is the launch's record: a
// gpu::LaunchHeader with no bias and no window, then its variables and its parameters.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "protocol/amd/targets.h"
#include "protocol/gpu_launch.h"

namespace anywarp::amd {

inline constexpr const char* kBackend = "amd";

/// The descriptor of a code object's one kernel.
inline constexpr const char* kKernelSymbol = "kernel.kd";

/// A workgroup's local data share, on every target.
inline constexpr uint32_t kMostLdsBytes = 64 << 10;

/// CompileTarget::options for that back end.
struct CompileOptions {
  std::string target;  // a Target::name
  std::array<uint32_t, 3> block{};
  /// No launch of this code has more shared memory, static and dynamic together.
  uint32_t mostSharedBytes = 0;
  /// The rate of the card's constant clock.
  uint32_t tickNanoseconds = 10;
  /// The user lets matrix products take subnormal halves for zero, where that is faster.
  bool flushesHalves = false;

  void fields(auto& visit) {
    visit(target, block[0], block[1], block[2], mostSharedBytes, tickNanoseconds, flushesHalves);
  }
};

/// CompiledKernel::code. A dispatch has one workgroup for each block of a part of the grid, and the
/// kernel adds LaunchHeader::firstBlock. Its LDS is the shared memory, rounded up to 16 bytes, and
/// then `scratchBytes`.
struct Program {
  std::string codeObject;  // version 5, for either setting of XNACK and SRAMECC
  std::array<uint32_t, 3> workgroup{};
  uint32_t variables = 0;
  uint32_t scratchBytes = 0;
  /// For each work-item, beyond the descriptor's private segment: for recursion and alloca.
  uint32_t stackBytes = 0;
  /// Shared memory is not in the LDS, but at LaunchHeader::spill.
  bool spillsShared = false;
  bool reports = false;       // it reads LaunchHeader::report
  bool prints = false;        // and calls printf
  bool usesCounters = false;  // it reads LaunchHeader::counters
  bool usesHeap = false;      // it reads LaunchHeader::heap

  void fields(auto& visit) {
    visit(codeObject, workgroup[0], workgroup[1], workgroup[2], variables, scratchBytes, stackBytes,
          spillsShared, reports, prints, usesCounters, usesHeap);
  }
};

}  // namespace anywarp::amd
