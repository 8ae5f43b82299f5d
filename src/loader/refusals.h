#pragma once

#include <link.h>

#include "loader/elf_file.h"

namespace anywarp::loader {

/// Some of NVIDIA's libraries that we do not replace must load, as frameworks link them, but would
/// hang if they were used. In those, the functions that start them are made to say so and fail.
void refuseIfUnusable(const link_map& object, const ElfFile& file);

}  // namespace anywarp::loader
