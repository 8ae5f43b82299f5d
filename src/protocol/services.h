// What a running thread can ask of its device.
#pragma once

#include <cstdint>

namespace anywarp {

inline constexpr uint32_t kWarpSize = 32;

/// A service takes up to kServiceArguments 64-bit arguments and returns one 64-bit result.
/// Pointers are generic addresses. Anything larger goes through the thread's local memory.
inline constexpr uint32_t kServiceArguments = 6;

enum class Service : uint32_t {
  Print,                // (format, packed arguments) -> the result of vprintf
  AssertFail,           // (message, file, line, function): prints; the kernel then traps
  Malloc,               // (bytes, alignment) -> address, or 0
  Free,                 // (address)
  Nanoseconds,          // () -> a monotonic clock, also the source of %clock and %clock64
  EnvironmentRegister,  // (n) -> %envreg<n>
  FetchTexture,         // (texture, TextureAccess, address of a TextureFetch)
  QueryTexture,         // (texture or surface, TextureProperty, level) -> its value
  LocateSurface,  // (surface, x in bytes, y, z or layer, bytes, SurfaceBounds) -> where to access
  CallRuntime,    // (RuntimeCall, address of its arguments) -> its result
  GridId,         // () -> %gridid
  Check,          // (site, ...): see protocol/checks.h

  // See protocol/bulk_copy.h. Each is complete when it returns.
  CopyBulk,    // (destination, source, bytes, which bytes of each 16)
  ClearBulk,   // (destination, bytes)
  ReduceBulk,  // (destination, source, bytes, BulkReduction, BulkElement)
  CopyTensor,  // (address of a TensorMap, box in shared memory, TensorAccess) -> the box's bytes
};

constexpr bool movesInBulk(Service service) { return service >= Service::CopyBulk; }

/// Why a kernel stopped itself.
enum class Trap : uint32_t {
  Instruction,         // trap or brkpt
  Assertion,           // after Service::AssertFail
  BadFunctionPointer,  // an indirect call to something that is no function of that type
  AbsentLane,          // GPUs: a member mask names a lane that is on another path
  DivergentBarrier,    // GPUs: threads wait at different barriers
  StackOverflow,       // the alloca instruction has no memory left
};

}  // namespace anywarp
