// A cubin is an ELF file of machine code. Those that nvcc makes under anywarp have one more
// section, with their PTX, which NVIDIA's tools pass over.
#pragma once

#include <string>
#include <string_view>

namespace anywarp::image {

/// Only the file's header changes, and the rest is added at its end. Throws Status::InvalidImage.
std::string cubinWithPtx(std::string_view cubin, std::string_view ptx);

/// Empty if it has no such section.
std::string_view ptxInCubin(std::string_view cubin);

}  // namespace anywarp::image
