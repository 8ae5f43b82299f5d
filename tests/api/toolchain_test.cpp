#include <nvrtc.h>

#include "api/driver_fixture.h"

namespace harness {
namespace {

using Toolchain = DriverTest;

// From nvJitLink.h. Its inline functions call names like these.
extern "C" {
int __nvJitLinkCreate_13_0(void** handle, uint32_t count, const char* const* options);
int __nvJitLinkAddData_13_0(void* handle, int type, const void* data, size_t bytes,
                            const char* name);
int __nvJitLinkComplete_13_0(void* handle);
int __nvJitLinkGetLinkedCubinSize_13_0(void* handle, size_t* bytes);
int __nvJitLinkGetLinkedCubin_13_0(void* handle, void* image);
int __nvJitLinkDestroy_13_0(void** handle);
}

constexpr const char* kCaller = R"(
  __device__ unsigned answer();
  extern "C" __global__ void ask(unsigned* word) { *word = answer(); })";
constexpr const char* kCallee = "__device__ unsigned answer() { return 42; }";

std::string compile(const std::string& source, const std::vector<const char*>& options,
                    decltype(nvrtcGetPTXSize) getSize, decltype(nvrtcGetPTX) get) {
  nvrtcProgram program = nullptr;
  EXPECT_EQ(nvrtcCreateProgram(&program, source.c_str(), "a.cu", 0, nullptr, nullptr),
            NVRTC_SUCCESS);
  EXPECT_EQ(nvrtcCompileProgram(program, options.size(), options.data()), NVRTC_SUCCESS);
  size_t bytes = 0;
  EXPECT_EQ(getSize(program, &bytes), NVRTC_SUCCESS);
  std::string output(bytes, '\0');
  EXPECT_EQ(get(program, output.data()), NVRTC_SUCCESS);
  nvrtcDestroyProgram(&program);
  return output;
}

TEST_F(Toolchain, NvrtcsCubinRuns) {
  const Module module(compile(std::string(kCaller) + kCallee, {"--gpu-architecture=sm_80"},
                              nvrtcGetCUBINSize, nvrtcGetCUBIN));
  module.run("ask", {}, {}, word);
  EXPECT_EQ(digits(), 42);
}

TEST_F(Toolchain, NvrtcReportsAnErrorInItsLog) {
  nvrtcProgram program = nullptr;
  ASSERT_EQ(nvrtcCreateProgram(&program, "oops", "a.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  EXPECT_EQ(nvrtcCompileProgram(program, 0, nullptr), NVRTC_ERROR_COMPILATION);
  size_t bytes = 0;
  nvrtcGetProgramLogSize(program, &bytes);
  std::string log(bytes, '\0');
  nvrtcGetProgramLog(program, log.data());
  EXPECT_THAT(log, testing::HasSubstr("a.cu(1)"));
  nvrtcDestroyProgram(&program);
}

TEST_F(Toolchain, NvJitLinksCubinRuns) {
  constexpr int kPtxInput = 2;
  const char* architecture = "-arch=sm_80";
  void* linker = nullptr;
  ASSERT_EQ(__nvJitLinkCreate_13_0(&linker, 1, &architecture), 0);
  for (const char* source : {kCaller, kCallee}) {
    const std::string ptx =
        compile(source, {"-arch=compute_80", "-rdc=true"}, nvrtcGetPTXSize, nvrtcGetPTX);
    EXPECT_EQ(__nvJitLinkAddData_13_0(linker, kPtxInput, ptx.data(), ptx.size(), "unit"), 0);
  }
  EXPECT_EQ(__nvJitLinkComplete_13_0(linker), 0);
  size_t bytes = 0;
  EXPECT_EQ(__nvJitLinkGetLinkedCubinSize_13_0(linker, &bytes), 0);
  std::string image(bytes, '\0');
  EXPECT_EQ(__nvJitLinkGetLinkedCubin_13_0(linker, image.data()), 0);
  EXPECT_EQ(__nvJitLinkDestroy_13_0(&linker), 0);
  Module(image).run("ask", {}, {}, word);
  EXPECT_EQ(digits(), 42);
}

}  // namespace
}  // namespace harness
