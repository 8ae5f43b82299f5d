// What a kernel can know of its cluster, the blocks that run together and share their memory.
//
// A kernel that may reach other blocks' shared memory has *cluster addresses*: as on a GPU, a
// shared address then holds its block's rank in the upper bits, and so means the same in all
// blocks.
#pragma once

#include <cstdint>

namespace anywarp {

inline constexpr uint32_t kMaxClusterBlocks = 16;

/// The id of barrier.cluster, after those of the block's own barriers. Unlike at those, waiting is
/// not arriving: a thread waits for the barrier at which it last arrived.
inline constexpr uint32_t kClusterBarrier = 16;

enum class ClusterProperty : uint32_t {
  Width,  // in blocks
  Height,
  Depth,
  IsExplicit,  // 1 if the launch or the kernel gave those sizes

  // These two only hold with cluster addresses.
  RankShift,    // where the rank starts in an address
  SharedStart,  // the address of the block's own memory
};

inline constexpr uint32_t kClusterProperties = 6;

}  // namespace anywarp
