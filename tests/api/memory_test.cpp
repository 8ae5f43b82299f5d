#include <numeric>

#include "api/driver_fixture.h"

namespace harness {
namespace {

using Memory = DriverTest;
using testing::Each;
using testing::ElementsAre;

constexpr CUmemAllocationProp kOnDevice{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                        .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};

TEST_F(Memory, RefusesWhatItCannotGiveAndCarriesOn) {
  CUdeviceptr address = 1;
  EXPECT_EQ(cuMemAlloc(&address, 0), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemAlloc(&address, size_t{1} << 50), CUDA_ERROR_OUT_OF_MEMORY);
  EXPECT_EQ(cuMemAlloc(&address, SIZE_MAX), CUDA_ERROR_OUT_OF_MEMORY);
  check(cuMemAlloc(&address, 100));
  EXPECT_EQ(address % 256, 0);
  EXPECT_EQ(cuMemFree(address + 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemFreeHost(reinterpret_cast<void*>(address)), CUDA_ERROR_INVALID_VALUE);
  check(cuMemFree(address));
  EXPECT_EQ(cuMemFree(address), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Memory, ACopyOrFillPastTheEndTouchesNothing) {
  const Buffer<unsigned> buffer(4);
  std::array<unsigned, 5> host{1, 2, 3, 4, 5};
  EXPECT_EQ(cuMemcpyHtoD(buffer.address(), host.data(), 20), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemcpyDtoH(host.data(), buffer.address() + 4, SIZE_MAX), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD32(buffer.address(), 1, 5), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cuMemsetD32(buffer.address() + 2, 1, 1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_THAT(buffer.read(), Each(0));
}

TEST_F(Memory, FillsRowsAndLeavesTheirPadding) {
  const Buffer<uint16_t> buffer(8);
  check(cuMemsetD2D16(buffer.address(), 8, 0x1234, 3, 2));
  EXPECT_THAT(buffer.read(), ElementsAre(0x1234, 0x1234, 0x1234, 0, 0x1234, 0x1234, 0x1234, 0));
}

TEST_F(Memory, CopiesABoxThroughAnArray) {
  const CUDA_ARRAY3D_DESCRIPTOR shape{4, 4, 4, CU_AD_FORMAT_UNSIGNED_INT8, 1};
  CUarray array = nullptr;
  check(cuArray3DCreate(&array, &shape));
  std::array<uint8_t, 64> all{};
  std::iota(all.begin(), all.end(), 0);
  const CUDA_MEMCPY3D in{.srcMemoryType = CU_MEMORYTYPE_HOST,
                         .srcHost = all.data(),
                         .srcPitch = 4,
                         .srcHeight = 4,
                         .dstMemoryType = CU_MEMORYTYPE_ARRAY,
                         .dstArray = array,
                         .WidthInBytes = 4,
                         .Height = 4,
                         .Depth = 4};
  check(cuMemcpy3D(&in));
  const Buffer<uint8_t> box(8);
  CUDA_MEMCPY3D out{.srcXInBytes = 1,
                    .srcY = 2,
                    .srcZ = 1,
                    .srcMemoryType = CU_MEMORYTYPE_ARRAY,
                    .srcArray = array,
                    .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                    .dstDevice = box.address(),
                    .dstPitch = 2,
                    .dstHeight = 2,
                    .WidthInBytes = 2,
                    .Height = 2,
                    .Depth = 2};
  check(cuMemcpy3D(&out));
  EXPECT_THAT(box.read(), ElementsAre(25, 26, 29, 30, 41, 42, 45, 46));
  out.srcY = 3;
  EXPECT_EQ(cuMemcpy3D(&out), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Memory, MipmapLevelsHalveDownToOneTexel) {
  const CUDA_ARRAY3D_DESCRIPTOR shape{10, 3, 0, CU_AD_FORMAT_FLOAT, 4};
  CUmipmappedArray mipmap = nullptr;
  check(cuMipmappedArrayCreate(&mipmap, &shape, 99));
  CUarray level = nullptr;
  CUDA_ARRAY_DESCRIPTOR got{.Format = CU_AD_FORMAT_FLOAT};
  check(cuMipmappedArrayGetLevel(&level, mipmap, 2));
  check(cuArrayGetDescriptor(&got, level));
  EXPECT_EQ(got.Width, 2);
  EXPECT_EQ(got.Height, 1);
  EXPECT_EQ(cuMipmappedArrayGetLevel(&level, mipmap, 4), CUDA_ERROR_INVALID_VALUE);
}

// Which calls wait: a call that waited behind the gate would never return.

TEST_F(Memory, DeviceToDeviceCopiesAndDeviceFillsDoNotWait) {
  const Buffer<unsigned> source(1);
  block(nullptr);
  check(cuMemsetD32(source.address(), 9, 1));
  check(cuMemcpyDtoD(word.address(), source.address(), 4));
  EXPECT_EQ(cuStreamQuery(nullptr), CUDA_ERROR_NOT_READY);
  gate.open();
  EXPECT_EQ(digits(), 9);
}

TEST_F(Memory, AnAsynchronousCopyReadsPinnedMemoryInItsTurn) {
  unsigned* pinned = newPinned();
  block(nullptr);
  check(cuMemcpyHtoDAsync(word.address(), pinned, 4, nullptr));
  *pinned = 6;
  gate.open();
  EXPECT_EQ(digits(), 6);
}

TEST_F(Memory, AnAsynchronousCopyHasReadPageableMemoryWhenItReturns) {
  unsigned pageable = 3;
  block(nullptr);
  check(cuMemcpyHtoDAsync(word.address(), &pageable, 4, nullptr));
  pageable = 4;
  gate.open();
  EXPECT_EQ(digits(), 3);
}

TEST_F(Memory, TheseHaveFinishedWhenTheyReturn) {
  constexpr size_t kWords = 1 << 20;
  const Buffer<unsigned> device(kWords);
  unsigned* pinned = newPinned(kWords);
  std::vector<unsigned> pageable(kWords);
  CUdeviceptr managed = 0;
  check(cuMemAllocManaged(&managed, device.bytes(), CU_MEM_ATTACH_GLOBAL));

  check(cuMemsetD32(device.address(), 1, kWords));
  check(cuMemcpyDtoHAsync(pageable.data(), device.address(), device.bytes(), nullptr));
  EXPECT_EQ(pageable.back(), 1);
  check(cuMemcpyDtoH(pinned, device.address(), device.bytes()));
  EXPECT_EQ(pinned[kWords - 1], 1);
  check(cuMemsetD32(reinterpret_cast<CUdeviceptr>(pinned), 2, kWords));
  EXPECT_EQ(pinned[kWords - 1], 2);
  check(cuMemsetD32(managed, 3, kWords));
  EXPECT_EQ(reinterpret_cast<unsigned*>(managed)[kWords - 1], 3);
  check(cuMemcpyHtoD(device.address(), pinned, device.bytes()));
  pinned[kWords - 1] = 0;
  EXPECT_EQ(device.read().back(), 2);
}

TEST_F(Memory, RegisteredMemoryIsReachedByKernels) {
  std::vector<unsigned> host(1024);
  check(cuMemHostRegister(host.data(), 4096, CU_MEMHOSTREGISTER_DEVICEMAP));
  EXPECT_EQ(cuMemHostRegister(&host[1], 4, 0), CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
  CUdeviceptr address = 0;
  check(cuMemHostGetDevicePointer(&address, &host[2], 0));
  kernels.run("step", {}, {}, address, 8);
  EXPECT_EQ(host[2], 8);
  check(cuMemHostUnregister(host.data()));
  EXPECT_EQ(cuMemHostUnregister(host.data()), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

TEST_F(Memory, AnUnknownPointerHasEmptyAttributes) {
  unsigned type = 9;
  const auto unknown = reinterpret_cast<CUdeviceptr>(&type);
  CUpointer_attribute attribute = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
  EXPECT_EQ(cuPointerGetAttribute(&type, attribute, unknown), CUDA_ERROR_INVALID_VALUE);
  void* output = &type;
  check(cuPointerGetAttributes(1, &attribute, &output, unknown));
  EXPECT_EQ(type, 0);
  check(cuPointerGetAttributes(1, &attribute, &output, word.address() + 3));
  EXPECT_EQ(type, CU_MEMORYTYPE_DEVICE);
}

TEST_F(Memory, MappingsAliasAndLieEndToEnd) {
  size_t size = 0;
  check(cuMemGetAllocationGranularity(&size, &kOnDevice, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
  CUdeviceptr base = 0;
  check(cuMemAddressReserve(&base, size_t{32} << 30, 0, 0, 0));
  CUmemGenericAllocationHandle memory = 0;
  EXPECT_EQ(cuMemCreate(&memory, size + 1, &kOnDevice, 0), CUDA_ERROR_INVALID_VALUE);
  check(cuMemCreate(&memory, size, &kOnDevice, 0));
  check(cuMemMap(base, size, 0, memory, 0));
  check(cuMemMap(base + size, size, 0, memory, 0));
  EXPECT_EQ(cuMemMap(base, size, 0, memory, 0), CUDA_ERROR_INVALID_VALUE);
  check(cuMemRelease(memory));
  const CUmemAccessDesc access{kOnDevice.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  check(cuMemSetAccess(base, 2 * size, &access, 1));

  check(cuMemsetD32(base + size - 4, 1, 2));
  kernels.run("step", {}, {}, base, 2);
  std::array<unsigned, 2> seam{};
  check(cuMemcpyDtoH(seam.data(), base + size - 4, 8));
  EXPECT_THAT(seam, ElementsAre(1, 12));
  EXPECT_EQ(cuMemcpyDtoH(seam.data(), base + 2 * size - 4, 8), CUDA_ERROR_INVALID_VALUE);

  EXPECT_EQ(cuMemAddressFree(base, size_t{32} << 30), CUDA_ERROR_INVALID_VALUE);
  check(cuMemUnmap(base, 2 * size));
  check(cuMemAddressFree(base, size_t{32} << 30));
}

}  // namespace
}  // namespace harness
