#pragma once

#include <deque>

#include "inspect/binary.h"
#include "support/parallel.h"

namespace anywarp::inspect {

struct ProgramFile {
  struct Need {
    std::string name;
    const Binary* replacement = nullptr;
    const ProgramFile* found = nullptr;  // if there is no replacement
  };

  explicit ProgramFile(std::filesystem::path path) : binary(std::move(path)) {}

  Binary binary;
  std::vector<Need> needs;
  /// One of NVIDIA's libraries that is not replaced and holds a runtime of its own.
  bool needsRealDriver = false;
};

struct ProgramFiles {
  /// The files need not be used together, so what stops one leaves the others working.
  bool isFolder() const { return !folder.empty(); }

  std::filesystem::path folder;
  std::vector<std::string> scripts;  // those of its Python files that reach CUDA themselves
  std::deque<ProgramFile> files;
};

/// A file and the libraries that it needs; or all programs and libraries in a folder, or in the
/// environment of a Python interpreter. Leaves out what we replace. Throws if there is no such
/// path.
ProgramFiles findProgramFiles(const std::string& path, const ProgressListener& listener);

}  // namespace anywarp::inspect
