#include "cli/source_program.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "support/error.h"
#include "support/scratch_folder.h"
#include "support/settings.h"
#include "support/subprocess.h"

namespace anywarp::cli {
namespace {

namespace fs = std::filesystem;

using CommandLine = std::vector<std::string>;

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
    // Standard input and output belong to the program.
    const Subprocess nvcc{
        .arguments = command, .input = Subprocess::kNowhere, .output = STDERR_FILENO};
    if (const std::optional<int> status = nvcc.run()) {
      File program(open((scratch / "program").c_str(), O_RDONLY | O_CLOEXEC));
      if (*status != 0 || !program) {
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
