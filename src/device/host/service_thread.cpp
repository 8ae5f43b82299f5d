#include "device/host/service_thread.h"

#include <pthread.h>

#include <csignal>
#include <thread>

namespace anywarp::host {

void startServiceThread(std::function<void()> body) {
  sigset_t all;
  sigset_t previous;
  sigfillset(&all);
  sigdelset(&all, SIGSEGV);
  sigdelset(&all, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  std::thread(std::move(body)).detach();
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

}  // namespace anywarp::host
