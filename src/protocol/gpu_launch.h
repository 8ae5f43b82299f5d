// What kernels on any GPU are told of their launch, and how they see memory.
#pragma once

#include <array>
#include <cstdint>

namespace anywarp::gpu {

/// The start of a launch's record. The addresses of the kernel's variables follow, and then its
/// parameters. A device need only fill in what the kernel reads.
///
/// The program's addresses are the host's, and the device has others for the same memory. Most
/// differ by one number, the bias. What the host can follow too lies in the *window*, whose
/// granules each have a number of their own. The header has the device's addresses, unless it says
/// otherwise.
struct LaunchHeader {
  uint64_t record;        // the record itself, less the bias
  uint64_t bias;          // a multiple of 2^32
  uint64_t report;        // a Report
  uint64_t window;        // where it starts for the program
  uint64_t translations;  // what to add to an address in each granule of the window; then the bias
  uint64_t counters;      // Counters
  uint64_t spill;         // spillBytes of shared memory for each block of the dispatch
  uint64_t heap;          // a HeapHeader, for malloc
  uint64_t gridBarrier;   // %envreg1 and %envreg2 of a cooperative launch, and otherwise 0
  uint64_t gridId;
  std::array<uint32_t, 3> gridSize;
  std::array<uint32_t, 3> firstBlock;  // of this dispatch
  uint32_t dynamicSharedBytes;
  uint32_t spillBytes;
  uint32_t kernel;  // its number, for Report::fault
  uint32_t explicitCluster;
  uint32_t locality;  // a set of Locality
};

/// What lies in the card's own memory, and not across a bus, where few atomic operations work.
enum Locality : uint32_t {
  kParametersAreLocal = 1,  // all that the parameters and the variables point to
  kAllIsLocal = 2,
};

constexpr uint32_t parameterOffset(uint32_t variables) {
  return (sizeof(LaunchHeader) + variables * sizeof(uint64_t) + 63) / 64 * 64;
}

/// Set in the offset of a launch word, it asks for that word with the bias added. One of 32 bits is
/// an upper half.
inline constexpr uint32_t kBiasedWord = 1;

inline constexpr uint32_t kSequenceLocks = 1024;

/// They are set afresh for each part of a grid.
struct Counters {
  uint32_t tickets;                                // starts at the number of the part's first block
  std::array<uint32_t, kSequenceLocks> locks;      // for atomic accesses of 128 bits
  std::array<uint32_t, kSequenceLocks> longLocks;  // of 64, which may be taken under those
};

/// The start of the memory that kernels allocate from. The device sets `bytes`, which counts this
/// header, and zeroes the rest of the header. Only kernels know what the remainder holds.
struct HeapHeader {
  uint64_t bytes;
  std::array<uint64_t, 31> state;
};

inline constexpr unsigned kGranuleBits = 21;
inline constexpr uint64_t kWindowGranules = 1 << 19;
/// An address this near to an allocation in the window has the allocation's translation, unless
/// the device scatters its allocations.
inline constexpr int64_t kTranslationMargin = 64 << 10;

/// Generic addresses of shared and local memory start here, where no processor has memory.
inline constexpr uint64_t kSharedBase = 0x4000'0001'0000'0000;
inline constexpr uint64_t kLocalBase = 0x4000'0003'0000'0000;

}  // namespace anywarp::gpu
