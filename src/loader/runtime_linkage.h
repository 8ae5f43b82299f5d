// How a program or library has linked the CUDA runtime, as far as its file shows.
#pragma once

#include <array>

#include "loader/elf_file.h"

namespace anywarp::loader {

struct RuntimeVersion {
  std::string_view library;
  std::string_view marker;  // a function that older ones lack, as static code has no soname
};

/// The newest first.
inline constexpr std::array kRuntimeVersions{
    RuntimeVersion{"libcudart.so.13", "cudaLogsCurrent"},
    RuntimeVersion{"libcudart.so.12", "cudaGetDeviceProperties_v2"},
    RuntimeVersion{"libcudart.so.11.0", "cudaGetFuncBySymbol"},
};

bool isFunction(const Elf64_Sym& symbol);
bool hasRuntimeName(const char* name);
/// A short function is followed by padding.
bool hasRoomForJump(const SymbolTable& table, const Elf64_Sym& function);
bool imports(const ElfFile& file, std::string_view function);

/// Whether the symbols include those of a static runtime, of any version.
bool namesStaticRuntime(const SymbolTable& table);
/// An index into kRuntimeVersions, or its size.
size_t staticRuntimeVersion(const SymbolTable& table);

/// Whether it has kernels, and no shared runtime to register them.
bool registersOwnKernels(const ElfFile& file);
/// Whether it holds a static runtime that is too old or has no symbols. Reads the whole file.
bool holdsUnnamedRuntime(const ElfFile& file);

}  // namespace anywarp::loader
