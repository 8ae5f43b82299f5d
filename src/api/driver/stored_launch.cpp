// The launch calls from before CUDA 4, which set a function's shape and parameters one by one.
#include <algorithm>
#include <array>

#include "api/driver/launch.h"
#include "api/objects.h"
#include "runtime/code/module.h"

namespace anywarp {
namespace {

using namespace api;

/// The most that a kernel can take, by the programming guide.
constexpr size_t kMostStoredParameterBytes = 32764;

auto withStoredLaunch(CUfunction handle, auto visit) {
  return functionFor(handle, currentContext())->withStoredLaunch(visit);
}

}  // namespace

void driver::cuFuncSetBlockShape(CUfunction handle, int x, int y, int z) {
  const Dim3 block{static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
  expect(std::min({x, y, z}) > 0 && block.x <= kMaxBlock.x && block.y <= kMaxBlock.y &&
         block.z <= kMaxBlock.z && block.count() <= kMaxBlockThreads);
  withStoredLaunch(handle, [&](StoredLaunch& launch) { launch.block = block; });
}

void driver::cuFuncSetSharedSize(CUfunction handle, unsigned bytes) {
  expect(bytes <= maxSharedBytes(currentContext().device().capabilities()));
  withStoredLaunch(handle, [&](StoredLaunch& launch) { launch.dynamicSharedBytes = bytes; });
}

void driver::cuParamSetSize(CUfunction handle, unsigned bytes) {
  expect(bytes <= kMostStoredParameterBytes);
  withStoredLaunch(handle, [&](StoredLaunch& launch) { launch.parameterBytes = bytes; });
}

void driver::cuParamSetv(CUfunction handle, int offset, void* value, unsigned bytes) {
  const size_t end = static_cast<size_t>(offset) + bytes;
  expect(offset >= 0 && end <= kMostStoredParameterBytes);
  const std::span<std::byte> given = listOf(static_cast<std::byte*>(value), bytes);
  withStoredLaunch(handle, [&](StoredLaunch& launch) {
    launch.parameters.resize(std::max(launch.parameters.size(), end));
    std::ranges::copy(given, launch.parameters.begin() + offset);
  });
}

void driver::cuParamSeti(CUfunction handle, int offset, unsigned value) {
  driver::cuParamSetv(handle, offset, &value, sizeof value);
}

void driver::cuParamSetf(CUfunction handle, int offset, float value) {
  driver::cuParamSetv(handle, offset, &value, sizeof value);
}

void driver::cuLaunchGridAsync(CUfunction handle, int width, int height, CUstream stream) {
  expect(width > 0 && height > 0);
  StoredLaunch stored = withStoredLaunch(handle, [](const StoredLaunch& launch) { return launch; });
  stored.parameters.resize(stored.parameterBytes);
  std::array<void*, 5> packed{CU_LAUNCH_PARAM_BUFFER_POINTER, stored.parameters.data(),
                              CU_LAUNCH_PARAM_BUFFER_SIZE, &stored.parameterBytes,
                              CU_LAUNCH_PARAM_END};
  const Dim3 grid{static_cast<uint32_t>(width), static_cast<uint32_t>(height)};
  launchKernel({.function = handle,
                .shape = {grid, stored.block, stored.dynamicSharedBytes},
                .extra = packed.data()},
               stream);
}

void driver::cuLaunchGrid(CUfunction handle, int width, int height) {
  driver::cuLaunchGridAsync(handle, width, height, nullptr);
}

void driver::cuLaunch(CUfunction handle) { driver::cuLaunchGrid(handle, 1, 1); }

}  // namespace anywarp
