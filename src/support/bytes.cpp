#include "support/bytes.h"

#include "support/error.h"

namespace anywarp {

std::string_view ByteReader::take(size_t count) {
  if (count > rest_.size()) {
    fail(Status::InvalidValue, "encoded data ends early");
  }
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

}  // namespace anywarp
