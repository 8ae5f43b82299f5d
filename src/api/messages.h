// Which failures of calls are printed, and when. A program that finds things out by trying them
// has not failed, so what it learns that way appears only with `--log info`.
#pragma once

#include <string_view>

#include "support/error.h"

namespace anywarp::api {

/// Prints the error's message if it is new, and no answer to a probe. A lack of memory is held
/// back, and printed when the program exits or uses a bad address.
void reportFailure(std::string_view function, const Error& error);

/// The program has found memory, so an earlier lack is no cause for it to exit.
void noteAllocationSucceeded();

}  // namespace anywarp::api
