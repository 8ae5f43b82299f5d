// The loader's side of protocol/newest_runtime.h.
#pragma once

#include <link.h>

#include <string_view>

namespace anywarp::loader {

/// Such as "13.4.92".
void noteRuntimeRelease(std::string_view release);

/// Called for each of our libraries, as the one that wants to know may be loaded first or last.
void offerNewestRuntime(const link_map& ours);

}  // namespace anywarp::loader
