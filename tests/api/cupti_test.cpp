#include <cuda_runtime_api.h>
#include <cupti_activity.h>
#include <cupti_callbacks.h>
#include <cupti_driver_cbid.h>
#include <cupti_runtime_cbid.h>
#include <cupti_version.h>

#include <chrono>
#include <list>
#include <set>
#include <thread>

#include "api/driver_fixture.h"

extern "C" CUptiResult cuptiProfilerInitialize(void* parameters);

namespace harness {
namespace {

using testing::ElementsAre;
using Kernel = CUpti_ActivityKernel4;  // an old form, which PyTorch still reads

#define OK(call) ASSERT_EQ(call, CUPTI_SUCCESS)

/// The profiler's side. Its functions cannot have state of their own.
struct Buffers {
  static void request(uint8_t** start, size_t* bytes, size_t* mostRecords);
  static void complete(CUcontext context, uint32_t stream, uint8_t* start, size_t bytes,
                       size_t validBytes);

  size_t size = 1024;
  std::list<std::vector<uint8_t>> all;
  size_t lent = 0;
  std::vector<const CUpti_Activity*> records;
} buffers;

void Buffers::request(uint8_t** start, size_t* bytes, size_t* mostRecords) {
  CUcontext context = nullptr;
  EXPECT_EQ(cuCtxGetCurrent(&context), CUDA_SUCCESS);
  *start = buffers.all.emplace_back(buffers.size, 0xAA).data();
  *bytes = buffers.size;
  *mostRecords = 0;
  ++buffers.lent;
}

void Buffers::complete(CUcontext /*context*/, uint32_t /*stream*/, uint8_t* start, size_t bytes,
                       size_t validBytes) {
  EXPECT_LE(validBytes, bytes);
  CUpti_Activity* record = nullptr;
  while (cuptiActivityGetNextRecord(start, validBytes, &record) == CUPTI_SUCCESS) {
    buffers.records.push_back(record);
  }
  EXPECT_EQ(cuptiGetLastError(), CUPTI_ERROR_MAX_LIMIT_REACHED);
  --buffers.lent;
}

/// Not in nanoseconds, as PyTorch's is not.
uint64_t ownClock() {
  return std::chrono::steady_clock::now().time_since_epoch().count() * 3 + 1000;
}

class Cupti : public DriverTest {
 public:
  void SetUp() override {
    step(nullptr, 0);
    digits();
    OK(cuptiActivityRegisterCallbacks(Buffers::request, Buffers::complete));
    OK(cuptiActivityRegisterTimestampCallback(ownClock));
  }

  void TearDown() override {
    DriverTest::TearDown();
    OK(cuptiFinalize());
    OK(cuptiActivityFlushAll(0));
    EXPECT_EQ(buffers.lent, 0);
    buffers = {};
  }

  static void enable(std::initializer_list<CUpti_ActivityKind> kinds) {
    for (const CUpti_ActivityKind kind : kinds) {
      OK(cuptiActivityEnable(kind));
    }
  }

  template <typename Record>
  static std::vector<Record> recorded(CUpti_ActivityKind kind) {
    EXPECT_EQ(cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED), CUPTI_SUCCESS);
    std::vector<Record> found;
    for (const CUpti_Activity* record : buffers.records) {
      if (record->kind == kind) {
        found.push_back(*reinterpret_cast<const Record*>(record));
      }
    }
    return found;
  }

  static std::vector<Kernel> kernelRecords() {
    return recorded<Kernel>(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
  }

  static std::vector<CUpti_ActivityAPI> calls(CUpti_ActivityKind kind, CUpti_CallbackId id) {
    std::vector<CUpti_ActivityAPI> found = recorded<CUpti_ActivityAPI>(kind);
    std::erase_if(found, [&](const CUpti_ActivityAPI& call) { return call.cbid != id; });
    return found;
  }
};

TEST_F(Cupti, AKernelHasItsShapeStreamCallAndOperator) {
  enable({CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_DRIVER,
          CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION});
  CUstream stream = newStream();
  const char* symbol = "_Z4tilePj";
  {
    std::string ptx = kKernels;
    const Module module(ptx.replace(ptx.find("tile("), 4, symbol));
    OK(cuptiActivityPushExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, 70));
    OK(cuptiActivityPushExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, 71));
    check(module.launch(symbol, {{2, 3}, {4, 1, 5}, 64, stream}, word));
    for (const uint64_t expected : {71, 70}) {
      uint64_t id = 0;
      OK(cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, &id));
      EXPECT_EQ(id, expected);
    }
    EXPECT_EQ(
        cuptiActivityPopExternalCorrelationId(CUPTI_EXTERNAL_CORRELATION_KIND_CUSTOM0, nullptr),
        CUPTI_ERROR_QUEUE_EMPTY);
  }
  check(cuCtxSynchronize());
  const uint64_t after = ownClock();

  const Kernel kernel = kernelRecords().at(0);
  EXPECT_STREQ(kernel.name, symbol);  // though its module is gone
  EXPECT_THAT((std::array{kernel.gridX, kernel.gridY, kernel.blockX, kernel.blockZ,
                          kernel.staticSharedMemory, kernel.dynamicSharedMemory}),
              ElementsAre(2, 3, 4, 5, 1024, 64));
  uint32_t id = 0;
  OK(cuptiGetStreamId(context.handle(), stream, &id));
  EXPECT_EQ(kernel.streamId, id);
  OK(cuptiGetContextId(context.handle(), &id));
  EXPECT_EQ(kernel.contextId, id);

  const CUpti_ActivityAPI call =
      calls(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx).at(0);
  EXPECT_EQ(call.correlationId, kernel.correlationId);
  EXPECT_EQ(call.threadId, static_cast<uint32_t>(pthread_self()));
  EXPECT_TRUE(call.start < kernel.start && kernel.start < kernel.end && kernel.end < after);
  // Profilers read the records in order, and need the operator before the work.
  const auto link = std::ranges::find_if(buffers.records, [&](const CUpti_Activity* record) {
    return record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL ||
           (record->kind == CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION &&
            reinterpret_cast<const CUpti_ActivityExternalCorrelation*>(record)->correlationId ==
                kernel.correlationId);
  });
  ASSERT_EQ((*link)->kind, CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION);
  EXPECT_EQ(reinterpret_cast<const CUpti_ActivityExternalCorrelation*>(*link)->externalId, 71);
}

