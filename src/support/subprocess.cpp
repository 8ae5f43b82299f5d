#include "support/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>

namespace anywarp {
namespace {

std::vector<char*> argumentPointers(const std::vector<std::string>& arguments) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (const std::string& argument : arguments) {
    pointers.push_back(const_cast<char*>(argument.c_str()));
  }
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

std::optional<int> Subprocess::run() const {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (int stream = 0; const int source : {input, output, errors}) {
    if (source == kNowhere) {
      posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
    } else if (source != stream) {
      posix_spawn_file_actions_adddup2(&streams, source, stream);
    }
    ++stream;
  }
  pid_t child = 0;
  const int problem = posix_spawnp(&child, (file.empty() ? arguments.front() : file).c_str(),
                                   &streams, nullptr, argumentPointers(arguments).data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (problem != 0) {
    errno = problem;
    return std::nullopt;
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

void Subprocess::become() const {
  execvp((file.empty() ? arguments.front() : file).c_str(), argumentPointers(arguments).data());
}

}  // namespace anywarp
