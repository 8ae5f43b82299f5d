#pragma once

#include <map>

#include "math/stream.h"

namespace anywarp::math {

/// What a generator keeps on GPUs. It all lasts as long as the generator, as a graph may name it.
class GeneratorMemory {
 public:
  /// Zeros at first. The same size gives the same memory again.
  Address state(const Stream& stream, int64_t bytes);
  /// A SobolDimension for each of at least so many.
  Address sobolTable(const Stream& stream, int64_t dimensions, bool scrambled);

 private:
  using BySize = std::map<std::pair<const Capabilities*, int64_t>, LastingMemory>;

  BySize states_;
  BySize tables_;
};

}  // namespace anywarp::math
