// How kernels on any GPU tell the host of faults, failed assertions and calls of printf.
#pragma once

#include <array>
#include <cstdint>

#include "protocol/services.h"

namespace anywarp::gpu {

/// A call of printf, or a failed assertion.
struct Message {
  Service service;
  uint32_t kernel;
  uint32_t thread;  // its linear index in the block
  std::array<uint32_t, 3> block;
  std::array<uint64_t, 4> arguments;
  std::array<uint32_t, 64> values;  // what printf's second argument points to
};

inline constexpr uint32_t kMostMessages = 1 << 14;

/// Not traps of thread IR: a thread gave up waiting for another, made a misaligned access, or
/// reached outside a surface.
inline constexpr Trap kStalled{100};
inline constexpr Trap kMisaligned{101};
inline constexpr Trap kOutsideSurface{110};
inline constexpr unsigned kTrapBits = 8;

/// Where kernels leave word for the host.
struct Report {
  uint32_t fault;  // the first: (kernel << kTrapBits) + trap + 1
  uint32_t messageCount;
  std::array<uint32_t, 3> faultBlock;
  std::array<uint32_t, 3> laterFaultBlock;
  std::array<Message, kMostMessages> messages;
};

}  // namespace anywarp::gpu
