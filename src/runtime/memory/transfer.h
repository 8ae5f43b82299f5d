// Copies and fills: their checks, and when the host waits for them.
#pragma once

#include <memory>

#include "device/command.h"

namespace anywarp {

class Array;
class Stream;

/// What the program says that a pointer points to.
enum class Side { Host, Device, Either };

/// One end of a copy, as the program describes it.
struct CopyEnd {
  Side side = Side::Either;
  Address base = 0;
  std::shared_ptr<Array> array;  // instead of `base`, `pitch` and `rows`
  uint64_t pitch = 0;
  uint64_t rows = 0;  // in each slice
  uint64_t xBytes = 0;
  uint64_t y = 0;
  uint64_t z = 0;
  bool wraps = false;  // the array is one run of bytes, whose bounds the caller has checked
};

struct CopyOperation {
  CopyEnd destination;
  CopyEnd source;
  Extent extent;

  Copy command() const;
};

/// Throws unless both ends lie within their memory.
void checkCopy(const CopyOperation& copy);
void checkFill(const Fill& fill);

/// Which flavour of the call the program used. Neither settles alone whether the host waits.
enum class Blocking { Synchronous, Asynchronous };

void copyMemory(Stream& stream, CopyOperation copy, Blocking blocking);
void fillMemory(Stream& stream, const Fill& fill, Blocking blocking);

/// A copy of `bytes` from host memory that the command keeps alive.
Copy stagedCopy(Address destination, const void* source, uint64_t bytes);

}  // namespace anywarp
