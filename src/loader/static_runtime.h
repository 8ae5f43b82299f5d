// nvcc links the CUDA runtime into a program by default. Its public functions stay in the symbol
// table, so each can be overwritten with a jump to ours.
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
