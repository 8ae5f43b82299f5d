#include <array>
#include <bit>

#include "api/coverage.h"
#include "api/objects.h"
#include "runtime/event.h"
#include "runtime/graph/capture.h"
#include "runtime/stream.h"
#include "runtime/thread_state.h"

namespace anywarp {
namespace {

using namespace api;
using Preferences = Context::Preferences;

/// By CUlimit.
constexpr std::array<uint64_t, 7> kDefaultLimits{1024, 1 << 20, 8 << 20, 2, 2048, 64, 0};

void setFlags(Context& context, unsigned flags) {
  expect((flags & ~CU_CTX_FLAGS_MASK) == 0 && std::popcount(flags & CU_CTX_SCHED_MASK) <= 1);
  context.withPreferences([&](Preferences& preferences) { preferences.flags = flags; });
  context.synchronousOperations = (flags & CU_CTX_SYNC_MEMOPS) != 0;
}

template <typename T>
T preference(Context& context, T Preferences::* which) {
  return context.withPreferences([&](Preferences& preferences) { return preferences.*which; });
}

void setPreference(int Preferences::* which, int value, int largest) {
  expect(value >= 0 && value <= largest);
  boundContext().withPreferences([&](Preferences& preferences) { preferences.*which = value; });
}

Context& namedContext(CUcontext handle) {
  Context* context = findContext(handle);
  expect(context != nullptr, Status::InvalidContext);
  return *context;
}

}  // namespace

void driver::cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  expect(context != nullptr);
  storeHandle(context, &visibleDevice(device).retainPrimary());
}

void driver::cuDevicePrimaryCtxRelease_v2(CUdevice device) {
  visibleDevice(device).releasePrimary();
}

void driver::cuDevicePrimaryCtxReset_v2(CUdevice device) { visibleDevice(device).resetPrimary(); }

void driver::cuDevicePrimaryCtxSetFlags_v2(CUdevice device, unsigned flags) {
  setFlags(visibleDevice(device).primaryContext(), flags);
}

void driver::cuDevicePrimaryCtxGetState(CUdevice device, unsigned* flags, int* active) {
  Context& context = visibleDevice(device).primaryContext();
  pointee(flags) = preference(context, &Preferences::flags);
  pointee(active) = context.active();
}

void driver::cuCtxCreate_v2(CUcontext* handle, unsigned flags, CUdevice device) {
  expect(handle != nullptr);
  Context& context = addContext(visibleDevice(device));
  setFlags(context, flags);
  context.activate();
  thisThread().push(context);
  storeHandle(handle, &context);
}

void driver::cuCtxCreate_v3(CUcontext* handle, CUexecAffinityParam* affinities, int count,
                            unsigned flags, CUdevice device) {
  if (affinities != nullptr && count > 0) {
    fail(Status::NotSupported, "a context cannot be limited to some of the multiprocessors");
  }
  driver::cuCtxCreate_v2(handle, flags, device);
}

void driver::cuCtxCreate_v4(CUcontext* handle, CUctxCreateParams* parameters, unsigned flags,
                            CUdevice device) {
  const CUctxCreateParams given = parameters != nullptr ? *parameters : CUctxCreateParams{};
  expect(given.cigParams == nullptr, Status::NotSupported);
  driver::cuCtxCreate_v3(handle, given.execAffinityParams, given.numExecAffinityParams, flags,
                         device);
}

void driver::cuCtxDestroy_v2(CUcontext handle) {
  expect(handle != nullptr);
  Context& context = contextFor(handle);
  expect(!context.isPrimary(), Status::InvalidContext);
  context.deactivate();
  if (thisThread().context() == &context) {
    thisThread().pop();
  }
}

void driver::cuCtxAttach(CUcontext* handle, unsigned flags) {
  expect(handle != nullptr && flags == 0);
  Context& context = boundContext();
  context.withPreferences([](Preferences& preferences) { ++preferences.attachments; });
  storeHandle(handle, &context);
}

void driver::cuCtxDetach(CUcontext handle) {
  Context& context = namedContext(handle);
  expect(&context == &boundContext(), Status::InvalidContext);
  const bool othersRemain = context.withPreferences([](Preferences& preferences) {
    const bool attached = preferences.attachments > 0;
    preferences.attachments -= attached ? 1 : 0;
    return attached;
  });
  if (othersRemain) {
    return;
  }
  if (context.isPrimary()) {
    // PyCUDA lets go of a context that it has retained in this way.
    context.visibleDevice().releasePrimary();
    thisThread().pop();
  } else {
    driver::cuCtxDestroy_v2(handle);
  }
}

void driver::cuCtxPushCurrent_v2(CUcontext handle) {
  expect(handle != nullptr);
  thisThread().push(namedContext(handle));
}

