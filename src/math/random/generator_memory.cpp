#include "math/random/generator_memory.h"

#include <bit>
#include <vector>

#include "math/random/portable/sobol.h"

namespace anywarp::math {

Address GeneratorMemory::state(const Stream& stream, int64_t bytes) {
  LastingMemory& memory = states_[{&stream.capabilities(), bytes}];
  if (!memory) {
    throwIfFailed(services().keep(stream.handle(), {}, bytes, memory));
  }
  return *memory;
}

Address GeneratorMemory::sobolTable(const Stream& stream, int64_t dimensions, bool scrambled) {
  const int64_t count = std::min<int64_t>(std::bit_ceil<uint64_t>(dimensions), kSobolDimensions);
  LastingMemory& memory = tables_[{&stream.capabilities(), count}];
  if (!memory) {
    std::vector<SobolDimension> table;
    table.reserve(count);
    for (int64_t index = 0; index < count; ++index) {
      table.emplace_back(index, scrambled);
    }
    const std::span bytes = std::as_bytes(std::span(table));
    throwIfFailed(services().keep(stream.handle(), bytes, bytes.size(), memory));
  }
  return *memory;
}

}  // namespace anywarp::math
