#pragma once

#include <functional>

namespace anywarp {

/// For work that only makes code faster, and so is dropped if there can be no more threads.
void startBackgroundThread(std::function<void()> body);

}  // namespace anywarp
