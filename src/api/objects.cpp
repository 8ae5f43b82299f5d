#include "api/objects.h"

#include "api/call.h"
#include "runtime/code/registry.h"
#include "runtime/stream.h"
#include "runtime/thread_state.h"

namespace anywarp::api {

Context& boundContext() {
  ThreadState& thread = thisThread();
  Context* context = thread.context();
  if (currentCall().api == Api::Runtime) {
    if (context == nullptr) {
      context = &visibleDevice(thread.preferredDevice).primaryForRuntime();
      thread.setContext(context);
    } else if (context->isPrimary()) {
      context->visibleDevice().primaryForRuntime();
    }
  }
  expect(context != nullptr, Status::InvalidContext);
  expect(context->active(), Status::ContextDestroyed);
  return *context;
}

Context& currentContext() {
  Context& context = boundContext();
  context.throwIfFaulted();
  return context;
}

Context& contextFor(CUcontext handle) {
  if (handle == nullptr) {
    return boundContext();
  }
  Context* context = findContext(handle);
  expect(context != nullptr, Status::InvalidContext);
  expect(context->active(), Status::ContextDestroyed);
  return *context;
}

std::shared_ptr<Stream> streamFor(CUstream handle) {
  if (handle == nullptr) {
    const bool legacy = currentCall().defaultStream == DefaultStream::Legacy;
    handle = legacy ? CU_STREAM_LEGACY : CU_STREAM_PER_THREAD;
  }
  if (handle == CU_STREAM_LEGACY) {
    return currentContext().legacyStream();
  }
  if (handle == CU_STREAM_PER_THREAD) {
    return thisThread().defaultStream(currentContext());
  }
  std::shared_ptr<Stream> stream = handles<Stream>().get(handle);
  stream->context().throwIfFaulted();
  return stream;
}

std::shared_ptr<Function> functionFor(const void* handle, Context& context) {
  const bool fromRuntime = currentCall().api == Api::Runtime;
  std::shared_ptr<LibraryKernel> kernel = fromRuntime ? registry().findKernel(handle) : nullptr;
  if (!kernel) {
    if (std::shared_ptr<Function> function = handles<Function>().find(handle)) {
      return function;
    }
    kernel = handles<LibraryKernel>().get(handle, Status::InvalidFunction);
  }
  return kernel->library()->moduleIn(context)->function(kernel->index());
}

void storeText(char* output, int64_t capacity, std::string_view text) {
  expect(output != nullptr && capacity > 0);
  output[text.copy(output, capacity - 1)] = '\0';
}

}  // namespace anywarp::api
