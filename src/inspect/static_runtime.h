// A file's static runtime, as the loader would find it. Not thread-safe.
#pragma once

#include <map>
#include <set>

#include "inspect/binary.h"

namespace anywarp::inspect {

struct StaticRuntime {
  std::string_view library;  // what replaces it
  bool stripped = false;
  std::map<uint64_t, std::string> functions;  // by address
};

/// Nothing if it has none that can be replaced.
std::optional<StaticRuntime> staticRuntimeOf(const Binary& file);

/// Whether it holds one that is too old, or that is stripped and of no known release.
bool holdsIrreplaceableRuntime(const Binary& file);

/// A static runtime holds every function, so what counts is which ones the rest of the file calls.
std::set<std::string> functionsCalled(const Binary& file, const StaticRuntime& runtime);

}  // namespace anywarp::inspect
