#define EITHER_SIDE __attribute__((device))
#include "instructions/producers/language.h"

extern "C" __attribute__((global)) void compute(language::Word* values) {
  unsigned thread = 0;
  asm("mov.u32 %0, %%tid.x;" : "=r"(thread));
  values[thread] = language::compute(values[thread]);
}
