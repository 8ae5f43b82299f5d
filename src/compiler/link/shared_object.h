#pragma once

#include <string>
#include <string_view>

namespace anywarp::compiler {

/// Links an ELF object into a shared one that imports nothing. It resets LLVM's options.
std::string linkSharedObject(std::string_view object);

}  // namespace anywarp::compiler
