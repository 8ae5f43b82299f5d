#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "api/ipc_peer.h"

#include "api/driver_fixture.h"

namespace harness {
namespace {

using Interprocess = DriverTest;

constexpr auto kDescriptor = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
constexpr CUmemLocation kDevice{CU_MEM_LOCATION_TYPE_DEVICE, 0};

/// Runs the peer to its end. `whileQueued` runs once the peer has queued its kernel.
void runPeer(const PeerRequest& request, const std::function<void()>& whileQueued = [] {}) {
  std::array<int, 2> input{};
  std::array<int, 2> output{};
  ASSERT_EQ(pipe2(input.data(), O_CLOEXEC) | pipe2(output.data(), O_CLOEXEC), 0);
  ASSERT_EQ(write(input[1], &request, sizeof request), sizeof request);
  fcntl(request.descriptor, F_SETFD, 0);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
  std::string path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("ipc_peer");
  const std::array<char*, 2> arguments{path.data()};
  pid_t child = 0;
  ASSERT_EQ(posix_spawn(&child, path.c_str(), &actions, nullptr, arguments.data(), environ), 0);
  posix_spawn_file_actions_destroy(&actions);
  close(output[1]);
  char none = 0;
  EXPECT_EQ(read(output[0], &none, 1), 0);
  whileQueued();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  for (const int descriptor : {input[0], input[1], output[0], request.descriptor}) {
    close(descriptor);
  }
}

unsigned firstWord(CUdeviceptr address) {
  unsigned value = 0;
  check(cuMemcpyDtoH(&value, address, sizeof value));
  return value;
}

TEST_F(Interprocess, AnotherProcessWritesAnAllocationAfterAnEvent) {
  PeerRequest request{.hasEvent = true};
  CUevent event = newEvent(CU_EVENT_INTERPROCESS | CU_EVENT_DISABLE_TIMING);
  check(cuIpcGetMemHandle(&request.memory, word.address()));
  check(cuIpcGetEventHandle(&request.event, event));
  block(nullptr);
  step(nullptr, 1);
  check(cuEventRecord(event, nullptr));
  runPeer(request, [&] { gate.open(); });
  EXPECT_EQ(digits(), 12);
}

TEST_F(Interprocess, SharingKeepsTheContentsOfAnAllocationAndItsNeighbours) {
  for (int round = 0; round < 2; ++round) {
    const Buffer<unsigned> small(std::vector(3, 1U));
    const Buffer<unsigned> large(std::vector(50000, 3U));
    const Buffer<unsigned> unshared(std::vector(3, 5U));
    PeerRequest first;
    PeerRequest second;
    check(cuIpcGetMemHandle(&first.memory, small.address()));
    check(cuIpcGetMemHandle(&second.memory, large.address()));
    runPeer(first);
    runPeer(second);
    EXPECT_THAT(small.read(), testing::ElementsAre(12, 1, 1));
    EXPECT_EQ(large.read().front(), 32);
    EXPECT_EQ(std::ranges::count(large.read(), 3), 49999);
    EXPECT_THAT(unshared.read(), testing::Each(5));
  }
}

TEST_F(Interprocess, AHandleThatNamesNothingIsRefused) {
  CUdeviceptr address = 0;
  CUipcMemHandle handle{};
  EXPECT_NE(cuIpcOpenMemHandle(&address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS), CUDA_SUCCESS);
  check(cuIpcGetMemHandle(&handle, word.address()));
  EXPECT_EQ(cuIpcOpenMemHandle(&address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS),
            CUDA_ERROR_INVALID_CONTEXT);
}

/// It is recursive, so a GPU has the CPU run it, on a copy of the memory.
constexpr const char* kWriteAndWait = R"(
.version 8.0
.target sm_75
.address_size 64
.func wait(.reg .b64 flag) {
  .reg .b32 %value;
  .reg .pred %p;
  poll: ld.volatile.u32 %value, [flag];
  setp.eq.u32 %p, %value, 1;
  @%p bra poll;
  setp.eq.u32 %p, %value, 3;
  @%p call wait, (flag);
  membar.sys;
  ret;
}
.visible .entry write(.param .u64 words, .param .u64 flag) {
  .reg .b64 %words, %flag;
  ld.param.u64 %words, [words];
  ld.param.u64 %flag, [flag];
  st.volatile.u32 [%words + 4], 0x05000505;
  st.volatile.u32 [%flag], 1;
  call wait, (%flag);
  ret;
})";

TEST_F(Interprocess, AKernelKeepsWhatAnotherProcessWritesBesideIt) {
  const Module module(kWriteAndWait);
  const Buffer<unsigned> words(std::vector(3, 1U));
  PeerRequest request;
  check(cuIpcGetMemHandle(&request.memory, words.address()));
  unsigned* pinned = newPinned();
  const std::atomic_ref flag(*pinned);
  check(module.launch("write", {}, words, pinned));
  while (flag == 0) {
    std::this_thread::yield();
  }
  runPeer(request);
  flag = 2;
  check(cuCtxSynchronize());
  EXPECT_THAT(words.read(), testing::ElementsAre(12, 0x05000505, 1));
}

TEST_F(Interprocess, ADescriptorOfSomethingElseIsRefused) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), 0);
  for (int round = 0; round < 2; ++round) {
    CUmemGenericAllocationHandle memory = 0;
    EXPECT_EQ(cuMemImportFromShareableHandle(&memory, reinterpret_cast<void*>(intptr_t{ends[0]}),
                                             kDescriptor),
              CUDA_ERROR_INVALID_VALUE);
    ASSERT_EQ(write(ends[1], "text", 4), 4);
  }
  std::ranges::for_each(ends, close);
}

