#include "runtime/library_services.h"

#include "api/call.h"
#include "api/objects.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/plan.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

LibraryServices::Failure serveLibrary(void* stream, const auto& action) noexcept {
  try {
    api::enter(api::Api::Runtime, api::DefaultStream::Legacy);
    action(*api::streamFor(static_cast<CUstream>(stream)));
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

}  // namespace

const LibraryServices anywarp_service_entries{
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
};

}  // namespace anywarp
