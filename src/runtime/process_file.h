#pragma once

#include <cstdint>

#include "support/file.h"

namespace anywarp {

/// Names an open file in bytes that can go to another process, as CUDA's IPC handles must.
struct ProcessFile {
  int32_t process = 0;
  int32_t descriptor = -1;
  uint64_t inode = 0;  // tells it from a later file under the same numbers

  static ProcessFile of(int descriptor);

  bool isOurs() const;
  /// The other process must be alive, and one that we may inspect.
  File open() const;

  auto operator<=>(const ProcessFile&) const = default;
};

}  // namespace anywarp
