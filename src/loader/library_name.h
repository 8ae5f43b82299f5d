#pragma once

#include <string_view>

namespace anywarp::loader {

/// Whether a path or name looks like one of CUDA's libraries.
bool hasCudaName(std::string_view library);

/// The parts of "libcudart-d0da41ae.so.12.9.1" that choose a replacement.
struct LibraryName {
  std::string_view stem;   // "libcudart"; empty unless it is the name of one of CUDA's libraries
  std::string_view major;  // as in the soname: ".12", ".11.0", or empty
};

LibraryName parseLibraryName(std::string_view path);

}  // namespace anywarp::loader
