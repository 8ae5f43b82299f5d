#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "compilation/worker_process.h"

namespace anywarp {

/// A running `anywarp-compile --serve`, or a program that is spoken to likewise. It ends when this
/// is destroyed.
class CompilerProcess {
 public:
  explicit CompilerProcess(const std::string& path, LibraryPath libraryPath = LibraryPath::Dropped,
                           const char* mode = "--serve");
  CompilerProcess(const CompilerProcess&) = delete;
  CompilerProcess& operator=(const CompilerProcess&) = delete;
  ~CompilerProcess();

  /// Sends a message and returns the answer, or nothing if the compiler is gone.
  std::optional<std::string> exchange(std::string_view request);

 private:
  bool stillOwnsSocket() const;

  File socket_;
  ino_t socketInode_ = 0;
};

}  // namespace anywarp
