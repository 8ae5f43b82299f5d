// printf in kernels.
#pragma once

#include <cstddef>
#include <string>

namespace anywarp::cpu {

/// Appends to `text`, and returns how many arguments it used. These lie in a row, each promoted as
/// for a variadic call and aligned to its size.
int formatKernelText(const char* format, const std::byte* arguments, std::string& text);

/// The device's vprintf. As on a GPU, the text is held back until the host synchronizes, so it
/// keeps its place among the program's own lines. Unlike there, none is ever dropped.
int printFromKernel(const char* format, const std::byte* arguments);

/// Passes the text to the program's stdout. Cheap while there is none.
void flushKernelOutput();

}  // namespace anywarp::cpu
