// How the CPU device calls a compiled kernel.
//
// A kernel object exports one KernelDescriptor, imports nothing and has no mutable state.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "protocol/cluster.h"
#include "protocol/services.h"
#include "support/settings.h"

namespace anywarp::cpu {

/// How a block's threads lie in its warps. A kernel is compiled once for each layout that it meets.
struct WarpLayout {
  /// 32: every warp lies within one row (blockDim.x is a multiple of 32, or the block is one row).
  /// 1, 2, 4, 8 or 16: blockDim.x is exactly this, and every warp lies within one z plane.
  /// 0: anything else.
  uint32_t rowLanes = 0;
  bool exactWidth = false;  // blockDim.x is rowLanes
  bool onePlane = false;    // blockDim.z is 1
  bool oneRow = false;      // blockDim.y and blockDim.z are 1
  bool fullWarps = false;   // the block's size is a multiple of 32
  bool smallGrid = false;   // see kSmallGridBlocks

  bool operator==(const WarpLayout&) const = default;
  void fields(auto& visit) { visit(rowLanes, exactWidth, onePlane, oneRow, fullWarps, smallGrid); }
};

constexpr WarpLayout warpLayoutOf(uint32_t x, uint32_t y, uint32_t z, bool smallGrid) {
  WarpLayout layout{.onePlane = z == 1,
                    .oneRow = y == 1 && z == 1,
                    .fullWarps = x * y * z % kWarpSize == 0,
                    .smallGrid = smallGrid};
  if (layout.oneRow || x % kWarpSize == 0) {
    layout.rowLanes = kWarpSize;
  } else if (kWarpSize % x == 0 && (z == 1 || x * y % kWarpSize == 0)) {
    layout.rowLanes = x;
  }
  layout.exactWidth = !layout.oneRow && x == layout.rowLanes;
  return layout;
}

inline constexpr const char* kBackend = "cpu";

/// CompileTarget::options for that back end.
struct CompileOptions {
  std::string processor;     // Settings::cpu
  std::string hostIdentity;  // vendor, model and features; only keeps machines apart in the cache
  EngineChoice engine = EngineChoice::Auto;
  WarpLayout layout;
  bool checked = false;  // needs the thread engine

  void fields(auto& visit) { visit(processor, hostIdentity, engine, layout, checked); }
};

struct Block;

/// What a thread on the thread engine can wait for. Every lane in `members` that has not exited
/// must make the same kind of request with the same `members`, and then all get their answers.
enum class WarpOperation : uint32_t {
  Sync,
  Shuffle,   // -> the value of lane `operand`, or the caller's own if that lane takes no part
  Ballot,    // -> the lanes whose value is not 0
  MatchAny,  // -> the lanes whose value equals the caller's
  Add,       // the reductions take and give 32 bits
  MinSigned,
  MinUnsigned,
  MaxSigned,
  MaxUnsigned,
  And,
  Or,
  Xor,
};

/// Lanes of a warp that bails out, which stand at one point of the kernel.
struct LaneGroup {
  uint32_t point;
  uint32_t lanes;
};

/// Calls from kernel code into the device.
struct Callbacks {
  /// `thread` is the caller's linear index in its block.
  uint64_t (*service)(Block* block, uint32_t thread, Service service, const uint64_t* arguments);
  /// Does not return.
  void (*trap)(Block* block, Trap trap);

  /// Warp code hands a warp over to the thread engine, and then acts as if the warp had exited.
  /// `state` starts with a list of LaneGroup, which ends at one whose point is 0.
  void (*bailOut)(Block* block, uint32_t warp, const std::byte* state, uint32_t bytes);
  /// For KernelForm::Block: runs Block::fiberWarps until each waits at its next barrier or exits.
  void (*awaitFibers)(Block* block);

  // The thread engine alone uses the rest. They act for the running thread.

