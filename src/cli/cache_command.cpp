#include <cstdio>
#include <filesystem>

#include "cli/accommodations.h"
#include "cli/commands.h"
#include "compilation/kernel_cache.h"
#include "support/settings.h"

namespace anywarp::cli {
namespace {

namespace fs = std::filesystem;

double mebibytesIn(uint64_t bytes) { return bytes / double{1 << 20}; }

uint64_t bytesOfClients() {
  uint64_t bytes = 0;
  std::error_code problem;
  for (const std::string& folder : clientCacheFolders()) {
    for (fs::recursive_directory_iterator file(folder, problem), end; file != end;
         file.increment(problem)) {
      bytes += file->is_regular_file(problem) ? file->file_size(problem) : 0;
    }
  }
  return bytes;
}

}  // namespace

int cacheCommand(std::string_view action) {
  if (action != "show" && action != "prune" && action != "clear") {
    fail(Status::InvalidSetting, "`anywarp cache` can show, prune or clear, but not '{}'.", action);
  }
  if (userCacheFolder().empty()) {
    std::puts("There is no cache. Set HOME, or ANYWARP_CACHE_DIR.");
    return 0;
  }
  const KernelCache& cache = userCache();
  const KernelCache::Usage before = cache.usage();
  const uint64_t limit = action == "clear" ? 0 : uint64_t{settings().cacheMebibytes} << 20;
  if (action != "show") {
    cache.shrinkTo(limit);
  }
  for (const std::string& folder :
       action == "clear" ? clientCacheFolders() : std::vector<std::string>()) {
    fs::remove_all(folder);
  }
  const KernelCache::Usage now = cache.usage();
  if (action != "show") {
    std::printf("removed:  %zu entries, %.1f MiB\n",
                before.entries - std::min(before.entries, now.entries),
                mebibytesIn(before.bytes - std::min(before.bytes, now.bytes)));
  }
  std::printf("folder:   %s\nkernels:  %zu entries, %.1f of %u MiB\nclients:  %.1f MiB\n",
              userCacheFolder().c_str(), now.entries, mebibytesIn(now.bytes),
              settings().cacheMebibytes, mebibytesIn(bytesOfClients()));
  if (action != "show" && now.bytes > limit) {
    writeLogLine("some entries could not be removed. Is the folder yours, and writable?");
    return 1;
  }
  return 0;
}

}  // namespace anywarp::cli
