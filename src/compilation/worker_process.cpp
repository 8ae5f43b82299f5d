#include "compilation/worker_process.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <vector>

#include "compilation/detached_process.h"
#include "support/bytes.h"

namespace anywarp {
namespace {

/// A longer message is stray output read as a length.
constexpr uint64_t kMostMessageBytes = uint64_t{1} << 31;

std::vector<const char*> environmentWithoutLoader(LibraryPath libraryPath) {
  std::vector<const char*> variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view variable = *entry;
    const bool choosesLibraries =
        variable.starts_with("LD_LIBRARY_PATH=") || variable.starts_with("LD_PRELOAD=");
    if (!variable.starts_with("LD_AUDIT=") &&
        (libraryPath == LibraryPath::Kept || !choosesLibraries)) {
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

}  // namespace

File startWorker(const std::string& path, const char* argument, LibraryPath libraryPath) {
  // A socket, unlike a pipe, can be written without the risk of SIGPIPE.
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return {};
  }
  File ours = aboveStandardStreams(File(ends[0]));
  const File theirs = aboveStandardStreams(File(ends[1]));
  if (!ours || !theirs) {
    return {};
  }
  const std::array<const char*, 3> arguments{path.c_str(), argument, nullptr};
  errno = startDetached(arguments.data(), environmentWithoutLoader(libraryPath).data(),
                        theirs.descriptor());
  return errno == 0 ? std::move(ours) : File();
}

bool sendMessage(const File& socket, std::string_view message) {
  const std::string whole = encode(uint64_t{message.size()}).append(message);
  for (std::string_view rest = whole; !rest.empty();) {
    const ssize_t sent = send(socket.descriptor(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) {
      return false;
    }
    rest.remove_prefix(sent < 0 ? 0 : sent);
  }
  return true;
}

std::optional<std::string> receiveMessage(const File& socket) {
  const std::optional<std::string> length = socket.read(sizeof(uint64_t));
  if (!length || decode<uint64_t>(*length) > kMostMessageBytes) {
    return std::nullopt;
  }
  return socket.read(decode<uint64_t>(*length));
}

}  // namespace anywarp
