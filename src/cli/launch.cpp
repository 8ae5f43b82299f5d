#include "cli/launch.h"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "cli/accommodations.h"
#include "cli/source_program.h"
#include "cli/supervisor.h"
#include "support/error.h"
#include "support/file.h"
#include "support/log.h"
#include "support/variables.h"

namespace anywarp::cli {
namespace {

/// glibc skips a longer entry of LD_AUDIT without a word.
constexpr size_t kLongestAuditorPath = 254;

void installLoader(const std::string& libraries) {
  const std::string loader = libraries + "/libanywarp-loader.so";
  if (access(loader.c_str(), R_OK) != 0) {
    fail(Status::OperatingSystem, "cannot read {}: {}. Build or install anywarp again.", loader,
         std::strerror(errno));
  }
  if (loader.find(':') != std::string::npos || loader.size() > kLongestAuditorPath) {
    fail(Status::OperatingSystem,
         "the system cannot load {}, as its path has a colon or more than {} bytes. Move anywarp "
         "to another folder.",
         loader, kLongestAuditorPath);
  }
  // Other auditors stay, but only one copy of ours.
  std::string auditors = loader;
  const char* inherited = std::getenv("LD_AUDIT");
  for (std::string_view rest = inherited != nullptr ? inherited : ""; !rest.empty();) {
    const std::string_view auditor = rest.substr(0, rest.find(':'));
    rest.remove_prefix(std::min(rest.size(), auditor.size() + 1));
    if (!auditor.empty() && !auditor.ends_with("/libanywarp-loader.so")) {
      auditors.append(":").append(auditor);
    }
  }
  setenv("LD_AUDIT", auditors.c_str(), 1);
}

/// Scripts ask nvidia-smi before they try CUDA. Ours comes first, as it tells what the program
/// sees.
void addToolsToPath(const std::string& libraries) {
  const std::string folder = libraries + "/bin:";
  // Without the variable, the C library searches these.
  const std::string_view inherited = variableText("PATH").value_or("/bin:/usr/bin");
  if (!inherited.starts_with(folder)) {
    setenv("PATH", formatted("{}{}", folder, inherited).c_str(), 1);
  }
}

int becomeProgram(std::span<char*> command, const File& built) {
  const std::string_view program = command.front();
  if (built) {
    fexecve(built.descriptor(), command.data(), environ);
  } else {
    execvp(command.front(), command.data());
  }
  const int cause = errno;
  const bool isHere = program.find('/') == std::string_view::npos && cause == ENOENT &&
                      access(command.front(), F_OK) == 0;
  writeLogLine(formatted(
      "cannot run {}: {}.{}", program, std::strerror(cause),
      isHere ? formatted(" For the file in this folder, write ./{}", program) : std::string()));
  return cause == ENOENT ? kNotFound : kCannotExecute;
}

}  // namespace

int launch(std::span<char*> command) {
  const std::string_view program = command.front();
  const bool isSource = program.ends_with(".cu") || program.ends_with(".CU");
  const File built = isSource ? buildSourceProgram(command.front()) : File();
  installLoader(installationFolder());
  addToolsToPath(installationFolder());
  accommodateClients(installationFolder());
  const auto become = [&] { return becomeProgram(command, built); };
  return needsSupervisor() ? supervise(become) : become();
}

}  // namespace anywarp::cli