void driver::cuCtxPopCurrent_v2(CUcontext* handle) {
  storeIfWanted(handle, handleTo<CUcontext>(&thisThread().pop()));
}

void driver::cuCtxSetCurrent(CUcontext handle) {
  thisThread().setContext(handle == nullptr ? nullptr : &namedContext(handle));
}

void driver::cuCtxGetCurrent(CUcontext* handle) { storeHandle(handle, thisThread().context()); }

void driver::cuCtxGetDevice_v2(CUdevice* device, CUcontext handle) {
  pointee(device) = contextFor(handle).visibleDevice().ordinal();
}

void driver::cuCtxGetDevice(CUdevice* device) { driver::cuCtxGetDevice_v2(device, nullptr); }

void driver::cuCtxGetFlags(unsigned* flags) {
  pointee(flags) = preference(boundContext(), &Preferences::flags);
}

void driver::cuCtxSetFlags(unsigned flags) { setFlags(boundContext(), flags); }

void driver::cuCtxGetId(CUcontext handle, unsigned long long* id) {
  pointee(id) = contextFor(handle).id();
}

void driver::cuCtxGetApiVersion(CUcontext handle, unsigned* version) {
  contextFor(handle);
  pointee(version) = 3020;  // the last change to a context's interface
}

void driver::cuCtxSynchronize_v2(CUcontext handle) {
  Context& context = contextFor(handle);
  forbidDuringCapture(context);
  context.synchronize();
}

void driver::cuCtxSynchronize() { driver::cuCtxSynchronize_v2(nullptr); }

void driver::cuCtxRecordEvent(CUcontext handle, CUevent event) {
  Context& context = contextFor(handle);
  forbidDuringCapture(context);
  const std::shared_ptr<Queue> queue = context.queues().createQueue();
  for (const Marker& marker : context.outstandingWork(Context::Streams::All)) {
    queue->submit(WaitFor{marker.queue, marker.ticket});
  }
  orderAfter(skippedIn(context), queue);
  handles<Event>().get(event)->record(queue);
}

void driver::cuCtxWaitEvent(CUcontext handle, CUevent event) {
  Context& context = contextFor(handle);
  forbidDuringCapture(context);
  context.waitFor(handles<Event>().get(event)->marker());
}

/// Only a GPU's heap heeds it: stacks and buffers have sizes of their own.
void driver::cuCtxSetLimit(CUlimit limit, size_t value) {
  expect(static_cast<size_t>(limit) < kDefaultLimits.size(), Status::UnsupportedLimit);
  currentContext().withPreferences([&](Preferences& preferences) {
    preferences.limits[limit] = value;
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) {
      preferences.heapBytes = value;
    }
  });
}

void driver::cuCtxGetLimit(size_t* value, CUlimit limit) {
  expect(static_cast<size_t>(limit) < kDefaultLimits.size(), Status::UnsupportedLimit);
  pointee(value) = currentContext().withPreferences([&](Preferences& preferences) {
    return preferences.limits.try_emplace(limit, kDefaultLimits[limit]).first->second;
  });
}

/// It is only read back.
NO_EFFECT void driver::cuCtxSetCacheConfig(CUfunc_cache config) {
  setPreference(&Preferences::cacheConfig, config, CU_FUNC_CACHE_PREFER_EQUAL);
}

void driver::cuCtxGetCacheConfig(CUfunc_cache* config) {
  pointee(config) = CUfunc_cache(preference(boundContext(), &Preferences::cacheConfig));
}

/// It is only read back.
NO_EFFECT void driver::cuCtxSetSharedMemConfig(CUsharedconfig config) {
  setPreference(&Preferences::sharedBankConfig, config, CU_SHARED_MEM_CONFIG_EIGHT_BYTE_BANK_SIZE);
}

void driver::cuCtxGetSharedMemConfig(CUsharedconfig* config) {
  pointee(config) = CUsharedconfig(preference(boundContext(), &Preferences::sharedBankConfig));
}

/// Nothing is kept in a cache on request.
NO_EFFECT void driver::cuCtxResetPersistingL2Cache() { currentContext(); }

void driver::cuCtxEnablePeerAccess(CUcontext handle, unsigned flags) {
  Context& context = currentContext();
  const Context& peer = namedContext(handle);
  expect(flags == 0);
  expect(&peer.visibleDevice() != &context.visibleDevice(), Status::InvalidDevice);
  context.withPreferences([&](Preferences& preferences) {
    expect(preferences.peers.insert(&peer).second, Status::PeerAlreadyEnabled);
  });
}

void driver::cuCtxDisablePeerAccess(CUcontext handle) {
  const Context& peer = namedContext(handle);
  currentContext().withPreferences([&](Preferences& preferences) {
    expect(preferences.peers.erase(&peer) != 0, Status::PeerNotEnabled);
  });
}

}  // namespace anywarp
