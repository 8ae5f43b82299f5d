#pragma once

#include <link.h>

#include <string_view>

namespace anywarp::loader {

/// The path of our stand-in for a library, or null if we have none. It is valid until the next
/// call. `requested` is a name or a path, with or without a version, at a stage of la_objsearch().
const char* replacementFor(std::string_view requested, unsigned stage, const link_map& requester);

/// Whether an object that has just been opened is one of our libraries. One that was put in at a
/// late stage of the search bears the path of the file that it displaced.
bool isReplacement(const link_map& opened);

/// If one of our libraries forwards to the one that it has just displaced, tells it which that was.
void passRequestTo(const link_map& ours);

}  // namespace anywarp::loader
