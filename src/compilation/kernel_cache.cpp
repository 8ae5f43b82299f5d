// An entry is the kernel's code, then the rest of its CompiledKernel, then a Trailer. With the code
// first, the entry is itself a shared object that debuggers and profilers can read.
#include "compilation/kernel_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <vector>

#include "support/bytes.h"
#include "support/file.h"
#include "support/log.h"
#include "support/settings.h"

namespace anywarp {
namespace {

/// Part of every key, so that an entry of another format is never opened.
constexpr std::string_view kFormat = "anywarp kernel cache 1";

constexpr std::string_view kSuffix = ".kernel";
/// After the name of the entry that is wanted.
constexpr std::string_view kRequestSuffix = ".request";
constexpr std::string_view kRelativesSuffix = ".relatives";
constexpr size_t kKeyDigits = 32;

/// The folder is measured about once for each such share of the limit that is written.
constexpr uint64_t kEvictionShare = 16;

struct Trailer {
  uint64_t codeBytes = 0;
  uint64_t checksum = 0;

  void fields(auto& visit) { visit(codeBytes, checksum); }
};

uint64_t checksumOf(const CacheKey& key, std::string_view contents, uint64_t codeBytes) {
  return XXH3_64bits_withSeed(contents.data(), contents.size(), key[0] ^ key[1] ^ codeBytes);
}

std::string entryFor(const CacheKey& key, CompiledKernel kernel) {
  std::string entry = std::exchange(kernel.code, {});
  const uint64_t codeBytes = entry.size();
  entry += encode(kernel);
  return entry + encode(Trailer{codeBytes, checksumOf(key, entry, codeBytes)});
}

std::optional<CompiledKernel> kernelIn(const CacheKey& key, std::string_view entry) {
  if (entry.size() < sizeof(Trailer)) {
    return std::nullopt;
  }
  const std::string_view contents = entry.substr(0, entry.size() - sizeof(Trailer));
  const auto trailer = decode<Trailer>(entry.substr(contents.size()));
  if (trailer.codeBytes > contents.size() ||
      trailer.checksum != checksumOf(key, contents, trailer.codeBytes)) {
    return std::nullopt;
  }
  auto kernel = decode<CompiledKernel>(contents.substr(trailer.codeBytes));
  kernel.code = contents.substr(0, trailer.codeBytes);
  return kernel;
}

/// An entry, a request, or what a killed writer left. The folder may hold the user's own files too.
bool isOurs(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == kKeyDigits &&
         name.substr(kKeyDigits).starts_with(kSuffix);
}

std::string nameOf(const CacheKey& key) {
  return formatted("{:016x}{:016x}{}", key[0], key[1], kSuffix);
}

struct StoredEntry {
  std::pair<time_t, long> lastUse;
  uint64_t bytes;
  std::string path;
};

std::vector<StoredEntry> entriesIn(const std::string& folder, std::string_view ending = "") {
  std::vector<StoredEntry> entries;
  std::error_code problem;
  for (std::filesystem::directory_iterator file(folder, problem), end; file != end;
       file.increment(problem)) {
    struct stat status{};
    const std::string name = file->path().filename();
    if (isOurs(name) && name.ends_with(ending) && stat(file->path().c_str(), &status) == 0) {
      const uint64_t bytes = status.st_size;
      entries.push_back({{status.st_mtim.tv_sec, status.st_mtim.tv_nsec}, bytes, file->path()});
    }
  }
  return entries;
}

uint64_t bytesIn(const std::vector<StoredEntry>& entries) {
  uint64_t total = 0;
  for (const StoredEntry& entry : entries) {
    total += entry.bytes;
  }
  return total;
}

}  // namespace

std::string userCacheFolder() {
  std::string folder = settings().cacheDirectory;
  const char* base = std::getenv("XDG_CACHE_HOME");
  const char* home = std::getenv("HOME");
  if (folder.empty() && base != nullptr && *base == '/') {
    folder = formatted("{}/anywarp", base);
  } else if (folder.empty() && home != nullptr && *home != '\0') {
    folder = formatted("{}/.cache/anywarp", home);
  }
  return folder;
}

const KernelCache& userCache() {
  static const auto* const cache =
      new KernelCache(userCacheFolder(), uint64_t{settings().cacheMebibytes} << 20);
  return *cache;
}

CacheKey cacheKeyOf(std::string_view compilerBuild, std::string_view request) {
  const std::string versions = formatted("{} {}", kFormat, compilerBuild);
  const XXH128_hash_t hash = XXH3_128bits_withSeed(request.data(), request.size(),
                                                   XXH3_64bits(versions.data(), versions.size()));
  return {hash.high64, hash.low64};
}

KernelCache::KernelCache(std::string folder, uint64_t limitBytes)
    : folder_(std::move(folder)), limitBytes_(folder_.empty() ? 0 : limitBytes) {
  // The program may change its working folder.
  std::error_code ignored;
  folder_ = std::filesystem::absolute(folder_, ignored).string();
}

std::string KernelCache::pathOf(const CacheKey& key) const {
  return formatted("{}/{}", folder_, nameOf(key));
}

std::optional<CompiledKernel> KernelCache::find(const CacheKey& key) const {
  const std::string path = pathOf(key);
  const std::optional<std::string> entry = limitBytes_ != 0 ? readFile(path) : std::nullopt;
  if (!entry) {
    return std::nullopt;
  }
  std::optional<CompiledKernel> kernel = kernelIn(key, *entry);
  if (!kernel) {
    logLine(LogLevel::Warning, "the cache entry {} is damaged, and is being rebuilt.", path);
    return std::nullopt;
  }
  kernel->file = path;
  utimensat(AT_FDCWD, path.c_str(), nullptr, 0);  // eviction goes by this time
  return kernel;
}

void KernelCache::store(const CacheKey& key, CompiledKernel& kernel) const {
  const std::string entry = entryFor(key, kernel);
  if (entry.size() > limitBytes_) {
    return;
  }
  if (write(pathOf(key), entry)) {
    kernel.file = pathOf(key);
  } else if (static std::atomic<bool> warned; !warned.exchange(true)) {
    logLine(LogLevel::Warning,
            "cannot write to the kernel cache {}: {}. Kernels will be compiled on every run; set "
            "ANYWARP_CACHE_DIR to another folder.",
            folder_, std::strerror(errno));
  }
  // The key is as good as a random number, and needs no counter that processes share.
  if (key[1] % (limitBytes_ / kEvictionShare + 1) < entry.size()) {
    shrinkTo(bytesKept());
  }
}

/// The file is the keys' bytes. A damaged key names no entry.
std::vector<CacheKey> KernelCache::relativesOf(const CacheKey& key) const {
  const std::string path = pathOf(key).append(kRelativesSuffix);
  const std::string bytes = limitBytes_ != 0 ? readFile(path).value_or("") : "";
  std::vector<CacheKey> keys(bytes.size() / sizeof(CacheKey));
  if (!keys.empty()) {
    std::memcpy(keys.data(), bytes.data(), keys.size() * sizeof(CacheKey));
    utimensat(AT_FDCWD, path.c_str(), nullptr, 0);
  }
  return keys;
}

void KernelCache::addRelative(const CacheKey& key, const CacheKey& relative,
                              size_t mostKept) const {
  std::vector<CacheKey> keys = relativesOf(key);
  std::erase(keys, relative);
  keys.insert(keys.begin(), relative);
  if (limitBytes_ != 0) {
    write(pathOf(key).append(kRelativesSuffix),
          {reinterpret_cast<const char*>(keys.data()),
           std::min(keys.size(), mostKept) * sizeof(CacheKey)});
  }
}

bool KernelCache::leaveRequest(const CacheKey& key, std::string_view request) const {
  // Its entry will be a few times as large, and must not be evicted at once.
  return request.size() < limitBytes_ / kEvictionShare &&
         write(pathOf(key).append(kRequestSuffix), request);
}

std::optional<std::pair<std::string, std::string>> KernelCache::oldestRequest(
    std::string_view compilerBuild) const {
  std::vector<StoredEntry> requests = entriesIn(folder_, kRequestSuffix);
  std::ranges::sort(requests, {}, &StoredEntry::lastUse);
  for (const StoredEntry& each : requests) {
    // Its name is a checksum too.
    std::optional<std::string> request = readFile(each.path);
    if (request &&
        each.path.ends_with(nameOf(cacheKeyOf(compilerBuild, *request)).append(kRequestSuffix))) {
      return std::pair(each.path, std::move(*request));
    }
  }
  return std::nullopt;
}

bool KernelCache::hasRequest(std::string_view compilerBuild) const {
  return oldestRequest(compilerBuild).has_value();
}

std::optional<std::string> KernelCache::takeRequest(std::string_view compilerBuild) const {
  auto oldest = oldestRequest(compilerBuild);
  return oldest && unlink(oldest->first.c_str()) == 0 ? std::optional(std::move(oldest->second))
                                                      : std::nullopt;
}

/// Readers see the whole file or none. A file that a power failure cut short fails its checksum.
bool KernelCache::write(const std::string& path, std::string_view bytes) const {
  std::error_code problem;
  std::filesystem::create_directories(folder_, problem);
  if (problem) {
    errno = problem.value();
    return false;
  }
  std::string partial = path + ".XXXXXX";
  const File file(mkostemp(partial.data(), O_CLOEXEC));
  if (!file) {
    return false;
  }
  if (file.write(bytes) && rename(partial.c_str(), path.c_str()) == 0) {
    return true;
  }
  const int cause = errno;
  unlink(partial.c_str());
  errno = cause;
  return false;
}

KernelCache::Usage KernelCache::usage() const {
  const std::vector<StoredEntry> entries = entriesIn(folder_);
  return {entries.size(), bytesIn(entries)};
}

/// Room is left for what will be written before the next measurement.
uint64_t KernelCache::bytesKept() const { return limitBytes_ - 2 * (limitBytes_ / kEvictionShare); }

void KernelCache::shrinkTo(uint64_t bytes) const {
  std::vector<StoredEntry> entries = entriesIn(folder_);
  std::ranges::sort(entries, {}, &StoredEntry::lastUse);
  uint64_t total = bytesIn(entries);
  for (auto entry = entries.begin(); entry != entries.end() && (total > bytes || bytes == 0);
       total -= entry++->bytes) {
    unlink(entry->path.c_str());
  }
}

std::string KernelCache::obstacleToWriting() const {
  if (limitBytes_ == 0) {
    return "the cache is off. Set ANYWARP_CACHE_DIR, and ANYWARP_CACHE_MIB above 0.";
  }
  if (!write(pathOf({}), "trial")) {
    return formatted("cannot write to {}: {}. Set ANYWARP_CACHE_DIR to another folder.", folder_,
                     std::strerror(errno));
  }
  unlink(pathOf({}).c_str());
  return {};
}

}  // namespace anywarp
