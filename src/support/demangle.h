#pragma once

#include <string>
#include <string_view>

namespace anywarp {

/// A C++ symbol as its author wrote it. Any other name comes back unchanged.
std::string demangled(std::string_view symbol);

}  // namespace anywarp
