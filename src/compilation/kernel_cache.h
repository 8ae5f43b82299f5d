#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/compilation.h"

namespace anywarp {

using CacheKey = std::array<uint64_t, 2>;

CacheKey cacheKeyOf(std::string_view compilerBuild, std::string_view request);

/// Compiled kernels on disk, one to a file. Any number of threads and processes may share a folder.
/// Nothing here fails: what cannot be read is missing, and what cannot be written is not kept.
class KernelCache {
 public:
  /// Keeps nothing if the folder is empty or the limit is 0.
  KernelCache(std::string folder, uint64_t limitBytes);

  std::optional<CompiledKernel> find(const CacheKey& key) const;
  /// Sets the kernel's `file` if it was written.
  void store(const CacheKey& key, CompiledKernel& kernel) const;

  /// The keys that were last added for an entry, such as those of its specializations. Of two
  /// that are added at once, one may be lost.
  std::vector<CacheKey> relativesOf(const CacheKey& key) const;
  void addRelative(const CacheKey& key, const CacheKey& relative, size_t mostKept) const;

  /// Keeps an encoded CompileRequest for the finisher. Returns whether it could.
  bool leaveRequest(const CacheKey& key, std::string_view request) const;
  bool hasRequest(std::string_view compilerBuild) const;
  /// The oldest for that build. No other process gets it.
  std::optional<std::string> takeRequest(std::string_view compilerBuild) const;

  const std::string& folder() const { return folder_; }
  uint64_t limitBytes() const { return limitBytes_; }

  struct Usage {
    size_t entries = 0;
    uint64_t bytes = 0;
  };

  Usage usage() const;
  /// So much survives an eviction.
  uint64_t bytesKept() const;
  /// Removes the entries that were used longest ago.
  void shrinkTo(uint64_t bytes) const;
  /// Empty if an entry can be written.
  std::string obstacleToWriting() const;

 private:
  std::string pathOf(const CacheKey& key) const;
  /// Its path and its contents.
  std::optional<std::pair<std::string, std::string>> oldestRequest(
      std::string_view compilerBuild) const;
  bool write(const std::string& path, std::string_view bytes) const;

  std::string folder_;
  uint64_t limitBytes_;
};

/// The cache that the settings name, and its folder, which is empty if there is none.
std::string userCacheFolder();
const KernelCache& userCache();

}  // namespace anywarp
