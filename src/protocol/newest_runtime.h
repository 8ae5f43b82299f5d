// A GPU's driver cannot read PTX from a later toolkit, so a program that sees an older driver than
// its own toolkit makes machine code instead. We can read it, and say so by our version.
#pragma once

namespace anywarp {

/// An int that libanywarp.so exports. The loader keeps there the version, such as 13040, of the
/// newest stripped runtime that it has replaced.
inline constexpr const char* kNewestRuntimeSymbol = "anywarp_newest_runtime";

}  // namespace anywarp
