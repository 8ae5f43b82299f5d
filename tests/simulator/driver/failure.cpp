#include "driver/failure.h"

#include <unistd.h>

#include <cstdio>

#include "driver/machine.h"

namespace simulator {

void note(std::string_view message) {
  dprintf(STDERR_FILENO, "simulator: %.*s\n", static_cast<int>(message.size()), message.data());
}

void stopForMisuse(std::string_view message) {
  note(message);
  _exit(kMisuseStatus);
}

}  // namespace simulator
