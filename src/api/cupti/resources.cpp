// Contexts and streams: the numbers that records know them by, and callbacks when they come and go.
#include <algorithm>
#include <array>
#include <mutex>

#include "api/call.h"
#include "api/objects.h"
#include "cupti_api.h"
#include "runtime/observer.h"
#include "runtime/stream.h"
#include "runtime/thread_state.h"

namespace anywarp {
namespace {

using namespace api;

/// A process may have one.
struct Subscriber {
  std::mutex mutex;
  CUpti_CallbackFunc function = nullptr;
  void* argument = nullptr;
  uint32_t enabled = 0;  // a bit for each CUpti_CallbackIdResource
};

/// By Change.
constexpr std::array kResourceIds{
    CUPTI_CBID_RESOURCE_CONTEXT_CREATED, CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING,
    CUPTI_CBID_RESOURCE_STREAM_CREATED, CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING};

void tellSubscriber(Change change, Context& context, const Stream* stream) {
  const CUpti_CallbackIdResource id = kResourceIds.at(static_cast<size_t>(change));
  auto& subscriber = processWide<Subscriber>();
  std::unique_lock lock(subscriber.mutex);
  if ((subscriber.enabled >> id & 1) == 0) {
    return;
  }
  const CUpti_CallbackFunc function = subscriber.function;
  void* argument = subscriber.argument;
  lock.unlock();
  const CUpti_ResourceData data{.context = handleTo<CUcontext>(&context),
                                .resourceHandle = {handleTo<CUstream>(stream)}};
  const Call interrupted = currentCall();
  function(argument, CUPTI_CB_DOMAIN_RESOURCE, id, &data);
  resume(interrupted);
}

CUptiResult withSubscriber(CUpti_SubscriberHandle handle, const auto& action) {
  auto& subscriber = processWide<Subscriber>();
  const std::scoped_lock lock(subscriber.mutex);
  expect(handle == handleTo<CUpti_SubscriberHandle>(&subscriber) && subscriber.function != nullptr);
  action(subscriber);
  observer.change = subscriber.enabled != 0 ? tellSubscriber : nullptr;
  return CUPTI_SUCCESS;
}

bool isOffered(CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return domain == CUPTI_CB_DOMAIN_RESOURCE && std::ranges::count(kResourceIds, id) != 0;
}

[[noreturn]] void refuseCallbacks() {
  fail(Status::NotSupported,
       "CUPTI's callbacks are supported only for contexts and streams. Use its activity API.");
}

}  // namespace

CUptiResult cupti::cuptiSubscribe(CUpti_SubscriberHandle* handle, CUpti_CallbackFunc function,
                                  void* argument) {
  expect(handle != nullptr && function != nullptr);
  auto& subscriber = processWide<Subscriber>();
  const std::scoped_lock lock(subscriber.mutex);
  if (subscriber.function != nullptr) {
    return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  }
  subscriber.function = function;
  subscriber.argument = argument;
  storeHandle(handle, &subscriber);
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
  return withSubscriber(handle, [](Subscriber& subscriber) {
    subscriber.function = nullptr;
    subscriber.enabled = 0;
  });
}

CUptiResult cupti::cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle,
                                       CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return withSubscriber(handle, [&](Subscriber& subscriber) {
    if (isOffered(domain, id)) {
      subscriber.enabled = (subscriber.enabled & ~(1U << id)) | (on != 0 ? 1U << id : 0);
    } else if (on != 0) {
      refuseCallbacks();
    }
  });
}

CUptiResult cupti::cuptiEnableDomain(uint32_t on, CUpti_SubscriberHandle handle,
                                     CUpti_CallbackDomain domain) {
  for (const CUpti_CallbackId id : kResourceIds) {
    cupti::cuptiEnableCallback(on, handle, domain, id);
  }
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetCallbackState(uint32_t* on, CUpti_SubscriberHandle handle,
                                         CUpti_CallbackDomain domain, CUpti_CallbackId id) {
  return withSubscriber(handle, [&](const Subscriber& subscriber) {
    pointee(on) = isOffered(domain, id) ? subscriber.enabled >> id & 1 : 0;
  });
}

CUptiResult cupti::cuptiFinalize() {
  for (int kind = CUPTI_ACTIVITY_KIND_INVALID + 1; kind < CUPTI_ACTIVITY_KIND_COUNT; ++kind) {
    cupti::cuptiActivityDisable(static_cast<CUpti_ActivityKind>(kind));
  }
  auto& subscriber = processWide<Subscriber>();
  const std::scoped_lock lock(subscriber.mutex);
  subscriber.function = nullptr;
  subscriber.enabled = 0;
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetContextId(CUcontext context, uint32_t* id) {
  expect(context != nullptr, Status::InvalidContext);
  pointee(id) = contextFor(context).id();
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetDeviceId(CUcontext context, uint32_t* id) {
  pointee(id) = contextFor(context).visibleDevice().ordinal();
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetStreamIdEx(CUcontext context, CUstream stream, uint8_t perThread,
                                      uint32_t* id) {
  if (stream == CU_STREAM_PER_THREAD || (stream == nullptr && perThread != 0)) {
    pointee(id) = thisThread().defaultStream(contextFor(context))->id();
  } else if (stream == nullptr || stream == CU_STREAM_LEGACY) {
    pointee(id) = contextFor(context).legacyStream()->id();
  } else {
    pointee(id) = handles<Stream>().get(stream)->id();
  }
  return CUPTI_SUCCESS;
}

CUptiResult cupti::cuptiGetStreamId(CUcontext context, CUstream stream, uint32_t* id) {
  return cupti::cuptiGetStreamIdEx(context, stream, 0, id);
}

}  // namespace anywarp
