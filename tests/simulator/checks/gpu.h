// The compute units alone, with plain page tables and a loader of code objects, and no ROCr.
#pragma once

#include <gtest/gtest.h>

#include <future>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "simulator/processor.h"

namespace checks {

using simulator::Failure;

/// The targets of this run, from the comma-separated TARGETS.
std::vector<std::string> targets();

/// Builds a file of kernels/ with clang, once for each target and options.
const std::string& compiled(const std::string& target, const std::string& file,
                            const std::string& options = "");

/// A kernel called `test`. Its first argument is in s[2:3], and its workgroup's number in s10.
struct Assembly {
  std::string body;
  unsigned vectors = 32;
  unsigned sharedBytes = 0;
  std::string directives;
};
std::string assembled(const std::string& target, const Assembly& assembly);

struct Launch {
  std::string kernel = "test";
  std::array<uint32_t, 3> workgroups{1, 1, 1};
  std::array<uint32_t, 3> workgroup{64, 1, 1};
  std::vector<const void*> arguments;
  uint32_t moreScratch = 0;
  uint64_t queue = 1;
  simulator::FenceScope acquire = simulator::FenceScope::System;
};

class Gpu : simulator::PageTables {
 public:
  static constexpr uint32_t kComputeUnits = 4;

  Gpu(const std::string& target, const std::string& codeObject, uint64_t seed = 1,
      const std::string& countsFile = "");
  ~Gpu() override;

  /// Zeros, with an unmapped page after them.
  template <class T>
  std::span<T> allocate(size_t count, const simulator::Mapping& rights = {.writable = true}) {
    return {reinterpret_cast<T*>(map(count * sizeof(T), rights)), count};
  }

  std::future<std::optional<Failure>> start(const Launch& launch);
  /// The failure's message, or nothing.
  std::string run(const Launch& launch);
  simulator::Processor& processor() { return *processor_; }

 private:
  std::optional<simulator::Mapping> find(uint64_t address) const override;
  std::byte* map(size_t bytes, simulator::Mapping mapping);
  void load(const std::string& codeObject);

  mutable std::mutex mutex_;
  std::map<uint64_t, simulator::Mapping> mappings_;  // by their ends
  std::map<std::string, std::byte*> symbols_;
  std::unique_ptr<simulator::Processor> processor_;
};

/// A suite that runs on each target.
class OnEachTarget : public testing::TestWithParam<std::string> {
 protected:
  static const std::string& target() { return GetParam(); }
  static bool isRdna() { return target().starts_with("gfx1"); }
  static unsigned lanes() { return isRdna() ? 32 : 64; }
};

#define RUN_ON_EACH_TARGET(Suite)                                         \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(checks::targets()), \
                           [](const auto& each) { return each.param; })

}  // namespace checks
