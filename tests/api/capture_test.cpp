#include <thread>

#include "api/driver_fixture.h"

namespace harness {
namespace {

class Capture : public DriverTest {
 public:
  void begin(CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL) const {
    check(cuStreamBeginCapture(stream, mode));
  }

  CUresult tryEnd() { return cuStreamEndCapture(stream, &graph); }

  CUgraph end() {
    check(tryEnd());
    return graph;
  }

  static void order(CUstream first, CUstream second) {
    CUevent event = newEvent();
    check(cuEventRecord(event, first));
    check(cuStreamWaitEvent(second, event, 0));
  }

  CUstream stream = newStream(CU_STREAM_DEFAULT);
  CUgraph graph = nullptr;
};

TEST_F(Capture, RecordsWorkAcrossStreamsWithoutRunningIt) {
  CUstream side = newStream();
  unsigned* result = newPinned();
  begin();
  check(cuMemsetD32Async(word.address(), 1, 1, stream));
  order(stream, side);
  step(side, 2);
  check(kernels.launch("nothing", {.stream = stream}));
  order(side, stream);
  step(stream, 3);
  check(cuMemcpyDtoHAsync(result, word.address(), 4, stream));
  size_t edges = 0;
  check(cuGraphGetEdges(end(), nullptr, nullptr, nullptr, &edges));
  EXPECT_EQ(edges, 5);
  EXPECT_EQ(digits(), 0);

  CUgraphExec executable = instantiate(graph);
  check(cuGraphDestroy(graph));
  check(cuGraphLaunch(executable, side));
  check(cuGraphLaunch(executable, side));
  check(cuGraphExecDestroy(executable));
  EXPECT_EQ(digits(), 123);
  EXPECT_EQ(*result, 123);
}

TEST_F(Capture, EveryStreamMustBeJoined) {
  CUstream side = newStream();
  begin();
  order(stream, side);
  step(side, 1);
  EXPECT_EQ(tryEnd(), CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
  step(side, 2);
  EXPECT_EQ(digits(), 2);
}

TEST_F(Capture, WhatItCannotExpressSpoilsIt) {
  const auto expectSpoiledBy = [&](CUresult expected, auto call) {
    begin();
    EXPECT_EQ(call(), expected);
    CUstreamCaptureStatus status{};
    check(cuStreamIsCapturing(stream, &status));
    EXPECT_EQ(status, CU_STREAM_CAPTURE_STATUS_INVALIDATED);
    EXPECT_EQ(kernels.launch("nothing", {.stream = stream}), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    EXPECT_EQ(tryEnd(), CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    EXPECT_EQ(graph, nullptr);
  };
  CUdeviceptr address = 0;
  CUevent outside = newEvent();
  check(cuEventRecord(outside, newStream()));
  constexpr CUresult kUnsupported = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  expectSpoiledBy(kUnsupported, [&] { return cuStreamSynchronize(stream); });
  expectSpoiledBy(kUnsupported, [&] { return cuCtxSynchronize(); });
  expectSpoiledBy(kUnsupported, [&] { return cuMemAlloc(&address, 4); });
  expectSpoiledBy(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                  [&] { return kernels.launch("nothing", {}); });
  expectSpoiledBy(CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                  [&] { return cuStreamWaitEvent(stream, outside, 0); });
  EXPECT_EQ(cuStreamBeginCapture(nullptr, CU_STREAM_CAPTURE_MODE_GLOBAL), kUnsupported);
  EXPECT_EQ(tryEnd(), CUDA_ERROR_ILLEGAL_STATE);
}

TEST_F(Capture, TheModesSayWhoMayAllocate) {
  CUdeviceptr address = 0;
  begin(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL);
  std::thread([&] {
    check(cuCtxSetCurrent(context.handle()));
    EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_SUCCESS);
  }).join();
  CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
  check(cuThreadExchangeStreamCaptureMode(&mode));
  EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_SUCCESS);
  check(cuThreadExchangeStreamCaptureMode(&mode));
  end();
}

TEST_F(Capture, UpdatesAnExecutableOfTheSameShape) {
  const auto captured = [&](std::initializer_list<unsigned> steps) {
    begin();
    for (const unsigned digit : steps) {
      step(stream, digit);
    }
    return end();
  };
  CUgraphExec executable = instantiate(captured({1, 2}));
  CUgraph same = captured({3, 4});
  CUgraph longer = captured({5, 6, 7});
  block(stream);
  check(cuGraphLaunch(executable, stream));
  CUgraphExecUpdateResultInfo info{};
  check(cuGraphExecUpdate(executable, same, &info));
  EXPECT_EQ(cuGraphExecUpdate(executable, longer, &info), CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
  EXPECT_EQ(info.result, CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED);
  check(cuGraphLaunch(executable, newStream()));
  gate.open();
  EXPECT_EQ(digits(), 1234);
}

TEST_F(Capture, AllocationsBecomeNodesThatShareMemoryInTurn) {
  std::array<CUdeviceptr, 3> addresses{};
  begin();
  check(cuMemAllocAsync(addresses.data(), 4096, stream));
  check(cuMemFreeAsync(addresses[0], stream));
  check(cuMemAllocAsync(&addresses[1], 4096, stream));
  check(cuMemAllocAsync(&addresses[2], 4096, stream));
  check(cuMemsetD32Async(addresses[2], 8, 1, stream));
  check(cuMemFreeAsync(addresses[1], stream));
  CUgraphExec executable = instantiate(end());
  EXPECT_EQ(addresses[0], addresses[1]);
  EXPECT_NE(addresses[1], addresses[2]);

  check(cuGraphLaunch(executable, stream));
  EXPECT_EQ(cuGraphLaunch(executable, stream), CUDA_ERROR_INVALID_VALUE);
  check(cuMemFreeAsync(addresses[2], stream));
  check(cuGraphLaunch(executable, stream));
  check(cuGraphExecDestroy(executable));
  check(cuGraphDestroy(graph));
  check(cuMemcpyDtoD(word.address(), addresses[2], 4));
  check(cuMemFree(addresses[2]));
  EXPECT_EQ(digits(), 8);
}

}  // namespace
}  // namespace harness
