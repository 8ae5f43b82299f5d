#pragma once

#include <cstdint>
#include <span>

#include "support/file.h"

namespace anywarp::collectives {

/// Memory that a program shares with a rank's worker. Throws Failure.
class Staging {
 public:
  static Staging create();
  static Staging receiveFrom(const File& socket);
  void sendTo(const File& socket) const;

  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  /// Makes it at least so large. It may move.
  std::byte* reserve(uint64_t bytes);
  /// Gives back the pages that only an unusually large exchange needs.
  void trim() const;

 private:
  explicit Staging(File file);

  File file_;
  std::span<std::byte> memory_;
  uint64_t lastReserved_ = 0;
};

}  // namespace anywarp::collectives
