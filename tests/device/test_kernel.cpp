// A stand-in for the compiler's output.
#include "protocol/cpu_abi.h"

extern "C" [[gnu::visibility("default")]] const anywarp::cpu::KernelDescriptor anywarp_kernel{
    .frameBytes = 0x5a5a5a00};
