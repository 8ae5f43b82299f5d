// Each rule that a card would not enforce, kept and then broken.
#include <gmock/gmock.h>

#include <fstream>
#include <numeric>

#include "gpu.h"
#include "temporary_folder.h"

namespace checks {
namespace {

using simulator::Caching;
using simulator::Mapping;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class Rules : public OnEachTarget {
 protected:
  static bool isGfx12() { return target() == "gfx1201"; }

  /// In the body, v20 is zero.
  std::string run(Assembly assembly, const Mapping& memory = {.writable = true},
                  Launch launch = {}) {
    assembly.body = "v_mov_b32 v20, 0\n" + assembly.body;
    Gpu gpu(target(), assembled(target(), assembly));
    const std::span data = gpu.allocate<uint32_t>(1024, memory);
    launch.arguments = {data.data()};
    const std::optional<Failure> failure = gpu.start(launch).get();
    words.assign(data.begin(), data.end());
    kind = failure.value_or(Failure()).kind;
    return failure.value_or(Failure()).message;
  }

  static std::string waitFor(const std::string& counter, int left) {
    const std::string count = std::to_string(left);
    if (isGfx12()) {
      return "s_wait_" + counter + "cnt " + count + "\n";
    }
    return std::string("s_waitcnt ") + (counter == "load" ? "vm" : "lgkm") + "cnt(" + count + ")\n";
  }
  static std::string barrier() {
    return isGfx12() ? "s_barrier_signal -1\ns_barrier_wait -1\n" : "s_barrier\n";
  }
  static std::string cacheBits(const char* onGfx12, const char* onGfx942, const char* onOthers) {
    if (isGfx12()) {
      return onGfx12;
    }
    return target() == "gfx942" ? onGfx942 : onOthers;
  }
  static std::string returns() { return cacheBits(" th:TH_ATOMIC_RETURN\n", " sc0\n", " glc\n"); }

  std::vector<uint32_t> words;
  Failure::Kind kind = Failure::Kind::Misuse;
};

TEST_P(Rules, AnUnknownInstructionIsNamedWithItsPlace) {
  EXPECT_THAT(run({"v_cubeid_f32 v0, v1, v2, v3"}),
              ContainsRegex("^kernel test at 0x[0-9a-f]+, workgroup .0, 0, 0., wave [01], at "
                            "entry.0x14 `v_cubeid_f32 v0, v1, v2, v3`: unknown instruction"));
  EXPECT_THAT(run({".long 0xffffffff"}), HasSubstr("unknown instruction: 0xffffffff"));
}

TEST_P(Rules, VectorLoadsEndInOrder) {
  const std::string loads =
      "global_load_dword v1, v20, s[2:3]\nglobal_load_dwordx2 v[2:3], v20, s[2:3]\n" +
      waitFor("load", 1);
  EXPECT_EQ(run({loads + "v_mov_b32 v4, v1"}), "");
  EXPECT_THAT(run({loads + "v_mov_b32 v4, v3"}), HasSubstr("v3 is used before the wait"));
  EXPECT_THAT(run({loads + "v_mov_b32 v2, 0"}), HasSubstr("v2 is used before the wait"));
  EXPECT_THAT(run({loads + "ds_read_b32 v2, v20", 32, 16}), HasSubstr("v2 is used before"));
}

TEST_P(Rules, OnlyGfx9CountsStoresWithLoads) {
  const std::string failure =
      run({"global_load_dword v1, v20, s[2:3]\n"
           "global_store_dword v20, v20, s[2:3]\n" +
           waitFor("load", 1) + "v_mov_b32 v4, v1"});
  EXPECT_EQ(failure.find("v1 is used before") != std::string::npos, isRdna()) << failure;
}

TEST_P(Rules, ScalarLoadsEndInAnyOrder) {
  const std::string loads = "s_load_dword s4, s[2:3], 0\ns_load_dword s5, s[2:3], 4\n";
  EXPECT_EQ(run({loads + waitFor("km", 0) + "s_mov_b32 s6, s4"}), "");
  EXPECT_THAT(run({loads + waitFor("km", 1) + "s_mov_b32 s6, s4"}), HasSubstr("s4 is used before"));
}

TEST_P(Rules, AScalarLoadDoesNotPushLdsAlong) {
  const std::string use = waitFor("ds", 1) + "v_mov_b32 v4, v1";
  EXPECT_EQ(run({"ds_read_b32 v1, v20\nds_write_b32 v20, v20\n" + use, 32, 16}), "");
  EXPECT_THAT(run({"ds_read_b32 v1, v20\ns_load_dword s4, s[2:3], 0\n" + use, 32, 16}),
              HasSubstr("v1 is used before the wait for its result from LDS"));
}

TEST_P(Rules, AFlatLoadOfLdsNeedsItsCounter) {
  const std::string load =
      "s_mov_b64 s[4:5], src_shared_base\nv_mov_b32 v21, s5\nflat_load_dword v1, v[20:21]\n";
  EXPECT_EQ(run({load + waitFor("ds", 0) + "v_mov_b32 v4, v1", 32, 16}), "");
  EXPECT_THAT(run({load + waitFor("load", 0) + "v_mov_b32 v4, v1", 32, 16}), HasSubstr("from LDS"));
}

TEST_P(Rules, RegistersMustBeAllocated) {
  EXPECT_EQ(run({"v_mov_b32 v23, 0"}), "");
  EXPECT_THAT(run({"v_mov_b32 v32, 0"}), HasSubstr("v32 is beyond the"));
  if (isRdna()) {
    EXPECT_THAT(run({"s_mov_b32 m0, 31\nv_movrels_b32 v0, v1"}), HasSubstr("reaches v32"));
  } else {
    EXPECT_THAT(run({"s_mov_b32 s40, 0"}), HasSubstr("s40 is beyond the 32"));
  }
  if (target() == "gfx90a" || target() == "gfx942") {
    EXPECT_THAT(run({"v_accvgpr_write_b32 a8, 0"}), HasSubstr("a8 is beyond the 8"));
  }
}

TEST_P(Rules, AccessesStayInTheirMappingAndItsRights) {
  const std::string at = "v_mov_b32 v1, 4092\n";
  EXPECT_EQ(run({at + "global_load_dword v2, v1, s[2:3]"}, {}), "");
  EXPECT_THAT(run({at + "global_load_dwordx2 v[2:3], v1, s[2:3]"}), HasSubstr("000 is not mapped"));
  EXPECT_EQ(kind, Failure::Kind::PageFault);
  EXPECT_THAT(run({at + "global_store_dword v1, v1, s[2:3]"}, {}), HasSubstr("ffc is read-only"));
  EXPECT_THAT(run({"s_load_dword s4, s[2:3], 4096"}), HasSubstr("is not mapped"));
  EXPECT_THAT(run({"s_setpc_b64 s[2:3]"}), HasSubstr("is not executable"));
}

TEST_P(Rules, NeighboursMoveTogetherButNotTheLanesBetweenThem) {
  constexpr uint32_t kActive = 0x7ffdfff3;
  const std::string others = isRdna() ? "" : "s_mov_b32 exec_hi, 0\n";
  Gpu gpu(target(),
          assembled(target(),
                    {"s_mov_b32 exec_lo, " + std::to_string(kActive) + "\n" + others +
                     "v_mul_u32_u24 v0, 12, v0\n"
                     "global_load_dwordx3 v[2:4], v0, s[2:3] offset:1\n" +
                     waitFor("load", 0) + "global_store_dwordx3 v0, v[2:4], s[2:3] offset:1003"}));
  const std::span bytes = gpu.allocate<uint8_t>(2000);
  std::iota(bytes.begin(), bytes.end(), 0);
  std::vector expected(bytes.begin(), bytes.end());
  for (unsigned i = 0; i < 12 * 32; ++i) {
    expected[1003 + i] = bytes[(kActive >> i / 12) % 2 == 1 ? 1 + i : 1003 + i];
  }
  ASSERT_EQ(gpu.run({.workgroup = {32, 1, 1}, .arguments = {bytes.data()}}), "");
  EXPECT_THAT(bytes, testing::ElementsAreArray(expected));
}

TEST_P(Rules, AccessesStayInLds) {
  const std::string lastLane = "v_lshlrev_b32 v0, 2, v0\nds_read_b32 v1, v0 offset:";
  EXPECT_EQ(run({lastLane + "0", 32, 256}), "");
  EXPECT_THAT(run({lastLane + "1", 32, 256}), HasSubstr("4 bytes at 253 are outside"));
  EXPECT_THAT(run({lastLane + "0"}), HasSubstr("outside the 0 bytes"));
  EXPECT_EQ(run({"ds_write_b32 v20, v20 offset:60", 32, 64}), "");
  EXPECT_THAT(run({"ds_write_b32 v20, v20 offset:62", 32, 64}),
              HasSubstr("4 bytes at 62 are outside the 64 bytes of LDS"));
  EXPECT_THAT(run({"ds_add_u32 v20, v20 offset:2", 32, 64}), HasSubstr("not aligned"));
}

TEST_P(Rules, AccessesStayInScratch) {
  Gpu gpu(target(), compiled(target(), "programs.hip"));
  uint32_t& depth = gpu.allocate<uint32_t>(1)[0] = 100;
  EXPECT_THAT(gpu.run({.kernel = "recurse", .arguments = {&depth}, .moreScratch = 1000}),
              HasSubstr("bytes of scratch of a work-item"));
  EXPECT_EQ(gpu.run({.kernel = "recurse", .arguments = {&depth}, .moreScratch = 10000}), "");
}

TEST_P(Rules, WhatIsFreshHoldsGarbage) {
  ASSERT_EQ(run({"v_mov_b32 v5, s20\nds_read_b32 v6, v20\n" + waitFor("ds", 0) +
                     "global_store_dwordx3 v20, v[4:6], s[2:3]",
                 32, 16}),
            "");
  EXPECT_THAT(std::span(words).first(3), testing::Each(testing::Ne(0)));
}

TEST_P(Rules, TheBusCarriesFewAtomics) {
  const Mapping pinned{.caching = Caching::Fine, .remote = true, .writable = true};
  const std::string system = cacheBits(" scope:SCOPE_SYS", " sc1", "");
  const std::string sum = target() == "gfx1030" ? "global_atomic_fmax" : "global_atomic_add_f32";
  EXPECT_EQ(run({"global_atomic_add v20, v20, s[2:3]" + system}, pinned), "");
  EXPECT_THAT(run({"global_atomic_xor v20, v20, s[2:3]" + system}, pinned), HasSubstr("the bus"));
  if (target() != "gfx906") {
    EXPECT_EQ(run({sum + " v20, v20, s[2:3]"}), "");
    EXPECT_THAT(run({sum + " v20, v20, s[2:3]" + system}, pinned), HasSubstr("the bus"));
  }
}

TEST_P(Rules, TheScalarCacheMissesStores) {
  const std::string load = "s_load_dword s4, s[2:3], 0\n" + waitFor("km", 0);
  const std::string store =
      "v_mov_b32 v1, 7\nglobal_atomic_swap v2, v20, v1, s[2:3]" + returns() + waitFor("load", 0);
  const std::string report = "v_mov_b32 v1, s4\nglobal_store_dword v20, v1, s[2:3] offset:256";
  ASSERT_EQ(run({load + store + load + report}, {.writable = true}, {.workgroup = {1, 1, 1}}), "");
  EXPECT_EQ(words[64], 0);
  ASSERT_EQ(run({load + store + "s_dcache_inv\n" + load + report}), "");
  EXPECT_EQ(words[64], 7);
}

TEST_P(Rules, ADispatchWithoutAnAcquireMayReadStaleLines) {
  Gpu gpu(target(), assembled(target(), {"v_mov_b32 v2, 0\nglobal_load_dword v1, v2, s[2:3]\n" +
                                         waitFor("load", 0) +
                                         "global_store_dword v2, v1, s[2:3] offset:256"}));
  const std::span data = gpu.allocate<uint32_t>(65);
  Launch launch{.workgroups = {100, 1, 1}, .arguments = {data.data()}};
  ASSERT_EQ(gpu.run(launch), "");
  data[0] = 7;
  launch.acquire = simulator::FenceScope::None;
  ASSERT_EQ(gpu.run(launch), "");
  EXPECT_EQ(data[64], 0);
  launch.acquire = simulator::FenceScope::System;
  ASSERT_EQ(gpu.run(launch), "");
  EXPECT_EQ(data[64], 7);
}

TEST_P(Rules, ABarrierDoesNotWaitForWavesThatHaveEnded) {
  const std::string firstWaveOnly =
      "v_readfirstlane_b32 s4, v0\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc0 done\n";
  const Launch launch{.workgroup = {256, 1, 1}};
  EXPECT_EQ(run({firstWaveOnly + barrier() + "done:"}, {}, launch), "");
  if (isGfx12()) {
    EXPECT_THAT(run({firstWaveOnly + "s_barrier_signal -1\ndone: s_barrier_wait -1"}, {}, launch),
                AllOf(HasSubstr("s_barrier_wait"), HasSubstr("deadlock")));
  }
}

TEST_P(Rules, OnlyWhatFitsIsResident) {
  // Each workgroup counts itself in, and then waits for ever.
  const auto resident = [](unsigned vectors, unsigned sharedBytes, uint32_t expected) {
    Gpu gpu(target(), assembled(target(), {"v_mov_b32 v1, 0\nv_mov_b32 v2, 1\n"
                                           "global_atomic_add v1, v2, s[2:3]\n"
                                           "spin: s_sleep 1\ns_branch spin",
                                           vectors, sharedBytes}));
    const auto& count = gpu.allocate<std::atomic<uint32_t>>(1)[0];
    auto ended = gpu.start({"test", {10000, 1, 1}, {1, 1, 1}, {&count}});
    while (count < expected) {
      ended.wait_for(std::chrono::milliseconds(1));
    }
    ended.wait_for(std::chrono::milliseconds(10));
    EXPECT_EQ(count.load(), expected);
  };
  const std::map<std::string, std::pair<uint32_t, uint32_t>> wavesPerUnit{
      {"gfx906", {40, 4}},  {"gfx90a", {32, 8}},   {"gfx942", {32, 8}},
      {"gfx1030", {32, 8}}, {"gfx1100", {32, 10}}, {"gfx1201", {32, 10}}};
  resident(24, 0, Gpu::kComputeUnits * wavesPerUnit.at(target()).first);
  resident(256, 0, Gpu::kComputeUnits * wavesPerUnit.at(target()).second);
  resident(24, 32768, Gpu::kComputeUnits * 2);
}

TEST_P(Rules, AWorkgroupMustFitAUnit) {
  const std::string failure = run({"", 256}, {}, {.workgroup = {1024, 1, 1}});
  EXPECT_THAT(failure, HasSubstr("256 VGPRs each fits no compute unit"));
}

TEST_P(Rules, ADispatchIsCounted) {
  const anywarp::TemporaryFolder folder;
  const std::string file = folder.path() + "/counts";
  Gpu gpu(target(),
          assembled(target(), {"v_mov_b32 v1, 0\nglobal_store_dword v1, v1, s[2:3]\n"
                               "ds_read_b64 v[2:3], v1",
                               32, 16}),
          1, file);
  const std::span data = gpu.allocate<uint32_t>(1, {.remote = true, .writable = true});
  ASSERT_EQ(gpu.run({"test", {3, 1, 1}, {10, 1, 1}, {data.data()}}), "");
  std::string line;
  std::getline(std::ifstream(file), line);
  EXPECT_THAT(
      line,
      AllOf(testing::StartsWith(
                R"({"kernel": "test", "grid": [30, 1, 1], "workgroup": [10, 1, 1], "waves": 3, )"
                R"("instructions": 21, "kinds": {"scalar": 3, "vector": 3, "matrix": 0, )"
                R"("scalar_memory": 3, "vector_memory": 3, "lds": 3, "branch": 3, "wait": 3}, )"
                R"("matrix_operations": 0, "float_operations": {"matrix": 0, "other": 0}, )"
                R"("bytes": {"local": {"read": 24, "written": 0}, )"
                R"("remote": {"read": 0, "written": 120}, "lds": {"read": 240, "written": 0}, )"
                R"("scratch": {"read": 0, "written": 0}}, "opcodes": {)"),
            HasSubstr(R"("v_mov_b32": 3}})")));
}

RUN_ON_EACH_TARGET(Rules);

TEST(Counts, TellFloatOperationsInMatricesFromTheOthers) {
  const anywarp::TemporaryFolder folder;
  const std::string file = folder.path() + "/counts";
  Gpu gpu("gfx90a",
          assembled("gfx90a", {"v_mfma_f32_16x16x4f32 a[0:3], v1, v1, 0\n"
                               "v_mfma_i32_16x16x16i8 a[4:7], v1, v1, 0\n"
                               "v_add_f32 v2, v1, v1\nv_pk_fma_f16 v2, v1, v1, v1\n"
                               "v_fma_f64 v[2:3], v[4:5], v[4:5], v[4:5]\n"
                               "v_add_u32 v2, v1, v1\nv_max_f32 v2, v1, v1"}),
          1, file);
  ASSERT_EQ(gpu.run({.workgroup = {10, 1, 1}}), "");
  std::string line;
  std::getline(std::ifstream(file), line);
  EXPECT_THAT(line, HasSubstr(R"("matrix_operations": 10240, )"
                              R"("float_operations": {"matrix": 2048, "other": 70})"));
}

}  // namespace
}  // namespace checks
