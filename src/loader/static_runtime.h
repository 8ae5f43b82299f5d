// nvcc links the CUDA runtime into a program by default. Each of its public functions is found by
// its symbol, or by facts about its release, and overwritten with a jump to ours.
#pragma once

#include <link.h>

#include "loader/elf_file.h"

namespace anywarp::loader {

/// Patches the object if it holds a static runtime. None of its code may have run.
void replaceStaticRuntime(const link_map& object, const ElfFile& file);

/// Whether the object holds a static runtime that could not be patched. If so, the user has been
/// told why. Slow: it is for when the object looks for the driver.
bool holdsUnreplacedRuntime(const link_map& object);

}  // namespace anywarp::loader
