#pragma once

#include "math/stream.h"

namespace anywarp::math {

/// Device memory that lasts, in the stream's order, as long as this does.
class Scratch {
 public:
  Scratch(const Stream& stream, int64_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  Address address() const { return address_; }

 private:
  void* stream_;
  Address address_ = 0;
};

}  // namespace anywarp::math
