#include "compilation/kernel_cache.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>

#include "temporary_folder.h"

namespace anywarp {
namespace {

namespace fs = std::filesystem;

class KernelCacheTest : public testing::Test {
 protected:
  static CacheKey keyOf(int number) { return cacheKeyOf("build", std::to_string(number)); }

  CompiledKernel store(int number, size_t bytes = 1000) {
    CompiledKernel kernel{.code = std::string(bytes, 'x'), .engine = "warp", .localBytes = 12};
    cache.store(keyOf(number), kernel);
    return kernel;
  }

  uint64_t bytesOnDisk() const {
    uint64_t total = 0;
    for (const auto& file : fs::directory_iterator(folder.path())) {
      total += file.file_size();
    }
    return total;
  }

  static constexpr uint64_t kLimit = 15'000;
  TemporaryFolder folder;
  KernelCache cache{folder.path(), kLimit};
};

TEST_F(KernelCacheTest, GivesBackWhatWasStoredUnderThatKeyAlone) {
  const CompiledKernel stored = store(1);
  const CompiledKernel found = cache.find(keyOf(1)).value();
  EXPECT_EQ(std::tie(found.code, found.engine, found.localBytes, found.file),
            std::tie(stored.code, stored.engine, stored.localBytes, stored.file));
  EXPECT_FALSE(cache.find(cacheKeyOf("another build", "1")));

  fs::copy_file(stored.file, store(2).file, fs::copy_options::overwrite_existing);
  EXPECT_FALSE(cache.find(keyOf(2)));
}

TEST_F(KernelCacheTest, EvictsTheLeastRecentlyUsedOfItsOwnFiles) {
  const std::string foreign = folder.write("notes.kernel", "");
  fs::last_write_time(foreign, fs::file_time_type::clock::now() - std::chrono::hours(9));
  store(0);
  for (int number = 1; number < 50; ++number) {
    const auto age = std::chrono::minutes(50 - number);
    fs::last_write_time(store(number).file, fs::file_time_type::clock::now() - age);
    ASSERT_TRUE(cache.find(keyOf(0)));
    ASSERT_LE(bytesOnDisk(), kLimit);
  }
  EXPECT_FALSE(cache.find(keyOf(1)));
  EXPECT_TRUE(cache.find(keyOf(48)));
  EXPECT_TRUE(fs::exists(foreign));
  EXPECT_EQ(store(99, kLimit).file, "");
}

TEST_F(KernelCacheTest, AWriteThatRunsOutOfRoomLeavesNothing) {
  rlimit original{};
  getrlimit(RLIMIT_FSIZE, &original);
  const rlimit tight{500, original.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const CompiledKernel kernel = store(1);
  setrlimit(RLIMIT_FSIZE, &original);
  EXPECT_EQ(kernel.file, "");
  EXPECT_EQ(kernel.code.size(), 1000U);
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

}  // namespace
}  // namespace anywarp
