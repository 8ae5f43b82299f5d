// The layer reads its variables once, so each case runs in a process of its own.
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <fstream>
#include <span>

#include "vulkan/layer/test_gpu.h"

namespace pretend::test {
namespace {

using testing::Contains;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::Not;
using Variables = std::map<std::string, std::string>;
using Case = std::function<void(const Gpu&)>;

constexpr uint64_t kBlock = 64 << 10;
constexpr uint64_t kGibibyte = uint64_t{1} << 30;
constexpr VkMemoryPropertyFlags kLocal = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT;
constexpr VkMemoryPropertyFlags kCached = VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
constexpr VkResult kRefused = VK_ERROR_VALIDATION_FAILED_EXT;

const std::string kCopy = "%word = OpLoad %u32 %first Aligned 4 OpStore %second %word Aligned 4";

/// Waits until the first word is 0, and then clears the second.
const std::string kSpin = R"(
  OpBranch %head %head = OpLabel OpLoopMerge %end %again None OpBranch %again
  %again = OpLabel %word = OpAtomicOr %u32 %first %one %zero %zero
  %done = OpIEqual %bool %word %zero OpBranchConditional %done %end %head
  %end = OpLabel OpStore %second %zero Aligned 4)";

[[noreturn]] void runCase(const std::string& profile, Variables variables, const Case& body) {
  variables["PROFILE"] = profile;
  for (const auto& [name, value] : variables) {
    setenv(("VK_PRETEND_" + name).c_str(), value.c_str(), 1);
  }
  const testing::TestResult& result =
      *testing::UnitTest::GetInstance()->current_test_info()->result();
  const int earlier = result.total_part_count();
  const Gpu gpu;
  body(gpu);
  vkDestroyDevice(gpu.device, nullptr);
  for (int index = earlier; index < result.total_part_count(); ++index) {
    std::cerr << result.GetTestPartResult(index);
  }
  _exit(result.total_part_count() - earlier);
}

void under(const std::string& profile, const Variables& variables, const Case& body) {
  EXPECT_EXIT(runCase(profile, variables, body), testing::ExitedWithCode(0), "") << profile;
}

void faultsUnder(const std::string& profile, const Case& body) {
  const auto crashes = [](int status) { return !testing::ExitedWithCode(0)(status); };
  EXPECT_EXIT(runCase(profile, {}, body), crashes, "about to fault") << profile;
}

TEST(Addresses, AreTheDriversKindAndReachTheirMemory) {
  const std::map<std::string, uint64_t> upperHalves{{"radv-gcn", 1},      {"radv-rdna", 0xFFFF8001},
                                                    {"anv", 0xFFFFEFFE},  {"nvk", 0x3F},
                                                    {"honeykrisp", 0x2F}, {"nvidia", 0}};
  for (const auto& [profile, upperHalf] : upperHalves) {
    under(profile, {}, [&](const Gpu& gpu) {
      const Buffer buffer = gpu.mappedBuffer(16);
      EXPECT_EQ(buffer.address >> 32, upperHalf);
      EXPECT_NE(buffer.words[1], 0U) << "fresh memory holds garbage";
      buffer.words[0] = 7;
      gpu.run(gpu.compile(kCopy), buffer.address, buffer.address + 4);
      EXPECT_EQ(buffer.words[1], 7U);
    });
  }
}

TEST(Addresses, TheHostsFault) {
  faultsUnder("nvk", [](const Gpu& gpu) {
    const Buffer buffer = gpu.mappedBuffer(16);
    VkPipeline copy = gpu.compile(kCopy);
    std::cerr << "about to fault\n";
    gpu.run(copy, buffer.address, reinterpret_cast<uint64_t>(buffer.words));
  });
}

TEST(Sparse, BuffersAreAdjacentAsTheDriverHasThem) {
  const std::map<std::string, uint64_t> steps{{"radv-rdna", 2 * kGibibyte},
                                              {"anv", -2 * kGibibyte},
                                              {"honeykrisp", -2 * kGibibyte - kBlock}};
  for (const auto& [profile, step] : steps) {
    under(profile, {}, [&](const Gpu& gpu) {
      const Buffer first = gpu.sparseBuffer(2 * kGibibyte);
      EXPECT_EQ(gpu.sparseBuffer(2 * kGibibyte).address - first.address, step);
    });
  }
}

TEST(Sparse, OneMemoryCanLieInTwoPlacesUntilItIsUnbound) {
  faultsUnder("radv-rdna", [](const Gpu& gpu) {
    const Buffer host = gpu.mappedBuffer(16);
    const Buffer first = gpu.sparseBuffer(2 * kGibibyte);
    const Buffer second = gpu.sparseBuffer(2 * kGibibyte);
    VkDeviceMemory memory = gpu.allocate(kBlock, gpu.typeWith(kLocal));
    gpu.bind(first, 0, kBlock, memory);
    gpu.bind(second, kBlock, kBlock, memory);
    VkPipeline copy = gpu.compile(kCopy);
    host.words[0] = 7;
    gpu.run(copy, host.address, first.address + 2 * kGibibyte + kBlock);
    gpu.run(copy, first.address, host.address + 4);
    gpu.bind(first, 0, kBlock, nullptr);
    if (host.words[1] == 7) {
      std::cerr << "about to fault\n";
    }
    gpu.run(copy, first.address, host.address);
  });
}

TEST(Memory, EndsAtTheBudget) {
  under("nvk", {}, [](const Gpu& gpu) {
    EXPECT_EQ(gpu.tryAllocate(2 * kGibibyte + 1, 0), kRefused);
    for (int piece = 0; piece < 7; ++piece) {
      EXPECT_EQ(gpu.tryAllocate(kGibibyte, 0), VK_SUCCESS);
    }
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 memory{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2,
                                             &budget};
    vkGetPhysicalDeviceMemoryProperties2(gpu.physical, &memory);
    EXPECT_EQ(budget.heapBudget[0] - budget.heapUsage[0], kGibibyte / 2);
    EXPECT_EQ(gpu.tryAllocate(kGibibyte / 2 + 1, 0), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_THROW(gpu.sparseBuffer(4 * kGibibyte + kBlock), std::runtime_error);
  });
}

TEST(Memory, EndsAtTheCountOfAllocations) {
  under("nvk", {}, [](const Gpu& gpu) {
    int count = 0;
    while (gpu.tryAllocate(16, 0) == VK_SUCCESS && count < 5000) {
      ++count;
    }
    EXPECT_EQ(count, 4096);
  });
}

TEST(Memory, FailsOrShrinksOnRequest) {
  under("anv", {{"FAIL_ALLOCATION", "2"}, {"HEAP_MIB", "16"}}, [](const Gpu& gpu) {
    EXPECT_EQ(gpu.tryAllocate(16, 0), VK_SUCCESS);
    EXPECT_EQ(gpu.tryAllocate(16, 0), VK_ERROR_OUT_OF_DEVICE_MEMORY);
    EXPECT_EQ(gpu.tryAllocate(14 << 20, 0), VK_SUCCESS);
    EXPECT_EQ(gpu.tryAllocate(1 << 20, 0), VK_ERROR_OUT_OF_DEVICE_MEMORY);
  });
}

TEST(Memory, IsMappedOnlyIfVisibleAndWhereItIsPlaced) {
  under("nvk", {}, [](const Gpu& gpu) {
    void* mapped = nullptr;
    EXPECT_EQ(vkMapMemory(gpu.device, gpu.allocate(16, 0), 0, 16, 0, &mapped), kRefused);
    void* place = mmap(nullptr, kBlock, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const VkMemoryMapPlacedInfoEXT placed{VK_STRUCTURE_TYPE_MEMORY_MAP_PLACED_INFO_EXT, nullptr,
                                          place};
    const VkMemoryMapInfo info{
        VK_STRUCTURE_TYPE_MEMORY_MAP_INFO,           &placed, VK_MEMORY_MAP_PLACED_BIT_EXT,
        gpu.allocate(kBlock, gpu.typeWith(kCached)), 0,       VK_WHOLE_SIZE};
    ASSERT_EQ(gpu.find<PFN_vkMapMemory2KHR>("vkMapMemory2KHR")(gpu.device, &info, &mapped),
              VK_SUCCESS);
    auto* words = static_cast<uint32_t*>(place);
    words[0] = 7;
    const uint64_t address = gpu.bufferOver(info.memory, kBlock).address;
    gpu.run(gpu.compile(kCopy), address, address + 4);
    EXPECT_EQ(words[1], 7U);
  });
}

TEST(Memory, AmdgpuImportsOnlyPrivateAnonymousPages) {
  under("radv-gcn", {}, [](const Gpu& gpu) {
    const auto import = [](int kind) {
      return VkImportMemoryHostPointerInfoEXT{
          VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr,
          VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT,
          mmap(nullptr, kBlock, PROT_READ | PROT_WRITE, kind | MAP_ANONYMOUS, -1, 0)};
    };
    const auto shared = import(MAP_SHARED);
    EXPECT_EQ(gpu.tryAllocate(kBlock, gpu.typeWith(kCached), &shared),
              VK_ERROR_INVALID_EXTERNAL_HANDLE);
    const auto own = import(MAP_PRIVATE);
    const std::span words(static_cast<uint32_t*>(own.pHostPointer), 3);
    words[0] = 7;
    for (const uint64_t offset : {4, 8}) {
      VkDeviceMemory memory = gpu.allocate(kBlock, gpu.typeWith(kCached), &own);
      const uint64_t address = gpu.bufferOver(memory, kBlock).address;
      gpu.run(gpu.compile(kCopy), address, address + offset);
      vkFreeMemory(gpu.device, memory, nullptr);
    }
    EXPECT_THAT(words, ElementsAre(7, 7, 7));
  });
}

TEST(Features, CanBeHidden) {
  under("anv", {{"HIDE", "sparseBinding,VK_EXT_map_memory_placed"}}, [](const Gpu& gpu) {
    EXPECT_THAT(gpu.extensions, Contains("VK_EXT_external_memory_host"));
    EXPECT_THAT(gpu.extensions, Not(Contains("VK_EXT_map_memory_placed")));
    EXPECT_FALSE(gpu.features.features.sparseBinding);
    EXPECT_THROW(gpu.sparseBuffer(kBlock), std::runtime_error);
  });
}

TEST(Shaders, AreRefusedWhatTheProfileLacks) {
  for (const std::string profile : {"honeykrisp", "nvk"}) {
    under(profile, {}, [&](const Gpu& gpu) {
      const bool lacks = profile == "honeykrisp";
      EXPECT_EQ(gpu.compile("", "OpCapability Float64") == nullptr, lacks);
      EXPECT_EQ(gpu.compile(R"(%long = OpConvertUToPtr %wide %firstAddress
                               %old = OpAtomicIAdd %u64 %long %one %zero %firstAddress)",
                            "OpCapability Int64Atomics",
                            "%wide = OpTypePointer PhysicalStorageBuffer %u64") == nullptr,
                lacks);
      EXPECT_EQ(gpu.compile("", "", R"(
        %length = OpConstant %u32 8193 %array = OpTypeArray %u32 %length
        %shared = OpTypePointer Workgroup %array %tile = OpVariable %shared Workgroup)"),
                nullptr);
    });
  }
}

TEST(Shaders, FmaIsSplitOnGcnAndTheExtensionsIsFused) {
  const auto squareLessOne = [](const Gpu& gpu, const std::string& fma, const std::string& needs) {
    const Buffer buffer = gpu.mappedBuffer(16);
    buffer.words[0] = std::bit_cast<uint32_t>(1 + 0x1p-13F);
    VkPipeline pipeline =
        gpu.compile("%word = OpLoad %u32 %first Aligned 4 %x = OpBitcast %f32 %word %y = " + fma +
                        " %x %x %less %bits = OpBitcast %u32 %y OpStore %first %bits Aligned 4",
                    needs, "%less = OpConstant %f32 -1");
    gpu.run(pipeline, buffer.address);
    return std::bit_cast<float>(buffer.words[0]);
  };
  under("radv-gcn", {}, [&](const Gpu& gpu) {
    EXPECT_EQ(squareLessOne(gpu, "OpExtInst %f32 %glsl Fma", ""), 0x1p-12F);
  });
  under("radv-rdna", {}, [&](const Gpu& gpu) {
    EXPECT_EQ(
        squareLessOne(gpu, "OpFmaKHR %f32", R"(OpCapability FMAKHR OpExtension "SPV_KHR_fma")"),
        0x1p-12F + 0x1p-26F);
  });
}

TEST(Queues, RefuseWhatTheyCannotTake) {
  under("nvk", {}, [](const Gpu& gpu) {
    VkCommandBuffer transfer = gpu.record(1);
    gpu.dispatch(transfer, gpu.compile(""), 0);
    EXPECT_EQ(vkEndCommandBuffer(transfer), kRefused);
    EXPECT_EQ(gpu.submit(gpu.record(1), 0, 1, 0), kRefused);
    VkCommandBuffer tall = gpu.record();
    gpu.dispatch(tall, gpu.compile(""), 0);
    vkCmdDispatch(tall, 1, 65536, 1);
    EXPECT_EQ(vkEndCommandBuffer(tall), kRefused);
  });
}

TEST(Queues, OneMayWaitForWhatAnotherIsGivenLaterAndTheTraceSaysSo) {
  const std::string path = testing::TempDir() + "pretend-trace-" + std::to_string(getpid());
  under("nvk", {{"TRACE", path}}, [](const Gpu& gpu) {
    const Buffer buffer = gpu.mappedBuffer(16);
    VkCommandBuffer kernel = gpu.record();
    gpu.dispatch(kernel, gpu.compile(kCopy), buffer.address, buffer.address + 4);
    VkCommandBuffer fill = gpu.record(1);
    vkCmdFillBuffer(fill, buffer.handle, 0, 4, 7);
    EXPECT_EQ(gpu.submit(kernel, 1, 2), VK_SUCCESS);
    EXPECT_EQ(gpu.submit(fill, 0, 1, 1), VK_SUCCESS);
    EXPECT_EQ(gpu.waitFor(2), VK_SUCCESS);
    EXPECT_EQ(buffer.words[1], 7U);
  });
  std::string trace;
  std::getline(std::ifstream(path), trace, '\0');
  std::filesystem::remove(path);
  EXPECT_THAT(trace, ContainsRegex("allocate heap=2 type=2 bytes=16 .*"
                                   "submit number=2 family=1 .* fills=1 .* earlier=1 .*"
                                   "submit number=1 family=0 queue=0 dispatches=1 .*outcome=done"));
}

TEST(Watchdog, KillsInSilenceUntilTheNextSubmission) {
  for (const std::string way : {"submission", "waves"}) {
    under("radv-gcn", {{"WATCHDOG_MS", "50"}, {"WATCHDOG_KILLS", way}}, [&](const Gpu& gpu) {
      const Buffer buffer = gpu.mappedBuffer(16);
      std::fill_n(buffer.words, 3, 1);
      VkCommandBuffer commands = gpu.record();
      gpu.dispatch(commands, gpu.compile(kSpin), buffer.address, buffer.address + 4);
      vkCmdFillBuffer(commands, buffer.handle, 8, 4, 7);
      EXPECT_EQ(gpu.submit(commands, 0, 1), VK_SUCCESS);
      EXPECT_EQ(gpu.waitFor(1), VK_SUCCESS);
      EXPECT_THAT(std::span(buffer.words, 3), ElementsAre(1, 1, way == "waves" ? 7 : 1));
      EXPECT_EQ(gpu.submit(gpu.record(), 1, 2), VK_ERROR_DEVICE_LOST);
      EXPECT_EQ(gpu.waitFor(2), VK_ERROR_DEVICE_LOST);
    });
  }
}

TEST(Loss, ComesOnRequestButNotToASparedProgram) {
  const auto outcomes = [](const std::vector<VkResult>& expected) {
    return [=](const Gpu& gpu) {
      EXPECT_THAT((std::vector{gpu.submit(gpu.record(), 0, 1), gpu.waitFor(1),
                               gpu.submit(gpu.record(), 1, 2), gpu.waitFor(2)}),
                  testing::ElementsAreArray(expected));
    };
  };
  constexpr VkResult kLost = VK_ERROR_DEVICE_LOST;
  under("anv", {{"LOSE_AT_SUBMIT", "2"}}, outcomes({VK_SUCCESS, VK_SUCCESS, kLost, kLost}));
  under("anv", {{"LOSE_AT_WAIT", "1"}}, outcomes({VK_SUCCESS, kLost, kLost, kLost}));
  under("anv", {{"LOSE_AT_WAIT", "1"}, {"SPARE", program_invocation_short_name}},
        outcomes(std::vector(4, VK_SUCCESS)));
}

}  // namespace
}  // namespace pretend::test