TEST_F(Cupti, TimesAreThoseOfRunningAndUnfinishedWorkWaitsForALaterFlush) {
  enable({CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL});
  CUstream stream = newStream();
  block(stream);
  for (int count = 0; count < 9; ++count) {
    step(stream, 1);
  }
  EXPECT_EQ(buffers.lent, 1);  // or PyTorch would not flush
  check(cuStreamDestroy(stream));
  EXPECT_THAT(kernelRecords(), testing::IsEmpty());
  uint64_t previous = ownClock();
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  gate.open();
  EXPECT_EQ(digits(), 111'111'111);
  ASSERT_EQ(kernelRecords().size(), 9);
  for (const Kernel& kernel : kernelRecords()) {
    EXPECT_GE(kernel.start, std::exchange(previous, kernel.end));
  }
}

TEST_F(Cupti, CopiesAndFillsHaveTheirDirectionsAndSizes) {
  enable({CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET, CUPTI_ACTIVITY_KIND_RUNTIME});
  void* device = reinterpret_cast<void*>(word.address());
  unsigned pageable = 0;
  ASSERT_EQ(cudaMemcpy(device, &pageable, 3, cudaMemcpyDefault), cudaSuccess);
  ASSERT_EQ(cudaMemcpyAsync(newPinned(), device, 4, cudaMemcpyDefault), cudaSuccess);
  ASSERT_EQ(cudaMemset(device, 7, 2), cudaSuccess);
  ASSERT_EQ(cudaMemset(device, 7, 5), cudaErrorInvalidValue);
  step(nullptr, 1);
  check(cuCtxSynchronize());

  const auto copies = recorded<CUpti_ActivityMemcpy5>(CUPTI_ACTIVITY_KIND_MEMCPY);
  ASSERT_EQ(copies.size(), 2);
  const auto factsOf = [](const CUpti_ActivityMemcpy5& copy) {
    return std::array<uint64_t, 5>{copy.copyKind, copy.srcKind, copy.dstKind, copy.flags,
                                   copy.bytes};
  };
  EXPECT_THAT(factsOf(copies[0]),
              ElementsAre(CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE,
                          CUPTI_ACTIVITY_MEMORY_KIND_DEVICE, 0, 3));
  EXPECT_THAT(factsOf(copies[1]),
              ElementsAre(CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMORY_KIND_DEVICE,
                          CUPTI_ACTIVITY_MEMORY_KIND_PINNED, CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC, 4));

  const auto fills = recorded<CUpti_ActivityMemset4>(CUPTI_ACTIVITY_KIND_MEMSET);
  const auto fillCalls =
      calls(CUPTI_ACTIVITY_KIND_RUNTIME, CUPTI_RUNTIME_TRACE_CBID_cudaMemset_v3020);
  ASSERT_EQ(fills.size(), 1);
  EXPECT_TRUE(fills[0].value == 7 && fills[0].bytes == 2);
  EXPECT_EQ(fillCalls.at(0).correlationId, fills[0].correlationId);
  EXPECT_EQ(fillCalls.at(1).returnValue, cudaErrorInvalidValue);
  EXPECT_THAT(kernelRecords(), testing::IsEmpty());
  EXPECT_THAT(recorded<CUpti_ActivityAPI>(CUPTI_ACTIVITY_KIND_DRIVER), testing::IsEmpty());
}

