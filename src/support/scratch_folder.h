#pragma once

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "support/error.h"

namespace anywarp {

/// A temporary folder, removed with all that it holds.
class ScratchFolder {
 public:
  ScratchFolder() {
    if (mkdtemp(path_.data()) == nullptr) {
      fail(Status::OperatingSystem, "cannot create {}: {}. Set TMPDIR to another folder.", path_,
           std::strerror(errno));
    }
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string operator/(const char* name) const { return path_ + "/" + name; }

 private:
  std::string path_ =
      std::filesystem::absolute(std::filesystem::temp_directory_path()) / "anywarp-XXXXXX";
};

}  // namespace anywarp
