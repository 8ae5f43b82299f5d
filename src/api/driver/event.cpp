#include "runtime/event.h"

#include "api/objects.h"
#include "runtime/graph/capture.h"
#include "runtime/interprocess_event.h"
#include "runtime/stream.h"

namespace anywarp {

using namespace api;

void driver::cuEventCreate(CUevent* handle, unsigned flags) {
  pointee(handle) = nullptr;
  const bool timed = (flags & CU_EVENT_DISABLE_TIMING) == 0;
  const bool shared = (flags & CU_EVENT_INTERPROCESS) != 0;
  expect(flags < 2 * CU_EVENT_INTERPROCESS && !(timed && shared));
  Context& context = currentContext();
  storeHandle(handle, adopt(shared ? std::make_shared<InterprocessEvent>(context)
                                   : std::make_shared<Event>(context, timed)));
}

void driver::cuEventDestroy_v2(CUevent handle) { disown<Event>(handle); }

void driver::cuEventRecordWithFlags(CUevent handle, CUstream streamHandle, unsigned flags) {
  expect(flags <= CU_EVENT_RECORD_EXTERNAL);
  const std::shared_ptr<Stream> stream = streamFor(streamHandle);
  const std::shared_ptr<Event> event = handles<Event>().get(handle);
  expect(&event->context() == &stream->context(), Status::InvalidHandle);
  recordEvent(*stream, event, flags == CU_EVENT_RECORD_EXTERNAL);
}

void driver::cuEventRecord(CUevent handle, CUstream stream) {
  driver::cuEventRecordWithFlags(handle, stream, CU_EVENT_RECORD_DEFAULT);
}

bool driver::cuEventQuery(CUevent handle) { return handles<Event>().get(handle)->reached(); }

void driver::cuEventSynchronize(CUevent handle) { handles<Event>().get(handle)->synchronize(); }

void driver::cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  pointee(milliseconds) = static_cast<float>(
      handles<Event>().get(end)->millisecondsSince(*handles<Event>().get(start)));
}

}  // namespace anywarp
