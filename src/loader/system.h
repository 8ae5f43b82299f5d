// What differs between processor architectures. Each has a system_ARCHITECTURE.cpp.
#pragma once

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstddef>
#include <cstdint>

namespace anywarp::loader {

inline constexpr uint64_t kPageBytes = 4096;

/// Returns a negated errno value on failure.
long rawSystemCall(long number, const std::array<long, 6>& arguments);

template <typename... Arguments>
long systemCall(long number, Arguments... arguments) {
  // The cast takes both pointers and integers.
  return rawSystemCall(number, {(long)arguments...});  // NOLINT(modernize-avoid-c-style-cast)
}

inline bool exists(const char* path) {
  return systemCall(SYS_faccessat, AT_FDCWD, path, F_OK) == 0;
}

/// Where a patched function goes.
struct JumpSlot {
  void* target;
  void* (*resolve)(JumpSlot& slot);
};

inline constexpr size_t kJumpBytes = 13;

/// Writes code that jumps to the slot's target.
void writeJump(std::byte* code, const JumpSlot& slot);

/// A slot's first target. Keeps the call's arguments, and goes on to what `resolve` returns.
extern "C" void anywarpResolveAndJump();

}  // namespace anywarp::loader
