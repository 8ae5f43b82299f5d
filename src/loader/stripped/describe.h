#pragma once

#include <string_view>

#include "loader/text.h"

namespace anywarp::loader {

/// Room for ten times the facts of a release.
using FactsText = BasicText<512 << 10>;

/// Writes the facts of the runtime in a libcudart_static.a. It reads the symbol and relocation
/// tables, and hashes the code. Returns false if the file is no such archive.
bool describeArchive(const char* path, std::string_view release, FactsText& facts);

}  // namespace anywarp::loader
