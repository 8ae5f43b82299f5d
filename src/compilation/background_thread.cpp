#include "compilation/background_thread.h"

#include <pthread.h>

#include <csignal>
#include <thread>

#include "support/log.h"

namespace anywarp {

/// The program's signals must not come to it.
void startBackgroundThread(std::function<void()> body) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  try {
    std::thread(std::move(body)).detach();
  } catch (const std::system_error& error) {
    logLine(LogLevel::Info, "slower code stays in use, for want of a thread: {}", error.what());
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

}  // namespace anywarp
