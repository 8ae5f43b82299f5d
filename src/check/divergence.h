#pragma once

#include <optional>
#include <span>

#include "protocol/checks.h"

namespace anywarp::check {

/// How far a thread has come.
struct Progress {
  const CheckSite* latest = nullptr;      // of those with a place
  const CheckSite* latestStep = nullptr;  // an access or a branch
  bool exited = false;
};

/// A thread that waits at a barrier, and one that is not coming to it.
struct Divergence {
  uint32_t waiting;
  uint32_t absent;
};

/// Looks at a barrier that lets these warps go. A thread is absent if it waits at another
/// __syncthreads(), or has gone round this one to the code behind it. One that has merely returned
/// is not: the ISA has barriers leave it out.
std::optional<Divergence> findDivergence(std::span<const Progress> threads, uint32_t warps);

}  // namespace anywarp::check
