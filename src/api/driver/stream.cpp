#include "runtime/stream.h"
#include "runtime/held_calls.h"
#include "runtime/observer.h"

#include <algorithm>
#include <bit>

#include "api/call.h"
#include "api/coverage.h"
#include "api/driver/attribute_value.h"
#include "api/error_codes.h"
#include "api/objects.h"
#include "runtime/event.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/plan.h"

namespace anywarp {
namespace {

using namespace api;

// Priorities are kept and read back, but all streams are served alike.
constexpr int kLeastPriority = 0;
constexpr int kGreatestPriority = -5;

}  // namespace

void driver::cuCtxGetStreamPriorityRange(int* least, int* greatest) {
  storeIfWanted(least, kLeastPriority);
  storeIfWanted(greatest, kGreatestPriority);
}

void driver::cuStreamCreateWithPriority(CUstream* handle, unsigned flags, int priority) {
  pointee(handle) = nullptr;
  expect(flags <= CU_STREAM_NON_BLOCKING);
  priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  const Stream* stream = adopt(currentContext().createStream(flags == CU_STREAM_DEFAULT, priority));
  storeHandle(handle, stream);
  announce(Change::StreamCreated, stream->context(), stream);
}

void driver::cuStreamCreate(CUstream* handle, unsigned flags) {
  driver::cuStreamCreateWithPriority(handle, flags, kLeastPriority);
}

void driver::cuStreamDestroy_v2(CUstream handle) {
  const std::shared_ptr<Stream> stream = handles<Stream>().get(handle);
  releaseHeldCalls(*stream);
  announce(Change::StreamEnding, stream->context(), stream.get());
  disown<Stream>(handle);
  abandonCapture(*stream);
  stream->context().retireStream(*stream);
}

void driver::cuStreamGetPriority(CUstream handle, int* priority) {
  pointee(priority) = streamFor(handle)->priority;
}

void driver::cuStreamGetFlags(CUstream handle, unsigned* flags) {
  const std::shared_ptr<Stream> stream = streamFor(handle);
  pointee(flags) =
      stream->blocking() || stream->isLegacy() ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING;
}

void driver::cuStreamGetId(CUstream handle, unsigned long long* id) {
  pointee(id) = streamFor(handle)->id();
}

void driver::cuStreamGetDevice(CUstream handle, CUdevice* device) {
  pointee(device) = streamFor(handle)->context().visibleDevice().ordinal();
}

void driver::cuStreamGetCtx(CUstream handle, CUcontext* context) {
  storeHandle(context, &streamFor(handle)->context());
}

void driver::cuStreamGetCtx_v2(CUstream handle, CUcontext* context, CUgreenCtx* green) {
  storeIfWanted(context, handleTo<CUcontext>(&streamFor(handle)->context()));
  storeIfWanted(green, nullptr);
}

/// It is only read back.
NO_EFFECT void driver::cuStreamSetAttribute(CUstream handle, CUstreamAttrID attribute,
                                            const CUstreamAttrValue* value) {
  const std::shared_ptr<Stream> stream = streamFor(handle);
  stream->hints[attribute] = std::bit_cast<Hints::mapped_type>(attributeValueAt(value));
  if (attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY) {
    stream->priority = std::clamp(value->priority, kGreatestPriority, kLeastPriority);
  }
}

void driver::cuStreamGetAttribute(CUstream handle, CUstreamAttrID attribute,
                                  CUstreamAttrValue* value) {
  const std::shared_ptr<Stream> stream = streamFor(handle);
  storeAttributeValue(value, stream->hints[attribute]);
  if (attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY) {
    value->priority = stream->priority;
  }
}

/// They are only read back.
NO_EFFECT void driver::cuStreamCopyAttributes(CUstream to, CUstream from) {
  streamFor(to)->hints = streamFor(from)->hints;
  streamFor(to)->priority = streamFor(from)->priority.load();
}

void driver::cuStreamSynchronize(CUstream handle) {
  const std::shared_ptr<Stream> stream = streamFor(handle);
  forbidDuringCapture(*stream);
  stream->synchronize();
}

bool driver::cuStreamQuery(CUstream handle) {
  const std::shared_ptr<Stream> stream = streamFor(handle);
  forbidDuringCapture(*stream);
  return stream->idle();
}

void driver::cuStreamWaitEvent(CUstream handle, CUevent event, unsigned flags) {
  expect(flags <= CU_EVENT_WAIT_EXTERNAL);
  waitForEvent(streamFor(handle), handles<Event>().get(event), flags == CU_EVENT_WAIT_EXTERNAL);
}

void driver::cuLaunchHostFunc(CUstream handle, CUhostFn function, void* argument) {
  expect(function != nullptr);
  enqueue(*streamFor(handle), HostOperation{function, argument});
}

void driver::cuStreamAddCallback(CUstream handle, CUstreamCallback callback, void* argument,
                                 unsigned flags) {
  expect(callback != nullptr && flags == 0);
  const std::shared_ptr<Stream> stream = streamFor(handle);
  forbidDuringCapture(*stream);
  const std::shared_ptr<Queue>& queue = stream->prepare();
  queue->submit(HostCall{[=, api = currentCall().api, &context = stream->context(),
                          skipped = firstError(skippedBefore(*queue))] {
    const std::optional<Error> fault = skipped ? skipped : context.queues().fault();
    callback(handle, fault ? CUresult(errorCode(api, fault->status())) : CUDA_SUCCESS, argument);
  }});
}

}  // namespace anywarp
