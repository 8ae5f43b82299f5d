#pragma once

#include "engines/kernel_runner.h"

namespace anywarp::test {

/// `body` finds the address of its thread's output word in %own.
TestKernel kernelWith(const std::string& body, Dim3 grid, Dim3 block,
                      const std::string& declarations = "");

std::vector<uint32_t> countFrom(uint32_t first, size_t count);

/// `body` has its thread's words of input in %a0 to %a7 and %b0 to %b7, and leaves its output in
/// %f0 to %f7 and %s0 to %s7, which start at zero. %rows is the warp's own 1 KiB of shared memory.
TestKernel matrixKernel(const std::string& body, uint32_t threads, bool ofHalves = true);

/// Two products with one A, which become one.
inline constexpr const char* kPairOfProducts = R"(
  mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
    {%f0, %f1, %f2, %f3}, {%a0, %a1, %a2, %a3}, {%b0, %b2}, {%f0, %f1, %f2, %f3};
  mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
    {%f4, %f5, %f6, %f7}, {%a0, %a1, %a2, %a3}, {%b1, %b3}, {%f4, %f5, %f6, %f7};)";

inline constexpr const char* kOneProduct = R"(
  mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32
    {%f0, %f1, %f2, %f3}, {%a0, %a1}, {%b0}, {%f0, %f1, %f2, %f3};)";

/// %r1 is the lane's row of a matrix of 16 by 16 halves.
inline constexpr const char* kEvenRows = R"(
  and.b32 %r1, %lane, 15; mad.lo.u32 %r1, %r1, 48, %rows; and.b32 %r2, %lane, 16;
  add.u32 %r1, %r1, %r2;)";

}  // namespace anywarp::test
