// The activity API.
#include "api/coverage.h"
#include "api/cupti/tracer.h"
#include "api/objects.h"
#include "runtime/thread_state.h"

namespace anywarp {
namespace {

CUptiResult enableKind(CUpti_ActivityKind kind, bool on) {
  if (kind <= CUPTI_ACTIVITY_KIND_INVALID || kind >= CUPTI_ACTIVITY_KIND_COUNT) {
    return CUPTI_ERROR_INVALID_KIND;
  }
  if (cupti::recordBytes(kind) != 0) {
    cupti::tracer().enable(kind, on);
    return CUPTI_SUCCESS;
  }
  // Profilers ask for the overhead as a matter of course. None is measured, so it has no records.
  return on && kind != CUPTI_ACTIVITY_KIND_OVERHEAD ? CUPTI_ERROR_NOT_COMPATIBLE : CUPTI_SUCCESS;
}

CUptiResult enableFunction(api::Api api, CUpti_CallbackId id, bool on) {
  expect(id > 0 && id < cupti::kFunctionIdLimit);
  cupti::tracer().enable(api, id, on);
  return CUPTI_SUCCESS;
}

std::vector<uint64_t>& externalIdsOf(CUpti_ExternalCorrelationKind kind) {
  expect(kind > CUPTI_EXTERNAL_CORRELATION_KIND_INVALID &&
         kind < CUPTI_EXTERNAL_CORRELATION_KIND_SIZE);
  return thisThread().externalIds[kind];
}

}  // namespace

CUptiResult cupti::cuptiActivityEnable(CUpti_ActivityKind kind) { return enableKind(kind, true); }

CUptiResult cupti::cuptiActivityDisable(CUpti_ActivityKind kind) { return enableKind(kind, false); }

CUptiResult cupti::cuptiActivityEnableDriverApi(CUpti_CallbackId id, uint8_t on) {
  return enableFunction(api::Api::Driver, id, on != 0);
}

CUptiResult cupti::cuptiActivityEnableRuntimeApi(CUpti_CallbackId id, uint8_t on) {
  return enableFunction(api::Api::Runtime, id, on != 0);
}

CUptiResult cupti::cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                                  CUpti_BuffersCallbackCompleteFunc complete) {
  expect(request != nullptr && complete != nullptr);
  tracer().buffers.setFunctions(request, complete);
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiActivityFlushAll(uint32_t /*flags*/) {
  tracer().flush();
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiActivityGetNextRecord(uint8_t* buffer, size_t validBytes,
                                              CUpti_Activity** record) {
  expect(buffer != nullptr);
  size_t offset = 0;
  if (const CUpti_Activity* previous = pointee(record)) {
    if (recordBytes(previous->kind) == 0) {
      return CUPTI_ERROR_INVALID_KIND;
    }
    offset = api::addressOf(previous) - api::addressOf(buffer) + recordBytes(previous->kind);
  }
  if (offset >= validBytes) {
    return CUPTI_ERROR_MAX_LIMIT_REACHED;
  }
  *record = reinterpret_cast<CUpti_Activity*>(buffer + offset);
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiActivityGetNumDroppedRecords(CUcontext /*context*/, uint32_t /*stream*/,
                                                     size_t* count) {
  expect(count != nullptr);
  *count = tracer().buffers.takeDroppedCount();
  return CUPTI_SUCCESS;
}

// NOLINTBEGIN(readability-non-const-parameter): the header's
/// These tune buffers on the device and for each thread, and there are none.
NO_EFFECT CUptiResult cupti::cuptiActivitySetAttribute(CUpti_ActivityAttribute /*attribute*/,
                                                       size_t* bytes, void* value) {
  expect(bytes != nullptr && value != nullptr);
  return CUPTI_SUCCESS;
}
// NOLINTEND(readability-non-const-parameter)

CUptiResult cupti::cuptiActivityPushExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                          uint64_t id) {
  externalIdsOf(kind).push_back(id);
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiActivityPopExternalCorrelationId(CUpti_ExternalCorrelationKind kind,
                                                         uint64_t* id) {
  std::vector<uint64_t>& stack = externalIdsOf(kind);
  if (stack.empty()) {
    return CUPTI_ERROR_QUEUE_EMPTY;
  }
  storeIfWanted(id, stack.back());
  stack.pop_back();
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiActivityRegisterTimestampCallback(CUpti_TimestampCallbackFunc clock) {
  expect(clock != nullptr);
  tracer().clock = clock;
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetTimestamp(uint64_t* time) {
  pointee(time) = tracer().now();
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiSetThreadIdType(CUpti_ActivityThreadIdType type) {
  expect(type <= CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM);
  tracer().threadIdType = type;
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetThreadIdType(CUpti_ActivityThreadIdType* type) {
  pointee(type) = tracer().threadIdType;
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t id,
                                        const char** name) {
  expect(domain == CUPTI_CB_DOMAIN_DRIVER_API || domain == CUPTI_CB_DOMAIN_RUNTIME_API);
  pointee(name) = functionNameOf(
      domain == CUPTI_CB_DOMAIN_DRIVER_API ? api::Api::Driver : api::Api::Runtime, id);
  expect(*name != nullptr);
  return CUPTI_SUCCESS;
}

}  // namespace anywarp
