#include "temporary_folder.h"

#include "api/driver_fixture.h"

namespace harness {
namespace {

using Modules = DriverTest;
using testing::HasSubstr;

template <typename T = unsigned>
T valueAt(CUdeviceptr address) {
  T value{};
  check(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

CUresult launchOnce(CUfunction function, void** arguments = nullptr) {
  return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
}

TEST_F(Modules, VariablesStartAtTheirInitializersOrAtZero) {
  EXPECT_EQ(valueAt(kernels.variable("counter")), 7);
  EXPECT_EQ(valueAt(kernels.variable("zeros") + 12), 0);
  EXPECT_EQ(valueAt<CUdeviceptr>(kernels.variable("pointer")), kernels.variable("counter"));
  CUdeviceptr address = 0;
  EXPECT_EQ(cuModuleGetGlobal(&address, nullptr, kernels.handle(), "none"), CUDA_ERROR_NOT_FOUND);
}

TEST_F(Modules, EachLoadHasVariablesOfItsOwn) {
  {
    const Module dirty(kKernels);
    check(cuMemsetD32(dirty.variable("zeros"), 9, 4));
    dirty.run("count", {}, {3});
    EXPECT_EQ(valueAt(dirty.variable("counter")), 10);
  }
  const Module fresh(kKernels);
  EXPECT_EQ(valueAt(fresh.variable("zeros")), 0);
  EXPECT_EQ(valueAt(kernels.variable("counter")), 7);
}

TEST_F(Modules, ALibraryHasVariablesInEachContextButManagedOnesOnce) {
  CUlibrary library = nullptr;
  check(cuLibraryLoadData(&library, kKernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
  CUkernel kernel = nullptr;
  check(cuLibraryGetKernel(&kernel, library, "count"));
  const auto counterAfterLaunch = [&] {
    check(launchOnce(reinterpret_cast<CUfunction>(kernel)));
    CUdeviceptr address = 0;
    check(cuLibraryGetGlobal(&address, nullptr, library, "counter"));
    return valueAt(address);
  };
  EXPECT_EQ(counterAfterLaunch(), 8);
  {
    const OwnContext other;
    EXPECT_EQ(counterAfterLaunch(), 8);
  }
  EXPECT_EQ(counterAfterLaunch(), 9);
  CUdeviceptr managed = 0;
  check(cuLibraryGetManaged(&managed, nullptr, library, "managed"));
  EXPECT_EQ(*reinterpret_cast<unsigned*>(managed), 8);
  check(cuLibraryUnload(library));
  EXPECT_EQ(launchOnce(reinterpret_cast<CUfunction>(kernel)), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(Modules, LoadsAFileAsWindowsSavesIt) {
  std::string text = "\xEF\xBB\xBF";
  for (const char letter : std::string(kKernels)) {
    text += letter == '\n' ? "\r\n" : std::string(1, letter);
  }
  const anywarp::TemporaryFolder folder;
  CUmodule module = nullptr;
  check(cuModuleLoad(&module, folder.write("noyau é.ptx", text).c_str()));
  unsigned count = 0;
  check(cuModuleGetFunctionCount(&count, module));
  EXPECT_EQ(count, 5);
  CUfunction function = nullptr;
  EXPECT_EQ(cuModuleGetFunction(&function, module, "none"), CUDA_ERROR_NOT_FOUND);
  check(cuModuleGetFunction(&function, module, "count"));
  check(launchOnce(function));
  EXPECT_EQ(cuModuleLoad(&module, (folder.path() + "/none").c_str()), CUDA_ERROR_FILE_NOT_FOUND);
}

TEST_F(Modules, BadPtxIsAnErrorAndNeverAnEmptyModule) {
  std::array<char, 200> log{};
  std::array options{CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  std::array<void*, 2> values{log.data(), reinterpret_cast<void*>(log.size())};
  CUmodule module = nullptr;
  EXPECT_EQ(cuModuleLoadDataEx(&module, completePtx(".entry k() {").c_str(), 2, options.data(),
                               values.data()),
            CUDA_ERROR_INVALID_PTX);
  EXPECT_EQ(module, nullptr);
  EXPECT_THAT(log.data(), HasSubstr("line"));
  EXPECT_EQ(cuModuleLoadData(&module, "nonsense"), CUDA_ERROR_INVALID_IMAGE);
}

// NVIDIA's driver refuses the whole module.
TEST_F(Modules, ABadInstructionFailsOnlyItsKernel) {
  const Module module(".entry good() { ret; }\n.entry broken() { frobnicate.b32; ret; }");
  const std::string messages =
      messagesOf([&] { EXPECT_NE(module.launch("broken", {}), CUDA_SUCCESS); });
  EXPECT_THAT(messages,
              testing::AllOf(HasSubstr("broken"), HasSubstr("line 5"), HasSubstr("frobnicate")));
  EXPECT_NE(module.launch("broken", {}), CUDA_SUCCESS);
  module.run("good", {}, {});
}

TEST_F(Modules, TheLinkerJoinsUnits) {
  std::string caller = completePtx(R"(
    .extern .func (.param .b32 result) answer();
    .visible .entry ask(.param .u64 word) {
      .reg .u64 %a;
      .reg .u32 %x;
      .param .b32 result;
      call (result), answer, ();
      ld.param.b32 %x, [result];
      ld.param.u64 %a, [word];
      st.u32 [%a], %x;
      ret;
    })");
  std::string callee = completePtx(
      ".visible .func (.param .b32 result) answer() { st.param.b32 [result], 42; ret; }");
  CUlinkState link = nullptr;
  check(cuLinkCreate(0, nullptr, nullptr, &link));
  for (std::string* unit : {&caller, &callee}) {
    check(cuLinkAddData(link, CU_JIT_INPUT_PTX, unit->data(), unit->size() + 1, nullptr, 0, nullptr,
                        nullptr));
  }
  void* image = nullptr;
  size_t bytes = 0;
  check(cuLinkComplete(link, &image, &bytes));
  const std::string linked(static_cast<char*>(image), bytes);
  check(cuLinkDestroy(link));
  CUmodule module = nullptr;
  check(cuModuleLoadData(&module, linked.data()));
  CUfunction function = nullptr;
  check(cuModuleGetFunction(&function, module, "ask"));
  void* argument = argumentPointer(word);
  check(launchOnce(function, &argument));
  EXPECT_EQ(digits(), 42);
}

}  // namespace
}  // namespace harness