  /// Arrives at barrier `id`, which completes at `count` threads (0: all that have not exited).
  /// If `wait`, returns how many threads arrived with `predicate` set.
  uint32_t (*barrier)(Block* block, uint32_t id, uint32_t count, uint32_t predicate, uint32_t wait);
  uint32_t (*warpOperation)(Block* block, WarpOperation operation, uint32_t members, uint64_t value,
                            uint32_t operand);
  /// Waits until no other lane of the warp can run, and returns the lanes that wait at the same
  /// `site`. Lower sites come earlier in the program, and are released first.
  uint32_t (*activeMask)(Block* block, uint32_t site);
  /// The thread polls: others must get a turn, at the latest after `period` such calls.
  void (*yield)(Block* block, uint32_t period);
  /// Ends the thread. Does not return.
  void (*exit)(Block* block);
  /// A copy of what the warp passed to bailOut.
  const std::byte* (*bailoutState)(Block* block);
  /// The point of the thread's LaneGroup. It asks before it waits for anything.
  uint32_t (*resumePoint)(Block* block);
};

/// A running block. Constant while kernel code runs, but for `fiberWarps`, and see `runEnd`.
struct Block {
  std::array<uint32_t, 3> index;
  std::array<uint32_t, 3> size;
  std::array<uint32_t, 3> gridSize;
  uint32_t threadCount;
  uint32_t dynamicSharedBytes;
  uint32_t worker;              // %smid; below the device's multiprocessor count
  const std::byte* parameters;  // aligned to 64
  const uint64_t* variables;    // the address of each of the kernel source's variables
  /// Aligned to 1024, and with kSharedPadding spare bytes on either side. With cluster addresses,
  /// this is the memory of the cluster's first block, and the others' lies within `sharedBytes`.
  std::byte* shared;
  uint64_t sharedBytes;  // static and dynamic
  /// Warp engine: KernelDescriptor::frameBytes for each warp, in a row, aligned to 128.
  std::byte* frames;
  /// A range that holds the frames and the stack that kernel code runs on, but not shared memory.
  uint64_t localBegin;
  uint64_t localBytes;
  const Callbacks* callbacks;
  uint32_t fiberWarps;  // a bit for each warp that is running on the thread engine
  /// With KernelDescriptor::runsSeveral, the entry counts index[0] up to this, and runs each block.
  uint32_t runEnd;
  std::array<uint32_t, kClusterProperties> cluster;

  uint32_t& property(ClusterProperty which) { return cluster[static_cast<uint32_t>(which)]; }
  /// The start of the block's own memory.
  std::byte* ownShared() const {
    return shared + cluster[static_cast<uint32_t>(ClusterProperty::SharedStart)];
  }
};

/// At least so many bytes below the stack that a kernel runs on are unmapped.
inline constexpr uint32_t kLeastStackGuard = 1 << 20;

/// Vector code reads and writes back whole vectors around a valid shared address.
inline constexpr uint32_t kSharedPadding = 8192;

/// Why a warp gave control back.
enum class Suspension : uint32_t {
  Exit,     // all of its lanes have exited
  Barrier,  // it arrives and waits
  Arrive,   // it arrives and can go on
  Poll,     // it can go on, and others must get a turn
};

/// The start of a warp's frame. The rest holds its saved values and local memory.
struct WarpState {
  uint32_t resumePoint;  // the device sets 0 to start the warp
  // Set by the warp for Barrier and Arrive. An arriving warp counts as 32 threads.
  uint32_t barrierId;
  uint32_t barrierCount;   // 0: all warps that have not exited
  uint32_t barrierVotes;   // how many lanes set their predicate
  uint32_t barrierResult;  // set by the device on release: the sum of the votes
};

enum class KernelForm : uint32_t {
  Block,   // warp engine; the kernel steps through its own warps
  Warp,    // warp engine; the device schedules the warps, as the kernel polls or counts arrivals
  Thread,  // thread engine
};

using BlockEntry = void (*)(Block* block);
using WarpEntry = Suspension (*)(Block* block, WarpState* frame, uint32_t warp);
using ThreadEntry = void (*)(Block* block, uint32_t thread);

struct KernelDescriptor {
  void* entry;   // a BlockEntry, WarpEntry or ThreadEntry
  void* resume;  // the ThreadEntry for the lanes of a warp that has bailed out, if one can
  KernelForm form;
  uint32_t frameBytes;  // a multiple of 128
  uint32_t localBytes;  // thread engine: local variables on the stack, without recursion
  uint32_t recursive;   // not 0: the stack's depth has no bound
  uint32_t polls;       // not 0: it may wait for another block
  uint32_t flushes;     // not 0: the processor must take subnormal operands and results for zero
  uint32_t ordered;     // not 0: its results may depend on the order in which its blocks run
  uint16_t clusterAddresses;  // not 0: see protocol/cluster.h
  uint16_t runsSeveral;       // not 0: see Block::runEnd
};

inline constexpr const char* kDescriptorSymbol = "anywarp_kernel";

}  // namespace anywarp::cpu
