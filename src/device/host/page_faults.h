// Brings memory to the host when a thread touches it. The thread sleeps in its signal handler while
// another does the work, which may then allocate, take locks and call a driver.
#pragma once

#include <cstdint>

namespace anywarp::host {

class PageServer {
 public:
  /// Returns whether the access should be tried again. It must not throw. One thread calls it.
  virtual bool serve(uint64_t address) = 0;

 protected:
  ~PageServer() = default;
};

/// Call it before each time that the server leaves memory inaccessible: it also puts our handler in
/// front of any that the program has installed since. The server must last as long as the process.
void expectPageFaults(PageServer& server);

}  // namespace anywarp::host
