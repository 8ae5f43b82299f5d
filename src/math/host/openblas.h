// Our private copy of OpenBLAS, which has no threads of its own and runs on the pool's.
#pragma once

#include "math/host/host.h"

namespace anywarp::math {

/// OpenBLAS may be called while one lives, and then uses the host's threads. Its count of threads
/// is global, so a session with several keeps all other sessions waiting.
class OpenBlasSession {
 public:
  explicit OpenBlasSession(Host& host);
  OpenBlasSession(const OpenBlasSession&) = delete;
  OpenBlasSession& operator=(const OpenBlasSession&) = delete;
  ~OpenBlasSession();

  /// Throws if a routine has found fault with its arguments.
  void throwIfRejected() const;

 private:
  bool exclusive_;
};

}  // namespace anywarp::math
