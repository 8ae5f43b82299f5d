// What a kernel that is compiled for `--check` tells its device.
//
// At each site it calls Service::Check with the site's number and the arguments that CheckKind
// lists. An origin is a number that the device gave to a value read from unwritten memory, and that
// the kernel carries along with all that it computes from it. 0 is none.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace anywarp {

enum class CheckKind : uint8_t {
  // (generic address, its origin, value, its origin) -> the result's origin, or kAccessRefused
  Load,
  Store,
  Update,  // an atomic operation that depends on what was there

  Decision,       // (origin): a value that has one decides where the thread goes
  Branch,         // (): only behind a barrier
  Barrier,        // ()
  WarpOperation,  // ()
  Fence,          // ()
  Call,           // (): to code whose sites have no places of their own
  EnterLocal,     // (generic address): a local variable comes to life
  LeaveLocal,     // (): the newest one ends
};

/// The kernel then makes the access in the padding before its shared memory.
inline constexpr uint64_t kAccessRefused = uint64_t{1} << 32;

/// So many bytes that belong to nothing lie around each shared and each local variable.
inline constexpr uint32_t kVariableGuardBytes = 1024;

/// Stands for the file where there is no line information. The lines are then the PTX's.
inline constexpr const char* kPtxFile = "<PTX>";

struct SourcePlace {
  std::string file;
  uint32_t line = 0;

  void fields(auto& visit) { visit(file, line); }
};

struct CheckSite {
  CheckKind kind = CheckKind::Load;
  uint32_t bytes = 0;
  uint32_t vectorBytes = 0;  // of the whole that it is an element of, which must be aligned
  uint32_t vectorOffset = 0;
  bool shared = false;  // the instruction names that state space
  bool atomic = false;  // or volatile
  /// Volatile, and not a read that decides a branch, as that of a flag does. Such accesses are in
  /// step within a warp, but nothing orders those of two warps.
  bool volatileData = false;
  bool releases = false;
  bool clearsBits = false;  // an atomic and, by which cooperative groups initialize their barriers

  /// Of an access or a branch: the barriers that lead to it, and to which it does not lead. Of a
  /// barrier: its own bit, if it has one.
  uint64_t barriers = 0;
  bool wholeBlock = false;  // a barrier that all of a block's threads must meet at this very site

  std::vector<SourcePlace> places;  // the innermost first, and then where that was inlined

  void fields(auto& visit) {
    visit(kind, bytes, vectorBytes, vectorOffset, shared, atomic, volatileData, releases,
          clearsBits, barriers, wholeBlock, places);
  }
};

struct SharedVariable {
  std::string name;
  uint32_t offset = 0;
  uint32_t bytes = 0;

  void fields(auto& visit) { visit(name, offset, bytes); }
};

struct CheckTable {
  std::vector<CheckSite> sites;
  std::vector<SharedVariable> sharedVariables;  // by offset
  uint32_t dynamicSharedOffset = 0;

  void fields(auto& visit) { visit(sites, sharedVariables, dynamicSharedOffset); }
};

/// `anywarp-compile --locate` answers a list of these with a list of texts.
struct HostAddress {
  std::string file;
  uint64_t offset = 0;

  void fields(auto& visit) { visit(file, offset); }
};

}  // namespace anywarp
