#pragma once

#include <string>
#include <string_view>

#include "protocol/compilation.h"

namespace anywarp {

std::string compilerPath();

/// Throws Error if one of the kernel's instructions has no meaning here. Thread-safe.
void tryLowering(std::string encodedSource);

/// Takes a kernel from the disk cache, or has anywarp-compile build it. Thread-safe.
/// `name`, mangled or not, is for the log and for the message of an Error.
CompiledKernel compileKernel(std::string_view name, std::string encodedSource,
                             const CompileTarget& target, Drafting drafting = Drafting::Never);

/// The same with drafts, but one that is not in the cache is only lowered, and then compiled beside
/// the program: see CompiledKernel::later. So the program goes on to its next kernels, and all
/// cores compile.
CompiledKernel orderKernel(std::string_view name, std::string encodedSource,
                           const CompileTarget& target);

}  // namespace anywarp
