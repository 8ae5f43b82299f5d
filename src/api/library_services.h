#pragma once

#include "runtime/library_services.h"

namespace anywarp {

/// What libanywarp.so exports to the math libraries and to NCCL. It lies here and not in the
/// runtime, as only this layer knows what a program's handle of a stream means.
extern "C" [[gnu::visibility("default")]] const LibraryServices anywarp_service_entries;

}  // namespace anywarp
