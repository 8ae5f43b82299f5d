#include "support/format.h"

namespace anywarp {

std::string formatErased(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

}  // namespace anywarp
