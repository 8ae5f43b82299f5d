// Installs a client from a list in lib/anywarp/clients, with the micromamba beside that folder.
#include <fcntl.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>

#include "cli/commands.h"
#include "support/error.h"
#include "support/file.h"
#include "support/subprocess.h"

namespace anywarp::cli {
namespace {

namespace fs = std::filesystem;

/// The installer offers CUDA builds only to a machine whose driver it believes in.
constexpr const char* kDriverVersion = "13.0";

fs::path packageListOf(const std::string& client) {
  std::set<std::string> clients;
  for (const fs::path& list : fs::directory_iterator(installationFolder() + "/clients")) {
    if (list.stem() == client && list.extension() == ".txt") {
      return list;
    }
    clients.insert(list.stem());
  }
  std::string known;
  for (const std::string& name : clients) {
    known += (known.empty() ? "" : ", ") + name;
  }
  fail(Status::InvalidSetting, "there is no environment for '{}'. Use one of: {}.", client, known);
}

void runInstaller(const std::vector<std::string>& command, std::string_view name) {
  const std::optional<int> status =
      Subprocess{.arguments = command, .input = Subprocess::kNowhere}.run();
  if (!status) {
    fail(Status::OperatingSystem, "cannot run {}: {}. Install anywarp again.", command.front(),
         std::strerror(errno));
  }
  if (*status != 0) {
    fail(Status::OperatingSystem,
         "{} failed, and nothing was installed. Check the network and the free disk space.", name);
  }
}

/// Nobody activates the environment, and conda-forge's CuPy finds its toolkit only by the variable
/// that activation sets. Python runs this line as it starts.
void nameEnvironmentToPython(const fs::path& folder) {
  std::error_code noLibraries;
  for (const fs::path& library : fs::directory_iterator(folder / "lib", noLibraries)) {
    const fs::path hook = library / "site-packages/anywarp-environment.pth";
    if (fs::is_directory(hook.parent_path()) &&
        !File(open(hook.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666))
             .write("import os, sys; os.environ['CONDA_PREFIX'] = sys.base_prefix\n")) {
      fail(Status::OperatingSystem, "cannot write {}: {}.", hook.native(), std::strerror(errno));
    }
  }
}

void install(const fs::path& list, const fs::path& folder) {
  setenv("CONDA_OVERRIDE_CUDA", kDriverVersion, 1);
  runInstaller({installationFolder() + "/micromamba", "create", "--yes", "--override-channels",
                "--channel", "conda-forge", "--prefix", folder, "--file", list},
               "micromamba");
  nameEnvironmentToPython(folder);
  if (const fs::path wheels = fs::path(list).replace_extension(".pypi"); fs::exists(wheels)) {
    // With -s, a package in the user's home does not pass for one that the environment has.
    runInstaller({folder / "bin/python", "-s", "-m", "pip", "install", "--no-user",
                  "--root-user-action=ignore", "--requirement", wheels},
                 "pip");
  }
}

std::string quotedForShell(const std::string& text) {
  std::string quoted = "'";
  for (const char letter : text) {
    quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  }
  return quoted + "'";
}

}  // namespace

int envCommand(const EnvironmentRequest& request) {
  if (request.action != "create") {
    fail(Status::InvalidSetting, "unknown action '{}'. Use `anywarp env create CLIENT FOLDER`.",
         request.action);
  }
  const fs::path list = packageListOf(request.client);
  const fs::path folder = fs::weakly_canonical(fs::current_path() / request.folder);
  // The installer would replace an environment that is there, and a failure removes the folder.
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder))) {
    fail(Status::InvalidSetting, "{} is there already. Name a new or an empty folder.",
         folder.native());
  }
  try {
    install(list, folder);
  } catch (const Error&) {
    std::error_code ignored;
    fs::remove_all(folder, ignored);
    throw;
  }
  std::printf("\n%s is installed. To use it:\n\n  export PATH=%s:\"$PATH\"\n  anywarp run -- %s\n",
              request.client.c_str(), quotedForShell(folder / "bin").c_str(),
              fs::exists(folder / "bin/python") ? "python SCRIPT.py" : "PROGRAM");
  return 0;
}

}  // namespace anywarp::cli
