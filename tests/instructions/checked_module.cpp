#include "instructions/checked_module.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace anywarp::test {
namespace {

void assemble(const std::string& ptx, std::string_view target) {
  const char* assembler = std::getenv("PTXAS");
  if (assembler == nullptr) {
    return;
  }
  const std::string stem = formatted("{}/anywarp-{}", testing::TempDir(), getpid());
  std::vector<std::string> words = {
      assembler, "-O0", "-w", "-arch", std::string(target), "-o", stem + ".cubin", stem + ".ptx"};
  std::ofstream(stem + ".ptx") << ptx;
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, assembler, nullptr, nullptr, arguments.data(), environ) == 0) {
    waitpid(child, &status, 0);
  }
  EXPECT_EQ(status, 0) << "ptxas refuses this PTX";
  unlink((stem + ".ptx").c_str());
  unlink((stem + ".cubin").c_str());
}

std::string assembled(const std::string& declarations, std::string_view target) {
  std::string ptx =
      formatted(".version 9.0 .target {} .address_size 64\n{}\n", target, declarations);
  assemble(ptx, target);
  return ptx;
}

}  // namespace

CheckedModule::CheckedModule(const std::string& declarations, std::string_view target)
    : Module(assembled(declarations, target)) {}

std::string kernelAround(std::string_view body, unsigned wordsPerThread) {
  return formatted(R"(
    .visible .entry k(.param .u64 inParameter, .param .u64 outParameter) {{
      .reg .b32 r<32>, tid; .reg .b64 rd<16>, in, out, own;
      .reg .f32 f<16>; .reg .b16 h<8>; .reg .pred p<8>;
      ld.param.u64 in, [inParameter]; ld.param.u64 out, [outParameter];
      mov.u32 r0, %tid.z; mov.u32 r1, %ntid.y; mov.u32 r2, %tid.y; mad.lo.u32 r0, r0, r1, r2;
      mov.u32 r1, %ntid.x; mov.u32 r2, %tid.x; mad.lo.u32 tid, r0, r1, r2;
      mad.wide.u32 own, tid, {}, out;
      {}
    }})",
                   4 * wordsPerThread, body);
}

std::vector<uint32_t> runBlock(const CheckedModule& module, harness::Size block,
                               unsigned wordsPerThread, const std::vector<uint32_t>& in) {
  const Buffer<uint32_t> input(in.empty() ? std::vector<uint32_t>{0} : in);
  const Buffer<uint32_t> output(block.x * block.y * block.z * wordsPerThread);
  module.run("k", {1}, block, input, output);
  return output.read();
}

void expectFault(const std::function<void()>& run, CUresult code, std::string_view message) {
  testing::internal::CaptureStderr();
  EXPECT_THAT(run,
              testing::Throws<harness::CudaError>(testing::Field(&harness::CudaError::code, code)));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr(std::string(message)));
  harness::resetDevice();
}

}  // namespace anywarp::test
