// printf in kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace anywarp::host {

/// Where the host finds the text at an address that is not null. If empty, at that address.
using TextFinder = std::function<const char*(uint64_t)>;

/// Appends to `text`, and returns how many arguments it used. These lie in a row, each promoted as
/// for a variadic call and aligned to its size.
int formatKernelText(const char* format, const std::byte* arguments, std::string& text,
                     const TextFinder& findText = {});

/// The device's vprintf. As on a GPU, the text is held back until the host synchronizes, so it
/// keeps its place among the program's own lines. Unlike there, none is ever dropped.
int printFromKernel(const char* format, const std::byte* arguments,
                    const TextFinder& findText = {});

/// Passes the text to the program's stdout. Cheap while there is none.
void flushKernelOutput();

}  // namespace anywarp::host
