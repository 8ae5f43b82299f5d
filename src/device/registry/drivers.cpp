// The build defines ANYWARP_DRIVERS as an ANYWARP_DRIVER(NAME) for each row of the table.
#include "device/registry/drivers.h"

#include <array>

namespace anywarp {

#define ANYWARP_DRIVER(name) \
  namespace name {           \
  const Driver& driver();    \
  }
ANYWARP_DRIVERS
#undef ANYWARP_DRIVER

std::span<const Driver* const> drivers() {
#define ANYWARP_DRIVER(name) &name::driver(),
  static const std::array table{ANYWARP_DRIVERS};
#undef ANYWARP_DRIVER
  return table;
}

}  // namespace anywarp
