#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>
#include <string_view>

#include "api/driver_harness.h"
#include "support/format.h"

namespace anywarp::test {

using harness::Buffer;

/// A module that NVIDIA's assembler accepts too, so that no test rests on invented syntax. That is
/// checked if the variable PTXAS names the assembler.
class CheckedModule : public harness::Module {
 public:
  explicit CheckedModule(const std::string& declarations, std::string_view target = "sm_80");
};

/// A kernel `k(in, out)` around `body`. It has the registers r0 to r31, rd0 to rd15, f0 to f15,
/// h0 to h7 and p0 to p7; `in` and `out`; `tid`, the thread's linear index in its block; and `own`,
/// the address of `wordsPerThread` words of `out`.
std::string kernelAround(std::string_view body, unsigned wordsPerThread = 1);

/// Runs one block of kernelAround(), and gives its output.
std::vector<uint32_t> runBlock(const CheckedModule& module, harness::Size block,
                               unsigned wordsPerThread = 1, const std::vector<uint32_t>& in = {});

/// Expects that `run`, which owns its modules and buffers, fails with this code and message.
void expectFault(const std::function<void()>& run, CUresult code, std::string_view message);

/// `count` values of `value(i)`.
template <typename Function>
std::vector<uint32_t> tabulate(uint32_t count, Function value) {
  std::vector<uint32_t> values(count);
  for (uint32_t i = 0; i < count; ++i) {
    values[i] = value(i);
  }
  return values;
}

}  // namespace anywarp::test
