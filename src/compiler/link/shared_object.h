#pragma once

#include <span>
#include <string>

namespace anywarp::compiler {

/// Links ELF objects into a shared one that imports nothing. It resets LLVM's options.
std::string linkSharedObject(std::span<const std::string> objects);

}  // namespace anywarp::compiler
