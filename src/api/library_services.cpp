#include "api/library_services.h"

#include "api/call.h"
#include "api/objects.h"
#include "runtime/code/launch.h"
#include "runtime/code/module.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/plan.h"
#include "runtime/held_calls.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/pool.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

LibraryServices::Failure serveLibrary(void* stream, const auto& action) noexcept {
  try {
    // Held calls are released in the middle of another call, which must go on as it was.
    if (Stream* const holder = streamOfHeldCalls()) {
      action(*holder);
    } else {
      api::enter(api::Api::Runtime, api::DefaultStream::Legacy);
      action(*api::streamFor(static_cast<CUstream>(stream)));
    }
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return Error(Status::OutOfMemory, "");
  } catch (const std::exception& error) {
    return Error(Status::LaunchFailed, error.what());
  }
}

void enqueueHostWork(Stream& stream, HostWork work, Blocking blocking) {
  if (blocking == Blocking::Synchronous) {
    forbidDuringCapture(stream);
  }
  enqueue(stream, std::move(work));
  if (blocking == Blocking::Synchronous) {
    stream.synchronize();
  }
}

std::shared_ptr<Library> libraryOf(const char* ptx) {
  struct Loaded {
    std::mutex mutex;
    std::map<const char*, std::shared_ptr<Library>> libraries;
  };
  auto& loaded = processWide<Loaded>();
  const std::scoped_lock lock(loaded.mutex);
  std::shared_ptr<Library>& library = loaded.libraries[ptx];
  if (!library) {
    library = loadLibraryFromMemory(ptx);
  }
  return library;
}

void launchOwnKernel(Stream& stream, const LibraryLaunch& launch) {
  const std::shared_ptr<Library> library = libraryOf(launch.ptx);
  const std::shared_ptr<LibraryKernel> kernel = library->findKernel(launch.kernel);
  require(kernel != nullptr, "a library has the kernel that it launches");
  const std::shared_ptr<Function> function =
      library->moduleIn(stream.context())->function(kernel->index());
  enqueue(stream,
          KernelOperation{function, function.get(),
                          prepareLaunch(*function, {launch.grid, launch.block},
                                        {launch.parameters.begin(), launch.parameters.end()})});
}

LastingMemory keepOnDevice(Context& context, std::span<const std::byte> contents, uint64_t bytes) {
  const auto buffer = std::make_shared<DeviceBuffer>(context.device(), bytes, MemoryKind::Device);
  const Address address = buffer->address();
  allocations().add({.base = address,
                     .bytes = bytes,
                     .origin = Origin::Variable,
                     .device = &context.visibleDevice(),
                     .buffer = buffer});
  LastingMemory memory(new Address(address), [](const Address* base) {
    waitForUsers(*allocations().find(*base));
    allocations().remove(*base);
    delete base;
  });
  if (!contents.empty()) {
    context.runNow(stagedCopy(address, contents.data(), contents.size()));
  }
  if (contents.size() < bytes) {
    context.runNow(Fill{{address + contents.size()}, {bytes - contents.size()}});
  }
  return memory;
}

}  // namespace

constinit const LibraryServices anywarp_service_entries{
    .open = []() noexcept { return serveLibrary(nullptr, [](Stream& /*legacy*/) {}); },
    .enqueue =
        [](void* handle, HostWork work, Blocking blocking) noexcept {
          return serveLibrary(
              handle, [&](Stream& stream) { enqueueHostWork(stream, std::move(work), blocking); });
        },
    .copy =
        [](void* handle, const CopyOperation& copy, Blocking blocking) noexcept {
          return serveLibrary(handle, [&](Stream& stream) { copyMemory(stream, copy, blocking); });
        },
    .capabilities =
        [](void* handle, const Capabilities*& answer) noexcept {
          return serveLibrary(
              handle, [&](Stream& stream) { answer = &stream.context().device().capabilities(); });
        },
    .launch =
        [](void* handle, const LibraryLaunch& launch) noexcept {
          return serveLibrary(handle, [&](Stream& stream) { launchOwnKernel(stream, launch); });
        },
    .allocate =
        [](void* handle, uint64_t bytes, Address& address) noexcept {
          return serveLibrary(handle, [&](Stream& stream) {
            const auto pool = defaultPool(stream.context().visibleDevice(), MemoryKind::Device);
            address = allocateInStream(stream, *pool, bytes);
          });
        },
    .free =
        [](void* handle, Address address) noexcept {
          return serveLibrary(handle, [&](Stream& stream) { freeInStream(stream, address); });
        },
    .hold =
        [](void* handle, std::unique_ptr<HeldCalls> calls) noexcept {
          return serveLibrary(handle, [&](Stream& stream) {
            if (!stream.capturing) {
              holdCalls(api::streamFor(static_cast<CUstream>(handle)), std::move(calls));
            }
          });
        },
    .visitHeld =
        [](void* handle, const std::function<void(HeldCalls&)>& visit) noexcept {
          return serveLibrary(handle, [&](Stream& stream) { visitHeldCalls(stream, visit); });
        },
    .isDeviceMemory =
        [](Address address) noexcept {
          const std::shared_ptr<const Allocation> allocation = allocations().find(address);
          return allocation && allocation->kind == MemoryKind::Device;
        },

    .keep =
        [](void* handle, std::span<const std::byte> contents, uint64_t bytes,
           LastingMemory& memory) noexcept {
          return serveLibrary(handle, [&](Stream& stream) {
            memory = keepOnDevice(stream.context(), contents, bytes);
          });
        },
};

}  // namespace anywarp
