// anywarp-probe: see device/gpu/probe.h.
#include <unistd.h>

#include <cstdlib>
#include <exception>

#include "device/gpu/probe.h"
#include "device/registry/drivers.h"

int main() {
  try {
    const bool answered = anywarp::gpu::serveProbe(anywarp::drivers());
    _exit(answered ? EXIT_SUCCESS : EXIT_FAILURE);  // without waiting for a driver to wind down
  } catch (const std::exception&) {
    return EXIT_FAILURE;
  }
}
