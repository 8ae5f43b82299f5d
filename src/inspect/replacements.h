// Our own libraries, as the loader would hand them out.
#pragma once

#include "inspect/binary.h"

namespace anywarp::inspect {

/// What stands in for a library, or null.
const Binary* replacementOf(std::string_view library);

/// Whether we replace some version of the library.
bool replacesAnyVersionOf(std::string_view library);

/// Such as libnvrtc-builtins.so, which only NVIDIA's libnvrtc.so has a use for.
bool isPartOfReplacedLibrary(std::string_view library);

enum class Support { Absent, Refused, Served };

Support supportIn(const Binary& replacement, std::string_view function);
/// The best that any of our libraries has.
Support supportAnywhere(std::string_view function);

}  // namespace anywarp::inspect
