#include "compilation/background_thread.h"

#include <pthread.h>

#include <csignal>
#include <thread>

#include "support/log.h"

namespace anywarp {

/// The program's signals must not come to it.
bool startBackgroundThread(std::function<void()> body) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  bool started = true;
  try {
    std::thread(std::move(body)).detach();
  } catch (const std::system_error& error) {
    logLine(LogLevel::Info, "cannot compile beside the program: {}", error.what());
    started = false;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  return started;
}

}  // namespace anywarp
