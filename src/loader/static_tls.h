// With an auditor, glibc lays out thread-local storage before it loads a program's libraries, and
// leaves them only a small surplus. ThreadSanitizer's and some allocators' do not fit. A tunable
// raises the surplus, but it comes out of every thread's stack, so it is set only where needed.
#pragma once

#include "loader/elf_file.h"

namespace anywarp::loader {

/// Starts the process afresh, with a larger surplus, if the library does not fit. Only for the
/// libraries that a program starts with, before any of their code has run.
void makeRoomForStaticTls(const ElfFile& library);

}  // namespace anywarp::loader
