// Compiles and runs kernels below the runtime, so that one test can compare engines.
#pragma once

#include <string>
#include <vector>

#include "device/device.h"
#include "support/settings.h"

namespace anywarp::test {

/// The kernel is `k(.u64 out, .u64 in, .u32 number)`. Both pointers are to 32-bit words.
struct TestKernel {
  std::string ptx;
  Dim3 grid;
  Dim3 block;
  size_t outputWords = 0;  // they start at zero
  std::vector<uint32_t> input;
  uint32_t number = 0;
  uint32_t dynamicSharedBytes = 0;
};

struct Build {
  EngineChoice engine = EngineChoice::Auto;
  std::string processor = "native";
  std::string disabled;
  std::string dump;
  Drafting drafting = Drafting::Never;
  bool specializes = false;  // for the kernel's block and its number
};

/// The start of a module that holds only `k`: the header, `declarations`, and the kernel's opening,
/// which loads %out, %in and %number, and computes %thread in the block and %global in the grid.
std::string kernelOpening(const std::string& declarations = "");

// These throw Error.
CompiledKernel compileFor(const CompileTarget& target, const TestKernel& kernel,
                          const Build& build);
std::vector<uint32_t> runOn(Device& device, const TestKernel& kernel,
                            const CompiledKernel& compiled, MemoryKind kind = MemoryKind::Device);

// The same for the CPU.
CompiledKernel compileKernel(const TestKernel& kernel, const Build& build);
std::vector<uint32_t> runKernel(const TestKernel& kernel, const Build& build);

/// The first wrong word, or nothing.
std::string differenceOf(const std::vector<uint32_t>& expected,
                         const std::vector<uint32_t>& actual);

/// Whether a shell command succeeds on this standard input.
bool accepts(const std::string& command, std::string_view input);

}  // namespace anywarp::test
