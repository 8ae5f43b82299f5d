#include "cli/source_program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "cli/scratch_folder.h"
#include "support/error.h"
#include "support/settings.h"

namespace anywarp::cli {
namespace {

namespace fs = std::filesystem;

using CommandLine = std::vector<std::string>;

/// Returns whether it succeeded, or nothing if there is no such program.
std::optional<bool> runTool(const CommandLine& command) {
  std::vector<char*> arguments;
  for (const std::string& argument : command) {
    arguments.push_back(const_cast<char*>(argument.c_str()));
  }
  arguments.push_back(nullptr);
  // Standard input and output belong to the program.
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, STDERR_FILENO, STDOUT_FILENO);
  pid_t child = 0;
  const int problem =
      posix_spawnp(&child, arguments.front(), &streams, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (problem != 0) {
    return std::nullopt;
  }
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

/// The ways to call nvcc, best first.
std::vector<CommandLine> compilers() {
  if (const char* chosen = std::getenv("ANYWARP_NVCC"); chosen != nullptr && *chosen != '\0') {
    return {{chosen}};
  }
  // The environment that anywarp was built in has a host compiler that is known to suit its nvcc.
  if (std::error_code ignored; fs::exists(installationFolder() + "/nvcc", ignored)) {
    const fs::path nvcc = fs::read_symlink(installationFolder() + "/nvcc");
    return {{nvcc, "-ccbin", nvcc.parent_path() / "x86_64-conda-linux-gnu-g++"}, {"nvcc"}};
  }
  return {{"nvcc"}};
}

void checkSource(const std::string& source, const std::string& absolute) {
  const std::optional<std::string> text = readFile(source);
  if (!text) {
    fail(Status::InvalidValue, "cannot read {}: {}.", source,
         fs::exists(source) && access(source.c_str(), R_OK) == 0 ? "it is not a file"
                                                                 : std::strerror(errno));
  }
  if (text->starts_with("\xff\xfe") || text->starts_with("\xfe\xff")) {
    fail(Status::InvalidValue, "{} is UTF-16, which nvcc cannot read. Save it as UTF-8.", source);
  }
  if (absolute.find_first_of("\"\n\r") != std::string::npos) {
    fail(Status::InvalidValue,
         "nvcc cannot read {}, as its path has a double quote or a line break. Rename it.",
         absolute);
  }
}

}  // namespace

File buildSourceProgram(const std::string& source) {
  const std::string absolute = fs::absolute(source);
  checkSource(source, absolute);

  // nvcc puts its arguments into shell commands, so it is never given the user's path.
  const ScratchFolder scratch;
  std::ofstream(scratch / "main.cu") << "#include \"" << absolute << "\"\n";
  constexpr uint32_t kOldestTarget = 75;  // of CUDA 13
  CommandLine options{
      formatted("-arch=compute_{}", std::max(settings().computeCapability, kOldestTarget)),
      "-O2",
      "--extended-lambda",
      scratch / "main.cu",
      "-Xlinker=--as-needed",
      "-lcuda",
      "-o",
      scratch / "program"};
  if (settings().engine == EngineChoice::Thread) {  // for --check, or for a debugger
    options.insert(options.end(), {"-lineinfo", "-Xcompiler=-g1"});
  }

  for (CommandLine command : compilers()) {
    command.insert(command.end(), options.begin(), options.end());
    if (const std::optional<bool> succeeded = runTool(command)) {
      File program(open((scratch / "program").c_str(), O_RDONLY | O_CLOEXEC));
      if (!*succeeded || !program) {
        fail(Status::CompilerFailed, "nvcc could not build {}.", source);
      }
      return program;
    }
  }
  fail(Status::CompilerFailed,
       "cannot run {}, which is needed to build {}. Put nvcc on PATH, or name it with --nvcc.",
       compilers().back().front(), source);
}

}  // namespace anywarp::cli
