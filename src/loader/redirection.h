#pragma once

#include <link.h>

#include <string_view>

namespace anywarp::loader {

/// The path of our stand-in for a library, or null if we have none. It is valid until the next
/// call. `requested` is a name or a path, with or without a version.
const char* replacementFor(std::string_view requested, const link_map& requester);

/// If one of our libraries forwards to the one that it has just displaced, tells it which that was.
void passRequestTo(const link_map& ours);

}  // namespace anywarp::loader
