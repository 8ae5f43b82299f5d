#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace anywarp {

/// Waits for something that cannot wake us, such as a word that a kernel or another process writes.
void pollUntil(auto done) {
  using namespace std::chrono_literals;
  for (std::chrono::microseconds pause = 1us; !done(); pause = std::min(pause * 2, 500us)) {
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace anywarp
