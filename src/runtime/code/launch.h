// The limits on a launch's shape.
#pragma once

#include <memory>

#include "device/device.h"

namespace anywarp {

class Function;

inline constexpr uint32_t kMaxBlockThreads = 1024;
inline constexpr Dim3 kMaxBlock{1024, 1024, 64};
inline constexpr Dim3 kMaxGrid{0x7FFFFFFF, 65535, 65535};
/// More takes the function's attribute.
inline constexpr uint32_t kDefaultSharedBytes = 48 * 1024;

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  uint64_t dynamicSharedBytes = 0;
  bool cooperative = false;
  std::optional<Dim3> cluster;
};

/// Such as "2x1x1".
std::string textOf(Dim3 size);

/// Checks the shape, and compiles the kernel for it if need be. What the function's device cannot
/// run is made ready for its fallback.
Launch prepareLaunch(Function& function, const LaunchShape& given,
                     std::vector<std::byte> parameters);

/// The same, for a given one of those two.
Launch prepareLaunchOn(Device& device, Function& function, const LaunchShape& given,
                       std::vector<std::byte> parameters);

/// The inverse: the shape as the program gave it.
LaunchShape shapeOfLaunch(const Function& function, const Launch& launch);

uint32_t maxBlockThreads(const Function& function);
uint32_t maxDynamicSharedBytes(const Function& function, uint32_t staticSharedBytes);
/// The most static and dynamic shared memory that a block may have.
uint32_t maxSharedBytes(const Capabilities& device);
/// What programs are told of that.
uint32_t reportedSharedBytes(const Capabilities& device);
/// The most for each of so many blocks on one multiprocessor.
uint32_t sharedBytesOfEach(const Capabilities& device, uint32_t blocks);
uint32_t multiprocessorSharedBytes(const Capabilities& device);
uint32_t multiprocessorBlocks(const Capabilities& device);
/// How many blocks one multiprocessor holds at once.
uint32_t residentBlocks(const Capabilities& device, uint64_t threads, uint64_t sharedBytes);
/// Likewise, of this function's, which it may have to compile.
uint32_t residentBlocks(const Function& function, uint32_t threads, uint32_t staticSharedBytes,
                        uint64_t dynamicSharedBytes);

}  // namespace anywarp
