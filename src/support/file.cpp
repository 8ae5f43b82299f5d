#include "support/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <fstream>

namespace anywarp {
namespace {

/// The kernel's record, unlike the dynamic loader's, stays right after the program changes folder.
std::string fileMappedAt(uintptr_t address) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    char* dash = nullptr;
    const uintptr_t begin = std::strtoull(line.c_str(), &dash, 16);
    if (begin <= address && address < std::strtoull(dash + 1, nullptr, 16)) {
      return line.substr(std::min(line.find('/'), line.size()));
    }
  }
  return {};
}

}  // namespace

File::~File() {
  if (descriptor_ >= 0) {
    const int cause = errno;
    close(descriptor_);
    errno = cause;
  }
}

bool File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) {
      return false;
    }
    bytes.remove_prefix(written < 0 ? 0 : written);
  }
  return true;
}

std::optional<std::string> File::read(size_t count) const {
  std::string bytes(count, '\0');
  for (size_t done = 0; done < count;) {
    const ssize_t got = ::read(descriptor_, bytes.data() + done, count - done);
    if (got == 0 || (got < 0 && errno != EINTR)) {
      return std::nullopt;
    }
    done += got < 0 ? 0 : got;
  }
  return bytes;
}

std::optional<std::string> readFile(const std::string& path) {
  const File file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!file || fstat(file.descriptor(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return std::nullopt;
  }
  return file.read(status.st_size);
}

const std::string& ownFolder() {
  static const std::string* const folder = [] {
    const std::string path = fileMappedAt(reinterpret_cast<uintptr_t>(&fileMappedAt));
    return new std::string(path.substr(0, path.rfind('/')));
  }();
  return *folder;
}

std::string installationFolder() {
  const std::string& own = ownFolder();
  return own.ends_with("/lib/anywarp") ? own : own.substr(0, own.rfind('/')) + "/lib/anywarp";
}

}  // namespace anywarp
