// The compute capability that the program is told, and the limits that go with it.
#pragma once

#include <cstdint>

namespace anywarp {

/// From the programming guide's table of technical specifications.
struct Capability {
  uint32_t number;  // 80 for 8.0
  uint32_t multiprocessorThreads;
  uint32_t multiprocessorBlocks;
  uint32_t multiprocessorSharedBytes;
  uint32_t reservedSharedBytes;  // of each block

  uint32_t blockSharedBytes() const { return multiprocessorSharedBytes - reservedSharedBytes; }
};

/// That of the settings, unless it would lead much of the program to kernels whose PTX is a stub
/// (see stub.h) and the default would not. The code that is registered at the first call decides.
const Capability& reportedCapability();

/// The least that a multiprocessor has on any card of that capability's major version.
uint32_t leastSharedBytesOfGeneration(const Capability& capability);

}  // namespace anywarp
