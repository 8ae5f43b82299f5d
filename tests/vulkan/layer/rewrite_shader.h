#pragma once

#include "spirv_module.h"

namespace pretend {

/// Makes the module do on lavapipe what it would do on the profile's driver: its addresses are
/// translated, its fma is split or fused, its powers of two are as close as a GPU's, and its clock
/// has the profile's rate.
void rewriteForLavapipe(Module& module);

/// Makes every invocation return, at its start and in each round of a loop of the entry point, once
/// the word at that host address is not 0.
void makeKillable(Module& module, uint64_t killSwitch);

}  // namespace pretend
