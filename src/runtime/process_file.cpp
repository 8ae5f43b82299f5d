#include "runtime/process_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "runtime/rejection.h"

namespace anywarp {

ProcessFile ProcessFile::of(int descriptor) {
  struct stat status{};
  expect(fstat(descriptor, &status) == 0, Status::OperatingSystem);
  return {getpid(), descriptor, status.st_ino};
}

bool ProcessFile::isOurs() const { return process == getpid(); }

File ProcessFile::open() const {
  expect(process > 0 && descriptor >= 0);
  const std::string path = formatted("/proc/{}/fd/{}", process, descriptor);
  struct stat status{};
  // Opening anything else, such as a terminal, could have effects.
  errno = ESTALE;
  const bool same =
      stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == inode;
  File file(same ? ::open(path.c_str(), O_RDWR | O_CLOEXEC) : -1);
  if (!file) {
    fail(Status::InvalidHandle,
         "cannot open an IPC handle of process {}: {}. That process must still run, as the same "
         "user and in the same PID namespace.",
         process, std::strerror(errno));
  }
  return file;
}

}  // namespace anywarp
