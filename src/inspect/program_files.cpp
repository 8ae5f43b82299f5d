#include "inspect/program_files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <ranges>

#include "inspect/replacements.h"
#include "inspect/static_runtime.h"
#include "inspect/unseen.h"
#include "loader/library_name.h"
#include "support/error.h"
#include "support/file.h"

namespace anywarp::inspect {
namespace {

namespace fs = std::filesystem;

using Folders = std::vector<fs::path>;

void addFolders(Folders& folders, std::string_view list, const fs::path& origin) {
  for (const auto part : std::views::split(list, ':')) {
    std::string folder(part.begin(), part.end());
    for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
      if (folder.starts_with(token)) {
        folder.replace(0, token.size(), origin);
      }
    }
    folders.emplace_back(folder);
  }
}

/// The folders of the libraries in ldconfig's cache, whose paths stand there as plain text.
Folders systemFolders() {
  Folders folders{"/lib64", "/usr/lib64", "/lib", "/usr/lib"};
  const std::string cache = readFile("/etc/ld.so.cache").value_or("");
  for (const auto part : std::views::split(cache, '\0')) {
    const fs::path path(std::string(part.begin(), part.end()));
    if (path.is_absolute() && std::ranges::count(folders, path.parent_path()) == 0) {
      folders.push_back(path.parent_path());
    }
  }
  return folders;
}

/// The environment that an interpreter belongs to, or else the path itself.
fs::path environmentOf(const fs::path& path) {
  const fs::path prefix = fs::absolute(path).lexically_normal().parent_path().parent_path();
  const bool isInterpreter =
      path.filename().native().starts_with("python") &&
      (fs::exists(prefix / "pyvenv.cfg") || fs::exists(prefix / "conda-meta"));
  return isInterpreter && !fs::is_directory(path) ? prefix : path;
}

fs::path locateProgram(const std::string& path) {
  Folders folders;
  if (const char* list = std::getenv("PATH");
      list != nullptr && path.find('/') == std::string::npos && !fs::exists(path)) {
    addFolders(folders, list, {});
  }
  const auto holder = std::ranges::find_if(
      folders, [&](const fs::path& folder) { return access((folder / path).c_str(), X_OK) == 0; });
  return holder != folders.end() ? *holder / path : fs::path(path);
}

class Finder {
 public:
  ProgramFiles take() { return std::move(result_); }

  void addFolder(const fs::path& folder, const ProgressListener& listener) {
    result_.folder = folder;
    std::vector<fs::path> paths;
    for (const auto& entry :
         fs::recursive_directory_iterator(folder, fs::directory_options::skip_permission_denied)) {
      std::error_code ignored;
      const fs::path& path = entry.path();
      if (entry.is_regular_file(ignored) &&
          (path.filename().native().find(".so") != std::string::npos ||
           access(path.c_str(), X_OK) == 0) &&
          !replacesAnyVersionOf(path.native()) && Binary(path).isLoadable()) {
        paths.push_back(path);
        byName_.emplace(path.filename(), path);
      } else if (path.extension() == ".py" && entry.is_regular_file(ignored) &&
                 scriptReachesCuda(Binary(path))) {
        result_.scripts.push_back(path.lexically_relative(folder));
      }
    }
    std::ranges::sort(result_.scripts);
    std::ranges::sort(paths);
    for (double done = 0; const fs::path& path : paths) {
      if (!isPartOfReplacedLibrary(path.native())) {  // unless another file needs it
        add(path, {});
      }
      listener(++done / paths.size());
    }
  }

  const ProgramFile& add(const fs::path& path, Folders inherited) {
    const fs::path real = fs::canonical(path);
    if (const auto known = known_.find(real); known != known_.end()) {
      return *known->second;
    }
    const bool named = !result_.isFolder() && result_.files.empty();
    ProgramFile& file = result_.files.emplace_back(named ? path : real);
    known_[real] = &file;
    file.needsRealDriver = !named && loader::hasCudaName(real.native()) &&
                           (holdsIrreplaceableRuntime(file.binary) ||
                            real.filename().native().starts_with("libcufile"));
    if (!file.needsRealDriver) {
      addNeeds(file, real.parent_path(), std::move(inherited));
    }
    return file;
  }

 private:
  /// In the order of ld.so(8).
  void addNeeds(ProgramFile& file, const fs::path& origin, Folders inherited) {
    const std::vector<std::string> runPaths = file.binary.dynamicTexts(DT_RUNPATH);
    Folders own;
    for (const std::string& list : file.binary.dynamicTexts(DT_RPATH)) {
      addFolders(own, list, origin);
    }
    inherited.insert(inherited.begin(), own.begin(), own.end());
    Folders folders = runPaths.empty() ? inherited : Folders();
    if (const char* list = std::getenv("LD_LIBRARY_PATH")) {
      addFolders(folders, list, origin);
    }
    for (const std::string& list : runPaths) {
      addFolders(folders, list, origin);
    }
    for (const std::string& name : file.binary.dynamicTexts(DT_NEEDED)) {
      ProgramFile::Need need{name, replacementOf(name)};
      if (need.replacement == nullptr && !replacesAnyVersionOf(name)) {
        const std::optional<fs::path> path = search(name, folders);
        need.found = path ? &add(*path, inherited) : nullptr;
      }
      file.needs.push_back(std::move(need));
    }
  }

  std::optional<fs::path> search(const std::string& name, Folders folders) {
    // Python may load a library by its path before another needs it by name.
    if (const auto known = byName_.find(name); known != byName_.end()) {
      folders.push_back(known->second.parent_path());
    }
    folders.insert(folders.end(), system_.begin(), system_.end());
    for (const fs::path& folder : folders) {
      fs::path path = name.find('/') == std::string::npos ? folder / name : fs::path(name);
      if (std::error_code ignored;
          fs::is_regular_file(path, ignored) && Binary(path).isLoadable()) {
        byName_.emplace(name, path);  // as one that is loaded serves all later needs
        return path;
      }
    }
    return std::nullopt;
  }

  ProgramFiles result_;
  Folders system_ = systemFolders();
  std::map<fs::path, const ProgramFile*> known_;
  std::map<std::string, fs::path> byName_;
};

}  // namespace

ProgramFiles findProgramFiles(const std::string& given, const ProgressListener& listener) {
  const fs::path path = locateProgram(given);
  if (access(path.c_str(), R_OK) != 0) {
    fail(Status::FileNotFound, "cannot read {}: {}.", given, std::strerror(errno));
  }
  Finder finder;
  if (const fs::path root = environmentOf(path); fs::is_directory(root)) {
    finder.addFolder(root, listener);
  } else if (fs::is_regular_file(root)) {
    finder.add(root, {});
  } else {
    fail(Status::FileNotFound, "{} is neither a file nor a folder.", given);
  }
  return finder.take();
}

}  // namespace anywarp::inspect
