#pragma once

#include <functional>

namespace anywarp::host {

/// Starts a detached thread that takes none of the program's signals.
void startServiceThread(std::function<void()> body);

}  // namespace anywarp::host
