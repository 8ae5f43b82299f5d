#include "compilation/compiler_process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <vector>

#include "compilation/detached_process.h"
#include "support/bytes.h"
#include "support/error.h"

namespace anywarp {
namespace {

/// A longer answer is stray output read as a length.
constexpr uint64_t kMostAnswerBytes = uint64_t{1} << 31;

std::vector<const char*> environmentWithoutLoader(CompilerProcess::LibraryPath libraryPath) {
  std::vector<const char*> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    if (!variable.starts_with("LD_AUDIT=") && !variable.starts_with("LD_PRELOAD=") &&
        (libraryPath == CompilerProcess::LibraryPath::Kept ||
         !variable.starts_with("LD_LIBRARY_PATH="))) {
      variables.push_back(*entry);
    }
  }
  variables.push_back(nullptr);
  return variables;
}

/// If the program has closed a standard stream, its next write there must not reach the socket.
File aboveStandardStreams(File file) {
  return File(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

ino_t inodeOf(const File& socket) {
  struct stat status{};
  return fstat(socket.descriptor(), &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

}  // namespace

CompilerProcess::CompilerProcess(const std::string& path, LibraryPath libraryPath) {
  // A socket, unlike a pipe, can be written without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  File theirs;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) {
    socket_ = aboveStandardStreams(File(ends[0]));
    theirs = aboveStandardStreams(File(ends[1]));
  }
  const std::array<const char*, 3> arguments{path.c_str(), "--serve", nullptr};
  const int problem =
      socket_ && theirs
          ? startDetached(arguments.data(), environmentWithoutLoader(libraryPath).data(),
                          theirs.descriptor())
          : errno;
  if (problem != 0) {
    fail(Status::CompilerFailed, "cannot start {}: {}.", path, std::strerror(problem));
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

bool CompilerProcess::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t sent = ::send(socket_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) {
      return false;
    }
    bytes.remove_prefix(sent < 0 ? 0 : sent);
  }
  return true;
}

std::optional<std::string> CompilerProcess::exchange(std::string_view request) {
  if (!stillOwnsSocket() || !send(encode(uint64_t{request.size()})) || !send(request)) {
    return std::nullopt;
  }
  const std::optional<std::string> length = socket_.read(sizeof(uint64_t));
  if (!length || decode<uint64_t>(*length) > kMostAnswerBytes) {
    return std::nullopt;
  }
  return socket_.read(decode<uint64_t>(*length));
}

}  // namespace anywarp
