#include <thread>

#include "api/driver_fixture.h"

namespace harness {
namespace {

using Stream = DriverTest;

TEST_F(Stream, TheLegacyStreamAndBlockingStreamsWaitForEachOther) {
  CUstream first = newStream(CU_STREAM_DEFAULT);
  CUstream second = newStream(CU_STREAM_DEFAULT);
  block(first);
  step(first, 1);
  step(nullptr, 2);
  step(second, 3);
  step(nullptr, 4);
  step(CU_STREAM_PER_THREAD, 5);
  EXPECT_EQ(cuStreamQuery(second), CUDA_ERROR_NOT_READY);
  gate.open();
  EXPECT_EQ(digits(), 12345);
}

TEST_F(Stream, ANonBlockingOneWaitsForNoOther) {
  CUstream stream = newStream();
  block(nullptr);
  step(nullptr, 2);
  step(stream, 1);
  check(cuStreamSynchronize(stream));
  gate.open();
  EXPECT_EQ(digits(), 12);
}

TEST_F(Stream, EachThreadHasADefaultStreamOfItsOwn) {
  block(CU_STREAM_PER_THREAD);
  step(CU_STREAM_PER_THREAD, 2);
  std::thread([&] {
    check(cuCtxSetCurrent(context.handle()));
    step(CU_STREAM_PER_THREAD, 1);
    check(cuStreamSynchronize(CU_STREAM_PER_THREAD));
  }).join();
  gate.open();
  EXPECT_EQ(digits(), 12);
}

TEST_F(Stream, RunsWhileTheHostDoesSomethingElse) {
  unsigned* flag = newPinned();
  check(cuStreamWriteValue32(newStream(), reinterpret_cast<CUdeviceptr>(flag), 1, 0));
  while (std::atomic_ref(*flag) == 0) {
    std::this_thread::yield();
  }
  EXPECT_EQ(cuCtxSynchronize(), CUDA_SUCCESS);
}

TEST_F(Stream, DestroyedWithWorkLeftStillDoesIt) {
  CUstream stream = newStream();
  block(stream);
  step(stream, 1);
  check(cuStreamDestroy(stream));
  newStream();
  gate.open();
  EXPECT_EQ(digits(), 1);
}

TEST_F(Stream, WaitsForWhatAnEventStoodForAtTheTime) {
  CUstream first = newStream();
  CUstream second = newStream();
  CUevent event = newEvent(CU_EVENT_DISABLE_TIMING);
  check(cuStreamWaitEvent(second, event, 0));
  block(first);
  step(first, 1);
  check(cuEventRecord(event, first));
  check(cuStreamWaitEvent(second, event, 0));
  EXPECT_EQ(cuEventQuery(event), CUDA_ERROR_NOT_READY);
  check(cuEventRecord(event, newStream()));
  check(cuEventSynchronize(event));
  check(cuEventDestroy(event));
  step(second, 2);
  gate.open();
  EXPECT_EQ(digits(), 12);
}

TEST_F(Stream, EventsMeasureTheTimeBetweenThem) {
  CUevent start = newEvent();
  CUevent end = newEvent();
  float milliseconds = 0;
  EXPECT_EQ(cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_INVALID_HANDLE);
  check(cuEventRecord(start, nullptr));
  check(cuEventSynchronize(start));
  block(nullptr);
  check(cuEventRecord(end, nullptr));
  EXPECT_EQ(cuEventElapsedTime(&milliseconds, start, end), CUDA_ERROR_NOT_READY);
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  gate.open();
  check(cuEventSynchronize(end));
  check(cuEventElapsedTime(&milliseconds, start, end));
  EXPECT_GE(milliseconds, 5);
}

TEST_F(Stream, WaitsForAValueThatHasWrappedAround) {
  const Buffer<unsigned> flag(std::vector{0xFFFFFFF0U});
  CUstream waiter = newStream();
  CUstream writer = newStream();
  check(cuStreamWaitValue32(waiter, flag.address(), 2, CU_STREAM_WAIT_VALUE_GEQ));
  step(waiter, 2);
  step(writer, 1);
  check(cuStreamSynchronize(writer));
  EXPECT_EQ(cuStreamQuery(waiter), CUDA_ERROR_NOT_READY);
  check(cuStreamWriteValue32(writer, flag.address(), 3, 0));
  EXPECT_EQ(digits(), 12);
}

TEST_F(Stream, AfterAFaultACallbackHearsOfItAndAHostFunctionIsSkipped) {
  CUresult heard = CUDA_SUCCESS;
  bool called = false;
  block(nullptr);
  check(kernels.launch("step", {}, CUdeviceptr{32}, 1));
  check(cuLaunchHostFunc(nullptr, [](void* flag) { *static_cast<bool*>(flag) = true; }, &called));
  const auto callback = [](CUstream /*stream*/, CUresult status, void* output) {
    *static_cast<CUresult*>(output) = status;
  };
  check(cuStreamAddCallback(nullptr, callback, &heard, 0));
  gate.open();
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(heard, CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_FALSE(called);
}

}  // namespace
}  // namespace harness
