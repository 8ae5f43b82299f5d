// How the loader tells one of our forwarding libraries which of NVIDIA's it has displaced.
#pragma once

#include <array>
#include <string_view>

namespace anywarp {

struct LibraryRequest {
  std::array<char, 4096> name;  // or path, as the program asked for it; empty without the loader
};

/// A library that wants to know exports a LibraryRequest under this name.
inline constexpr const char* kLibraryRequestSymbol = "anywarp_library_request";

/// To the dynamic loader, a library's name means ours once that is loaded. With this before it,
/// ours can have it search for NVIDIA's.
inline constexpr std::string_view kOriginalPrefix = "original:";

}  // namespace anywarp