TEST_F(Cupti, AGraphsKernelsBelongToItsLaunch) {
  enable({CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_DRIVER});
  CUstream stream = newStream();
  CUgraph graph = nullptr;
  check(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  step(stream, 1);
  step(stream, 2);
  check(cuStreamEndCapture(stream, &graph));
  check(cuGraphLaunch(instantiate(graph), stream));
  EXPECT_EQ(digits(), 12);
  const uint32_t launch =
      calls(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch).at(0).correlationId;
  ASSERT_EQ(kernelRecords().size(), 2);
  for (const Kernel& kernel : kernelRecords()) {
    EXPECT_EQ(+kernel.correlationId, launch);
  }
}

TEST_F(Cupti, ThreadsLoseNothingAndDisablingStopsIt) {
  enable({CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_DRIVER});
  OK(cuptiActivityEnableDriverApi(CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent, 0));
  const auto launchMany = [&] {
    check(cuCtxSetCurrent(context.handle()));
    for (int count = 0; count < 500; ++count) {
      check(kernels.launch("nothing", {.stream = count % 2 == 0 ? nullptr : CU_STREAM_PER_THREAD}));
    }
  };
  {
    const std::array threads{std::jthread(launchMany), std::jthread(launchMany),
                             std::jthread(launchMany)};
  }
  OK(cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
  launchMany();
  check(cuCtxSynchronize());
  std::set<uint32_t> correlations;
  for (const Kernel& kernel : kernelRecords()) {
    correlations.insert(+kernel.correlationId);
  }
  EXPECT_EQ(correlations.size(), 1500);
  EXPECT_THAT(calls(CUPTI_ACTIVITY_KIND_DRIVER, CUPTI_DRIVER_TRACE_CBID_cuCtxGetCurrent),
              testing::IsEmpty());
}

TEST_F(Cupti, ARecordWithoutRoomIsCounted) {
  buffers.size = 16;
  enable({CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL});
  step(nullptr, 1);
  EXPECT_EQ(digits(), 1);
  EXPECT_THAT(kernelRecords(), testing::IsEmpty());
  size_t dropped = 0;
  OK(cuptiActivityGetNumDroppedRecords(nullptr, 0, &dropped));
  EXPECT_EQ(dropped, 1);
}

TEST_F(Cupti, OneSubscriberHearsOfContextsAndStreams) {
  std::vector<CUpti_CallbackId> heard;
  const auto listen = [](void* list, CUpti_CallbackDomain /*domain*/, CUpti_CallbackId id,
                         const void* data) {
    uint32_t device = 0;
    OK(cuptiGetDeviceId(static_cast<const CUpti_ResourceData*>(data)->context, &device));
    EXPECT_EQ(device, 1);
    static_cast<std::vector<CUpti_CallbackId>*>(list)->push_back(id);
  };
  CUpti_SubscriberHandle subscriber = nullptr;
  OK(cuptiSubscribe(&subscriber, listen, &heard));
  EXPECT_EQ(cuptiSubscribe(&subscriber, listen, &heard),
            CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED);
  OK(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RESOURCE));
  OK(cuptiEnableCallback(0, subscriber, CUPTI_CB_DOMAIN_RESOURCE,
                         CUPTI_CBID_RESOURCE_STREAM_CREATED));
  EXPECT_EQ(cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_RUNTIME_API),
            CUPTI_ERROR_NOT_SUPPORTED);
  {
    const OwnContext other(1);
    check(cuStreamDestroy(newStream()));
  }
  OK(cuptiUnsubscribe(subscriber));
  check(cuStreamDestroy(newStream()));
  EXPECT_THAT(heard, ElementsAre(CUPTI_CBID_RESOURCE_CONTEXT_CREATED,
                                 CUPTI_CBID_RESOURCE_STREAM_DESTROY_STARTING,
                                 CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING));
}

TEST_F(Cupti, KnowsItsVersionItsNamesAndItsLimits) {
  uint32_t version = 0;
  OK(cuptiGetVersion(&version));
  EXPECT_EQ(version, CUPTI_API_VERSION);
  const char* name = nullptr;
  OK(cuptiGetCallbackName(CUPTI_CB_DOMAIN_RUNTIME_API,
                          CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, &name));
  EXPECT_STREQ(name, "cudaLaunchKernel_v7000");
  OK(cuptiGetResultString(CUPTI_ERROR_NOT_SUPPORTED, &name));
  EXPECT_STREQ(name, "CUPTI_ERROR_NOT_SUPPORTED");
  EXPECT_EQ(cuptiActivityEnable(CUPTI_ACTIVITY_KIND_PC_SAMPLING), CUPTI_ERROR_NOT_COMPATIBLE);
  EXPECT_THAT(
      messagesOf([] { EXPECT_EQ(cuptiProfilerInitialize(nullptr), CUPTI_ERROR_NOT_SUPPORTED); }),
      testing::HasSubstr("cuptiProfilerInitialize is not supported"));
}

}  // namespace
}  // namespace harness
