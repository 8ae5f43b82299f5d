#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace anywarp::ptx {

/// The text of one module-level declaration.
struct SourcePiece {
  std::string text;
  uint32_t unit = 0;  // which of the linked PTX texts it comes from
  uint32_t line = 0;  // of its first character there
  /// A function's address, the same in all kernels of a program; 0 if it is never taken.
  /// A .global or .const variable's slot in the kernel's table of addresses.
  uint32_t id = 0;

  void fields(auto& visit) { visit(text, unit, line, id); }
};

/// `.file`
struct SourceFile {
  std::string path;
  uint32_t number = 0;
  uint32_t unit = 0;

  void fields(auto& visit) { visit(path, number, unit); }
};

/// One kernel and all that it reaches: enough to compile it, and nothing that would make its cache
/// entry depend on the rest of its module.
struct KernelSource {
  std::string kernel;
  std::vector<SourcePiece> pieces;
  std::vector<SourceFile> files;

  void fields(auto& visit) { visit(kernel, pieces, files); }
};

}  // namespace anywarp::ptx