TEST_F(Interprocess, APoolsAllocationIsShared) {
  const CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, kDescriptor, kDevice};
  CUmemoryPool pool = nullptr;
  check(cuMemPoolCreate(&pool, &properties));
  CUdeviceptr address = 0;
  check(cuMemAllocFromPoolAsync(&address, 100, pool, nullptr));
  check(cuMemsetD32(address, 1, 1));
  check(cuCtxSynchronize());
  PeerRequest request{PeerRequest::Kind::Pool};
  check(cuMemPoolExportToShareableHandle(&request.descriptor, pool, kDescriptor, 0));
  check(cuMemPoolExportPointer(&request.pointer, address));
  runPeer(request);
  EXPECT_EQ(firstWord(address), 12);
  check(cuMemFree(address));
  check(cuMemPoolDestroy(pool));
}

TEST_F(Interprocess, APointerIsImportedOnlyIntoItsOwnPool) {
  const CUmemPoolProps properties{CU_MEM_ALLOCATION_TYPE_PINNED, kDescriptor, kDevice};
  std::array<CUmemoryPool, 2> imported{};
  std::array<CUmemPoolPtrExportData, 2> pointers{};
  for (const unsigned index : {0, 1}) {
    CUmemoryPool pool = nullptr;
    CUdeviceptr address = 0;
    int descriptor = -1;
    check(cuMemPoolCreate(&pool, &properties));
    check(cuMemAllocFromPoolAsync(&address, 100, pool, nullptr));
    check(cuMemsetD32(address, 7 + index, 1));
    check(cuCtxSynchronize());
    check(cuMemPoolExportToShareableHandle(&descriptor, pool, kDescriptor, 0));
    check(cuMemPoolExportPointer(&pointers.at(index), address));
    check(cuMemPoolImportFromShareableHandle(
        &imported.at(index), reinterpret_cast<void*>(intptr_t{descriptor}), kDescriptor, 0));
    close(descriptor);
  }
  for (const unsigned index : {0, 1}) {
    CUdeviceptr address = 0;
    EXPECT_EQ(cuMemPoolImportPointer(&address, imported.at(1 - index), &pointers.at(index)),
              CUDA_ERROR_INVALID_VALUE);
    check(cuMemPoolImportPointer(&address, imported.at(index), &pointers.at(index)));
    EXPECT_EQ(firstWord(address), 7 + index);
  }
}

TEST_F(Interprocess, MappedMemoryIsShared) {
  const CUmemAllocationProp properties{CU_MEM_ALLOCATION_TYPE_PINNED, kDescriptor, kDevice};
  PeerRequest request{PeerRequest::Kind::Mapping};
  size_t& bytes = request.bytes;
  check(cuMemGetAllocationGranularity(&bytes, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUmemGenericAllocationHandle memory = 0;
  CUdeviceptr address = 0;
  check(cuMemCreate(&memory, bytes, &properties, 0));
  check(cuMemAddressReserve(&address, bytes, 0, 0, 0));
  check(cuMemMap(address, bytes, 0, memory, 0));
  const CUmemAccessDesc access{kDevice, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(cuMemSetAccess(address, bytes, &access, 1));
  check(cuMemsetD32(address, 1, 1));
  check(cuCtxSynchronize());
  int supported = 0;
  check(cuDeviceGetAttribute(&supported,
                             CU_DEVICE_ATTRIBUTE_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR_SUPPORTED, 0));
  ASSERT_EQ(cuMemExportToShareableHandle(&request.descriptor, memory, kDescriptor, 0),
            supported != 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_SUPPORTED);
  if (supported != 0) {
    runPeer(request);
    EXPECT_EQ(firstWord(address), 12);
  }
  check(cuMemUnmap(address, bytes));
  check(cuMemRelease(memory));
  check(cuMemAddressFree(address, bytes));
}

}  // namespace
}  // namespace harness
