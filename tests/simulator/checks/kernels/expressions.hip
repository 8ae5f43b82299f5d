// Two kernels for each expression: one for the vector unit, and one whose values are uniform.
#include "expressions.h"

#include "device.h"

using namespace expressions;

#define EVALUATE(name, T, index, ...)                                                  \
  KERNEL name(Global<uint64_t> __restrict out, Global<const uint64_t> __restrict in) { \
    const uint32_t i = index;                                                          \
    [[maybe_unused]] T a = fromBits<T>(in[3 * i]);                                     \
    [[maybe_unused]] T b = fromBits<T>(in[3 * i + 1]);                                 \
    [[maybe_unused]] T c = fromBits<T>(in[3 * i + 2]);                                 \
    out[i] = toBits(__VA_ARGS__);                                                      \
  }

#define BOTH(name, T, ...)                                       \
  EVALUATE(vector_##name, T, 64 * group() + item(), __VA_ARGS__) \
  EVALUATE(scalar_##name, T, group(), __VA_ARGS__)

EXPRESSIONS(BOTH)
