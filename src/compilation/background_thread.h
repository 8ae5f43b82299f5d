#pragma once

#include <functional>

namespace anywarp {

/// Returns false if there can be no more threads. The work is then dropped.
bool startBackgroundThread(std::function<void()> body);

}  // namespace anywarp
