#pragma once

#include <string>

#include "support/file.h"

namespace anywarp {

/// The program's library path and preloads may lead to another C++ library, but also to its
/// drivers.
enum class LibraryPath { Dropped, Kept };

/// Starts one of our own programs, detached and without the loader. Returns a socket that is its
/// standard input and output, or none, with the cause in errno.
File startWorker(const std::string& path, const char* argument, LibraryPath libraryPath);

/// Messages on a socket: each is a 64-bit length and then that many bytes.
[[nodiscard]] bool sendMessage(const File& socket, std::string_view message);
/// Returns nothing if the other end has gone.
std::optional<std::string> receiveMessage(const File& socket);

}  // namespace anywarp
