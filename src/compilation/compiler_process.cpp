#include "compilation/compiler_process.h"

#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "support/error.h"

namespace anywarp {
namespace {

ino_t inodeOf(const File& socket) {
  struct stat status{};
  return fstat(socket.descriptor(), &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

CompilerProcess::CompilerProcess(const std::string& path, LibraryPath libraryPath, const char* mode)
    : socket_(startWorker(path, mode, libraryPath)) {
  if (!socket_) {
    fail(Status::CompilerFailed, "cannot start {}: {}.", path, std::strerror(errno));
  }
  socketInode_ = inodeOf(socket_);
}

CompilerProcess::~CompilerProcess() {
  if (!stillOwnsSocket()) {
    socket_.release();
  }
}

/// Some programs close every descriptor, and then open files of their own under the same numbers.
bool CompilerProcess::stillOwnsSocket() const { return inodeOf(socket_) == socketInode_; }

std::optional<std::string> CompilerProcess::exchange(std::string_view request) {
  return stillOwnsSocket() && sendMessage(socket_, request) ? receiveMessage(socket_)
                                                            : std::nullopt;
}

}  // namespace anywarp
