// `anywarp-compile --pass`: passes on a file, without the rest of their pipeline.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace anywarp::compiler {

/// Runs the passes that `names` lists, between commas, and prints the IR that they leave, unless
/// the last one prints an analysis. `text` is PTX with one kernel if `isPtx`, and otherwise LLVM's
/// assembly, in which intrinsics need no declaration and the kernel is the one external function.
void runPasses(std::string_view names, const std::string& text, bool isPtx,
               const std::array<uint32_t, 3>& block);

}  // namespace anywarp::compiler
