#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "engines/kernel_runner.h"

namespace anywarp::test {

/// A kernel that is made to break what some optimizations assume. It runs in two blocks, and each
/// thread leaves its answer in %r0.
struct AssumptionCase {
  std::string name;
  std::vector<std::string> optimizations;
  std::string body;
  std::function<uint32_t(uint32_t thread, uint32_t global)> expected;
  Dim3 block{256};

  TestKernel kernel() const;
  std::vector<uint32_t> results() const;
};

/// The kernel's parameter of that name.
inline constexpr uint32_t kCaseNumber = 20;

/// A word of the kernel's input. Each thread starts with its own in %word.
constexpr uint32_t inputWord(uint32_t index) { return (index + 1) * 0x9e3779b1; }
inline constexpr uint32_t kInputWords = 4096;

std::vector<AssumptionCase> arithmeticCases();
std::vector<AssumptionCase> atomicCases();
std::vector<AssumptionCase> matrixCases();
std::vector<AssumptionCase> memoryCases();
std::vector<AssumptionCase> scheduleCases();
std::vector<AssumptionCase> waveCases();

/// As ANYWARP_DISABLE takes them.
std::string listOf(const std::set<std::string>& names);

}  // namespace anywarp::test
