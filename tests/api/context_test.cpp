#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "api/driver_fixture.h"

namespace harness {
namespace {

using Context = DriverTest;
using testing::HasSubstr;

CUcontext current() {
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context));
  return context;
}

TEST_F(Context, PopMakesThePreviousOneCurrentAndFailsOnAnEmptyStack) {
  const OwnContext second;
  std::thread([&] {
    EXPECT_EQ(current(), nullptr);
    EXPECT_EQ(cuCtxPopCurrent(nullptr), CUDA_ERROR_INVALID_CONTEXT);
    check(cuCtxPushCurrent(context.handle()));
    check(cuCtxPushCurrent(second.handle()));
    CUcontext popped = nullptr;
    check(cuCtxPopCurrent(&popped));
    EXPECT_EQ(popped, second.handle());
    EXPECT_EQ(current(), context.handle());
    check(cuCtxPopCurrent(nullptr));
    EXPECT_EQ(current(), nullptr);
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_ERROR_INVALID_CONTEXT);
  }).join();
}

TEST_F(Context, DestroyedOnAnotherThreadSaysSo) {
  const OwnContext doomed;
  std::thread([&] { check(cuCtxDestroy(doomed.handle())); }).join();
  EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_CONTEXT_IS_DESTROYED);
  check(cuCtxPopCurrent(nullptr));
}

TEST_F(Context, TakesItsMemoryAndStreamsWithIt) {
  size_t before = 0;
  size_t after = 0;
  size_t total = 0;
  check(cuMemGetInfo(&before, &total));
  CUstream stream = nullptr;
  {
    const OwnContext other;
    CUdeviceptr address = 0;
    check(cuMemAlloc(&address, 64 << 20));
    stream = newStream();
  }
  check(cuMemGetInfo(&after, &total));
  EXPECT_EQ(after, before);
  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(Context, ThePrimaryOneIsActiveWhileRetained) {
  const auto active = [] {
    unsigned flags = 0;
    int state = 0;
    check(cuDevicePrimaryCtxGetState(1, &flags, &state));
    return state != 0;
  };
  CUcontext first = nullptr;
  CUcontext second = nullptr;
  EXPECT_FALSE(active());
  check(cuDevicePrimaryCtxRetain(&first, 1));
  check(cuDevicePrimaryCtxRetain(&second, 1));
  EXPECT_EQ(first, second);
  EXPECT_EQ(current(), context.handle());
  check(cuDevicePrimaryCtxRelease(1));
  EXPECT_TRUE(active());
  check(cuDevicePrimaryCtxRelease(1));
  EXPECT_FALSE(active());
  EXPECT_EQ(cuDevicePrimaryCtxRelease(1), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(Context, AFaultSticksToItAloneAndIsPrintedOnce) {
  {
    const OwnContext faulty;
    const Module module(kKernels);
    const std::string messages = messagesOf([&] {
      check(module.launch("step", {}, CUdeviceptr{16}, 1));
      EXPECT_EQ(cuCtxSynchronize(), CUDA_ERROR_ILLEGAL_ADDRESS);
    });
    EXPECT_THAT(messages, HasSubstr("step"));
    CUdeviceptr address = 0;
    EXPECT_EQ(messagesOf([&] { EXPECT_EQ(cuMemAlloc(&address, 4), CUDA_ERROR_ILLEGAL_ADDRESS); }),
              "");
  }
  step(nullptr, 1);
  EXPECT_EQ(digits(), 1);
}

TEST_F(Context, ReachesAPeersMemory) {
  const OwnContext peer(1);
  const Module module(kKernels);
  EXPECT_EQ(cuCtxDisablePeerAccess(context.handle()), CUDA_ERROR_PEER_ACCESS_NOT_ENABLED);
  check(cuCtxEnablePeerAccess(context.handle(), 0));
  EXPECT_EQ(cuCtxEnablePeerAccess(context.handle(), 0), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
  module.run("step", {}, {}, word, 4);
  const Buffer<unsigned> copy(1);
  check(cuMemcpyPeer(copy.address(), peer.handle(), word.address(), context.handle(), 4));
  EXPECT_EQ(copy.read()[0], 4);
  int ordinal = -1;
  check(cuPointerGetAttribute(&ordinal, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, copy.address()));
  EXPECT_EQ(ordinal, 1);
}

TEST_F(Context, WaitsForAnEventWithAllItsStreams) {
  CUstream stream = newStream();
  CUevent event = newEvent();
  block(stream);
  check(cuCtxRecordEvent(context.handle(), event));
  const OwnContext other;
  CUstream earlier = newStream();
  check(cuCtxWaitEvent(other.handle(), event));
  EXPECT_EQ(cuStreamQuery(earlier), CUDA_ERROR_NOT_READY);
  gate.open();
  check(cuCtxSynchronize());
}

TEST_F(Context, IsRefusedInAForkedChild) {
  const pid_t child = fork();
  if (child == 0) {
    _exit(cuCtxSynchronize() == CUDA_ERROR_NOT_INITIALIZED ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Device, IsFoundAgainByItsBusId) {
  check(cuInit(0));
  std::array<char, 32> id{};
  check(cuDeviceGetPCIBusId(id.data(), id.size(), 1));
  CUdevice device = -1;
  check(cuDeviceGetByPCIBusId(&device, id.data()));
  EXPECT_EQ(device, 1);
  EXPECT_EQ(cuDeviceGet(&device, 99), CUDA_ERROR_INVALID_DEVICE);
}

TEST(Driver, GivesTheFunctionOfTheVersionAskedFor) {
  CUdriverProcAddressQueryResult status{};
  const auto find = [&](const char* name, int version, cuuint64_t flags = 0) {
    void* function = nullptr;
    check(cuGetProcAddress(name, &function, version, flags, &status));
    return function;
  };
  EXPECT_NE(find("cuCtxCreate", 12000), find("cuCtxCreate", 13000));
  EXPECT_NE(find("cuStreamQuery", 13000),
            find("cuStreamQuery", 13000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM));
  EXPECT_EQ(find("cuMemAllocAsync", 11000), nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT);
  EXPECT_EQ(find("cuNothing", 13000), nullptr);
  EXPECT_EQ(status, CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);

  const OwnContext context;
  CUdeviceptr address = 0;
  check(reinterpret_cast<decltype(&cuMemAlloc)>(find("cuMemAlloc", 12000))(&address, 4));
  check(cuMemFree(address));
}

TEST(Driver, NamesItsErrors) {
  const char* text = nullptr;
  check(cuGetErrorName(CUDA_ERROR_INVALID_PTX, &text));
  EXPECT_STREQ(text, "CUDA_ERROR_INVALID_PTX");
  check(cuGetErrorString(CUDA_ERROR_OUT_OF_MEMORY, &text));
  EXPECT_STREQ(text, "out of memory");
  check(cuGetErrorString(CUDA_ERROR_FILE_NOT_FOUND, &text));
  EXPECT_STREQ(text, "file not found");
  EXPECT_EQ(cuGetErrorName(static_cast<CUresult>(998), &text), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(text, nullptr);
}

}  // namespace
}  // namespace harness
