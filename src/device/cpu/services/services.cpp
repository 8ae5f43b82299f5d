#include "device/cpu/services/services.h"

#include <algorithm>
#include <bit>
#include <cstdio>

#include "device/cpu/launch/running_block.h"
#include "device/cpu/services/bulk_memory.h"
#include "device/cpu/services/tensor_copy.h"
#include "device/cpu/services/texture.h"
#include "device/host/kernel_printf.h"
#include "device/host/resources.h"
#include "support/error.h"

namespace anywarp::cpu {
namespace {

const char* textAt(uint64_t address) {
  return address != 0 ? reinterpret_cast<const char*>(address) : "";
}

const TextureDescriptor& textureAt(uint64_t handle) {
  if (handle == 0) {
    fail(Status::IllegalAddress, "it uses a texture or surface object that was never created");
  }
  return *reinterpret_cast<const TextureDescriptor*>(handle);
}

void reportAssertion(const RunningBlock& block, uint32_t thread, const uint64_t* arguments) {
  const auto [x, y, z] = coordinatesOf(thread, block.size);
  const std::string line =
      formatted("{}:{}: {}: block: [{},{},{}], thread: [{},{},{}] Assertion `{}` failed.\n",
                textAt(arguments[1]), static_cast<uint32_t>(arguments[2]), textAt(arguments[3]),
                block.index[0], block.index[1], block.index[2], x, y, z, textAt(arguments[0]));
  std::fputs(line.c_str(), stderr);
}

uint64_t environmentRegister(GridState& grid, uint64_t number) {
  const auto workspace = grid.cooperative ? reinterpret_cast<uint64_t>(&grid.workspace) : 0;
  if (number == 1) {
    return workspace >> 32;
  }
  return number == 2 ? static_cast<uint32_t>(workspace) : 0;
}

uint64_t idOf(GridState& grid) {
  static std::atomic<uint64_t> last;
  if (uint64_t unset = 0; grid.id == unset) {
    grid.id.compare_exchange_strong(unset, ++last);
  }
  return grid.id;
}

uint64_t numberInGrid(const Block& block, uint32_t thread) {
  const auto [x, y, z] = block.index;
  return ((uint64_t{z} * block.gridSize[1] + y) * block.gridSize[0] + x) * block.threadCount +
         thread;
}

uint64_t serve(RunningBlock& block, uint32_t thread, Service service, const uint64_t* arguments) {
  switch (service) {
    case Service::Check:
      return block.checker->check(block.checkedThread(thread), arguments);
    case Service::Print:
      if (block.checker != nullptr) {
        block.checker->checkPrint(block.checkedThread(thread), textAt(arguments[0]), arguments[1]);
      }
      return host::printFromKernel(reinterpret_cast<const char*>(arguments[0]),
                                   reinterpret_cast<const std::byte*>(arguments[1]));
    case Service::AssertFail:
      reportAssertion(block, thread, arguments);
      return 0;
    case Service::Malloc:
      return block.grid->runtime.heap().allocate(arguments[0], arguments[1]);
    case Service::Free:
      block.grid->runtime.heap().free(arguments[0]);
      return 0;
    case Service::CallRuntime:
      return block.grid->runtime.call(static_cast<RuntimeCall>(arguments[0]),
                                      reinterpret_cast<const uint64_t*>(arguments[1]),
                                      numberInGrid(block, thread));
    case Service::GridId:
      return idOf(*block.grid);
    case Service::Nanoseconds:
      return host::monotonicNanoseconds();
    case Service::EnvironmentRegister:
      return environmentRegister(*block.grid, arguments[0]);
    case Service::FetchTexture:
      fetchTexture(textureAt(arguments[0]), std::bit_cast<TextureAccess>(arguments[1]),
                   *reinterpret_cast<TextureFetch*>(arguments[2]));
      return 0;
    case Service::QueryTexture:
      return queryTexture(textureAt(arguments[0]), static_cast<TextureProperty>(arguments[1]),
                          arguments[2]);
    case Service::LocateSurface:
      return locateInSurface(
          textureAt(arguments[0]),
          {static_cast<int32_t>(arguments[1]), static_cast<int32_t>(arguments[2]),
           static_cast<int32_t>(arguments[3])},
          arguments[4], static_cast<SurfaceBounds>(arguments[5]));
    case Service::CopyBulk:
      BulkMemory(block, thread, kBulkAlignment)
          .copy(arguments[0], arguments[1], arguments[2], arguments[3]);
      return 0;
    case Service::ClearBulk:
      BulkMemory(block, thread, sizeof(uint64_t)).fill(arguments[0], arguments[1], 0);
      return 0;
    case Service::ReduceBulk:
      BulkMemory(block, thread, kBulkAlignment)
          .reduce(arguments[0], arguments[1], arguments[2],
                  static_cast<BulkReduction>(arguments[3]), static_cast<BulkElement>(arguments[4]));
      return 0;
    case Service::CopyTensor:
      return copyTensor(block, thread, arguments[0], arguments[1],
                        std::bit_cast<TensorAccess>(
                            std::array{arguments[2], arguments[3], arguments[4], arguments[5]}));
  }
  throw InternalError("a kernel calls an unknown service");
}

Error errorFor(const RunningBlock& block, Trap trap) {
  const auto in = [&](Status status, std::string_view what) {
    return Error(status, formatted("{} in block ({}, {}, {}).", what, block.index[0],
                                   block.index[1], block.index[2]));
  };
  switch (trap) {
    case Trap::Instruction:
      return in(Status::LaunchFailed, "a thread executed a trap");
    case Trap::Assertion:
      return in(Status::AssertionFailed, "an assertion failed");
    case Trap::BadFunctionPointer:
      return in(Status::IllegalAddress, "a thread called a pointer to no function of that type");
    case Trap::StackOverflow:
      return in(Status::LaunchFailed, "a thread took more stack with alloca than there is");
    default:
      return in(Status::LaunchFailed, "a thread stopped the kernel");
  }
}

/// Exceptions cannot pass through kernel code, so a failure is left with the worker.
[[gnu::noinline]] bool tryToServe(RunningBlock& block, uint32_t thread, Service service,
                                  const uint64_t* arguments, uint64_t& result) {
  try {
    result = serve(block, thread, service, arguments);
    return true;
  } catch (...) {
    block.runner->setFailure(std::current_exception());
    return false;
  }
}

[[gnu::noinline]] void recordTrap(RunningBlock& block, Trap trap) {
  block.runner->setFailure(std::make_exception_ptr(errorFor(block, trap)));
}

/// Overflows the stack now if it is nearly full, and not later while the C library holds a lock.
ANYWARP_KERNEL_FRAME void probeStack() {
  constexpr size_t kServiceStackBytes = 128 << 10;
  [[maybe_unused]] const char probe =
      *(static_cast<volatile char*>(__builtin_frame_address(0)) - kServiceStackBytes);
}

ANYWARP_KERNEL_FRAME void leaveKernel(const RunningBlock& block) {
  host::Context dropped = nullptr;
  block.runner->suspend(&dropped);
}

}  // namespace

ANYWARP_KERNEL_FRAME uint64_t serveKernel(Block* block, uint32_t thread, Service service,
                                          const uint64_t* arguments) {
  probeStack();
  uint64_t result = 0;
  if (!tryToServe(RunningBlock::of(block), thread, service, arguments, result)) {
    leaveKernel(RunningBlock::of(block));
  }
  return result;
}

ANYWARP_KERNEL_FRAME void trapKernel(Block* block, Trap trap) {
  probeStack();
  recordTrap(RunningBlock::of(block), trap);
  leaveKernel(RunningBlock::of(block));
}

}  // namespace anywarp::cpu
