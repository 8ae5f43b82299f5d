// Built against the runtimes of CUDA 11, 12 and 13. tests/programs has what needs nvcc.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include <array>
#include <numeric>
#include <thread>

#include "api/kernels.h"

extern "C" cudaError_t cudaStreamQuery_ptsz(cudaStream_t stream);

#if CUDART_VERSION < 12000
// What nvcc 11 emits calls to.
extern "C" {
void** __cudaRegisterFatBinary(const void* image);
void __cudaRegisterFatBinaryEnd(void** library);
void __cudaUnregisterFatBinary(void** library);
void __cudaRegisterFunction(void** library, const void* stub, const char* deviceFunction,
                            const char* name, int threadLimit, uint3* thread, uint3* block,
                            dim3* blockSize, dim3* gridSize, int* warpSize);
void __cudaRegisterTexture(void** library, const textureReference* shadow,
                           const void** deviceAddress, const char* name, int dimensions,
                           int normalized, int external);
}
#endif

namespace {

using testing::ElementsAre;

#define OK(call) ASSERT_EQ(call, cudaSuccess)

class Runtime : public testing::Test {
 public:
  void SetUp() override {
    OK(cudaSetDevice(0));
#if CUDART_VERSION < 12000
    library = __cudaRegisterFatBinary(harness::kKernels);
    __cudaRegisterFunction(library, step, "step", "step", -1, nullptr, nullptr, nullptr, nullptr,
                           nullptr);
    __cudaRegisterTexture(library, &reference, nullptr, "reference", 1, 0, 0);
    __cudaRegisterFatBinaryEnd(library);
#else
    OK(cudaLibraryLoadData(&library, harness::kKernels, nullptr, nullptr, 0, nullptr, nullptr, 0));
    OK(cudaLibraryGetKernel(&step, library, "step"));
#endif
    OK(cudaMalloc(&word, 4));
    OK(cudaMemset(word, 0, 4));
  }

  void TearDown() override {
#if CUDART_VERSION < 12000
    __cudaUnregisterFatBinary(library);
#else
    cudaLibraryUnload(library);
#endif
    cudaDeviceReset();
  }

  cudaError_t launch(void* address, unsigned digit, dim3 block = {}) const {
    std::array<void*, 2> arguments{static_cast<void*>(&address), &digit};
    return cudaLaunchKernel(step, {}, block, arguments.data(), 0, nullptr);
  }

  unsigned digits() const {
    unsigned value = 0;
    EXPECT_EQ(cudaMemcpy(&value, word, 4, cudaMemcpyDefault), cudaSuccess);
    return value;
  }

#if CUDART_VERSION < 12000
  void** library = nullptr;
  textureReference reference{};
  void* step = &reference;  // any address can be a stub
#else
  cudaLibrary_t library = nullptr;
  cudaKernel_t step = nullptr;
#endif
  void* word = nullptr;
};

TEST_F(Runtime, OnlyItsOwnFailuresSetTheLastError) {
  EXPECT_EQ(cuMemFree(1), CUDA_ERROR_INVALID_VALUE);
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);

  harness::Gate gate;
  OK(cudaLaunchHostFunc(nullptr, harness::Gate::block, &gate));
  EXPECT_EQ(cudaStreamQuery(nullptr), cudaErrorNotReady);
  EXPECT_EQ(cudaStreamQuery_ptsz(nullptr), cudaSuccess);
  gate.open();
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(cudaPeekAtLastError(), cudaSuccess);

  EXPECT_EQ(cudaSetDevice(99), cudaErrorInvalidDevice);
  OK(cudaFree(nullptr));
  std::thread([] { EXPECT_EQ(cudaGetLastError(), cudaSuccess); }).join();
  EXPECT_EQ(cudaPeekAtLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaErrorInvalidDevice);
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(Runtime, HasCodesOfItsOwn) {
  unsigned host = 0;
  EXPECT_EQ(launch(word, 1, dim3(2048)), cudaErrorInvalidConfiguration);
  EXPECT_EQ(cudaLaunchKernel(&host, {}, {}, nullptr, 0, nullptr), cudaErrorInvalidDeviceFunction);
  EXPECT_EQ(cudaMemcpyToSymbol(&host, &host, 4), cudaErrorInvalidSymbol);
  EXPECT_EQ(cudaMemcpy(word, &host, 4, static_cast<cudaMemcpyKind>(7)),
            cudaErrorInvalidMemcpyDirection);
  EXPECT_EQ(cudaMemcpy2D(word, 1, &host, 2, 2, 2, cudaMemcpyDefault), cudaErrorInvalidPitchValue);
  EXPECT_STREQ(cudaGetErrorName(cudaErrorInvalidSymbol), "cudaErrorInvalidSymbol");
  EXPECT_STREQ(cudaGetErrorString(cudaErrorInvalidValue), "invalid argument");
  EXPECT_STREQ(cudaGetErrorString(cudaErrorInvalidDeviceFunction), "invalid device function");
  EXPECT_STREQ(cudaGetErrorString(static_cast<cudaError_t>(998)), "unrecognized error code");
}

TEST_F(Runtime, AResetClearsAFault) {
  OK(launch(reinterpret_cast<void*>(64), 1));
  EXPECT_EQ(cudaDeviceSynchronize(), cudaErrorIllegalAddress);
  EXPECT_EQ(cudaMalloc(&word, 4), cudaErrorIllegalAddress);
  OK(cudaDeviceReset());
  OK(cudaMalloc(&word, 4));
  OK(cudaMemset(word, 0, 4));
  OK(launch(word, 3));
  EXPECT_EQ(digits(), 3);
}

TEST_F(Runtime, SharesItsContextsWithTheDriver) {
  std::thread([&] {
    int device = -1;
    CUcontext context = nullptr;
    OK(cudaGetDevice(&device));
    EXPECT_EQ(device, 0);
    OK(cudaSetDevice(1));
    EXPECT_EQ(cuCtxGetDevice(&device), CUDA_SUCCESS);
    EXPECT_EQ(device, 1);
    EXPECT_EQ(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    EXPECT_EQ(cuCtxSetCurrent(context), CUDA_SUCCESS);
    OK(cudaGetDevice(&device));
    EXPECT_EQ(device, 0);
    EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_SUCCESS);
  }).join();
  EXPECT_EQ(digits(), 0);
}

TEST_F(Runtime, PropertiesHaveThisReleasesLayout) {
  int version = 0;
  OK(cudaRuntimeGetVersion(&version));
  EXPECT_EQ(version, CUDART_VERSION);
  cudaDeviceProp properties{};
  OK(cudaGetDeviceProperties(&properties, 0));
  for (const auto& [member, attribute] : {
           std::pair{properties.major, cudaDevAttrComputeCapabilityMajor},
           std::pair{properties.multiProcessorCount, cudaDevAttrMultiProcessorCount},
           std::pair{properties.maxBlocksPerMultiProcessor, cudaDevAttrMaxBlocksPerMultiprocessor},
           std::pair{properties.accessPolicyMaxWindowSize, cudaDevAttrMaxAccessPolicyWindowSize},
#if CUDART_VERSION >= 12000
           std::pair{properties.ipcEventSupported, cudaDevAttrIpcEventSupport},
#endif
       }) {
    int value = 0;
    OK(cudaDeviceGetAttribute(&value, attribute, 0));
    EXPECT_EQ(member, value);
    EXPECT_GT(value, 0);
  }
}

TEST_F(Runtime, TellsPointersApart) {
  const auto typeOf = [](const void* pointer) {
    cudaPointerAttributes attributes{};
    EXPECT_EQ(cudaPointerGetAttributes(&attributes, pointer), cudaSuccess);
    return attributes.type;
  };
  void* pinned = nullptr;
  void* managed = nullptr;
  OK(cudaMallocHost(&pinned, 4));
  OK(cudaMallocManaged(&managed, 4));
  EXPECT_EQ(typeOf(word), cudaMemoryTypeDevice);
  EXPECT_EQ(typeOf(pinned), cudaMemoryTypeHost);
  EXPECT_EQ(typeOf(managed), cudaMemoryTypeManaged);
  EXPECT_EQ(typeOf(this), cudaMemoryTypeUnregistered);
#if CUDART_VERSION < 13000
  OK(cudaMemPrefetchAsync(managed, 4, cudaCpuDeviceId));
#else
  OK(cudaMemPrefetchAsync(managed, 4, {cudaMemLocationTypeHost, 0}, 0));
#endif
  int location = 0;
  OK(cudaMemRangeGetAttribute(&location, 4, cudaMemRangeAttributeLastPrefetchLocation, managed, 4));
  EXPECT_EQ(location, cudaCpuDeviceId);
  OK(cudaMalloc(&managed, 0));
  EXPECT_EQ(managed, nullptr);
}

TEST_F(Runtime, AnArraysWidthCountsTexels) {
  const cudaChannelFormatDesc format =
      cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindSigned);
  cudaArray_t array = nullptr;
  OK(cudaMalloc3DArray(&array, &format, {3, 2, 2}));
  std::array<int, 12> all{};
  std::iota(all.begin(), all.end(), 0);
  const cudaMemcpy3DParms in{.srcPtr = {all.data(), 12, 3, 2},
                             .dstArray = array,
                             .extent = {3, 2, 2},
                             .kind = cudaMemcpyHostToDevice};
  OK(cudaMemcpy3D(&in));
  std::array<int, 4> part{};
  const cudaMemcpy3DParms out{.srcArray = array,
                              .srcPos = {1, 0, 1},
                              .dstPtr = {part.data(), 8, 2, 2},
                              .extent = {2, 2, 1},
                              .kind = cudaMemcpyDeviceToHost};
  OK(cudaMemcpy3D(&out));
  EXPECT_THAT(part, ElementsAre(7, 8, 10, 11));
}

TEST_F(Runtime, ATextureGivesItsDescriptionBack) {
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {word, cudaCreateChannelDesc(16, 16, 0, 0, cudaChannelFormatKindUnsigned),
                         4};
  const cudaTextureDesc sampling{.readMode = cudaReadModeNormalizedFloat, .sRGB = 1};
  cudaTextureObject_t texture = 0;
  OK(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  cudaResourceDesc sameResource{};
  cudaTextureDesc sameSampling{};
  OK(cudaGetTextureObjectResourceDesc(&sameResource, texture));
  OK(cudaGetTextureObjectTextureDesc(&sameSampling, texture));
  EXPECT_EQ(sameResource.res.linear.devPtr, word);
  EXPECT_EQ(sameResource.res.linear.desc.y, 16);
  EXPECT_EQ(sameResource.res.linear.desc.z, 0);
  EXPECT_EQ(sameSampling.readMode, cudaReadModeNormalizedFloat);
  EXPECT_EQ(sameSampling.sRGB, 1);
  OK(cudaDestroyTextureObject(texture));
  resource.res.linear.desc.y = 8;
  EXPECT_EQ(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr),
            cudaErrorInvalidChannelDescriptor);
}

TEST_F(Runtime, BuildsAGraphFromItsOwnStructs) {
  cudaGraph_t graph = nullptr;
  OK(cudaGraphCreate(&graph, 0));
  std::array<cudaGraphNode_t, 3> nodes{};
  const cudaMemsetParams fill{word, 0, 4, 4, 1, 1};
  OK(cudaGraphAddMemsetNode(nodes.data(), graph, nullptr, 0, &fill));
  unsigned digit = 2;
  std::array<void*, 2> arguments{static_cast<void*>(&word), &digit};
  cudaKernelNodeParams kernel{step, {}, {}, 0, arguments.data()};
  OK(cudaGraphAddKernelNode(&nodes[1], graph, nodes.data(), 1, &kernel));
  unsigned result = 0;
  const cudaMemcpy3DParms box{.srcPtr = {word, 4, 4, 1},
                              .dstPtr = {&result, 4, 4, 1},
                              .extent = {4, 1, 1},
                              .kind = cudaMemcpyDeviceToHost};
  size_t count = 0;
#if CUDART_VERSION >= 12000
  cudaGraphNodeParams copy{cudaGraphNodeTypeMemcpy};
  copy.memcpy.copyParams = box;
#endif
#if CUDART_VERSION < 12000
  OK(cudaGraphAddMemcpyNode(&nodes[2], graph, &nodes[1], 1, &box));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, &count));
#elif CUDART_VERSION < 13000
  OK(cudaGraphAddNode(&nodes[2], graph, &nodes[1], 1, &copy));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, &count));
#else
  OK(cudaGraphAddNode(&nodes[2], graph, &nodes[1], nullptr, 1, &copy));
  OK(cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count));
#endif
  EXPECT_EQ(count, 2);
  cudaGraphExec_t executable = nullptr;
  OK(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaDeviceSynchronize());
  EXPECT_EQ(result, 42);

  cudaMemcpy3DParms sameCopy{};
  OK(cudaGraphMemcpyNodeGetParams(nodes[2], &sameCopy));
  EXPECT_EQ(sameCopy.kind, cudaMemcpyDeviceToHost);
  EXPECT_EQ(sameCopy.dstPtr.ptr, &result);
  OK(cudaGraphKernelNodeGetParams(nodes[1], &kernel));
  EXPECT_EQ(kernel.func, step);
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
}

TEST_F(Runtime, InstantiatesAndUpdatesAGraphWithThisReleasesParameters) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaMemsetParams fill{word, 0, 4, 4, 1, 1};
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddMemsetNode(&node, graph, nullptr, 0, &fill));
  cudaGraphExecUpdateResult result = cudaGraphExecUpdateError;
#if CUDART_VERSION < 12000
  std::array<char, 8> log{"stale"};
  OK(cudaGraphInstantiate(&executable, graph, nullptr, log.data(), log.size()));
  EXPECT_STREQ(log.data(), "");
  const auto update = [&] { return cudaGraphExecUpdate(executable, graph, &node, &result); };
#else
  OK(cudaGraphInstantiate(&executable, graph));
  const auto update = [&] {
    cudaGraphExecUpdateResultInfo info{};
    const cudaError_t error = cudaGraphExecUpdate(executable, graph, &info);
    result = info.result;
    return error;
  };
#endif
  fill.value = 5;
  OK(cudaGraphMemsetNodeSetParams(node, &fill));
  OK(update());
  EXPECT_EQ(result, cudaGraphExecUpdateSuccess);
  OK(cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
  EXPECT_EQ(update(), cudaErrorGraphExecUpdateFailure);
  EXPECT_EQ(result, cudaGraphExecUpdateErrorTopologyChanged);
  OK(cudaGraphLaunch(executable, nullptr));
  EXPECT_EQ(digits(), 5);
  OK(cudaGraphExecDestroy(executable));
  OK(cudaGraphDestroy(graph));
}

#if CUDART_VERSION < 12000
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
TEST_F(Runtime, BindingATextureReferenceFailsByName) {
  const cudaChannelFormatDesc format =
      cudaCreateChannelDesc(32, 0, 0, 0, cudaChannelFormatKindFloat);
  testing::internal::CaptureStderr();
  EXPECT_EQ(cudaBindTexture(nullptr, &reference, word, &format, 4), cudaErrorNotSupported);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("cudaBindTexture"));
}

TEST_F(Runtime, FindsTheDriversFunctionsOfItsOwnTime) {
  void* function = nullptr;
  OK(cudaGetDriverEntryPoint("cuGraphExecUpdate", &function, cudaEnableDefault));
  CUgraphExecUpdateResult result = CU_GRAPH_EXEC_UPDATE_SUCCESS;
  CUgraphNode node = nullptr;
  EXPECT_NE(
      reinterpret_cast<decltype(&cuGraphExecUpdate)>(function)(nullptr, nullptr, &node, &result),
      CUDA_SUCCESS);
  EXPECT_EQ(result, CU_GRAPH_EXEC_UPDATE_ERROR);
}
#endif

// This is anywarp's behaviour alone.
TEST_F(Runtime, AMissingFunctionPrintsItsNameOnceAndNeverSucceeds) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(cudaGraphicsUnregisterResource(nullptr), cudaErrorNotSupported);
  EXPECT_EQ(cudaGraphicsUnregisterResource(nullptr), cudaErrorNotSupported);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::MatchesRegex("anywarp: cudaGraphicsUnregisterResource is not [^\n]*\n"));
  EXPECT_EQ(cudaGetLastError(), cudaErrorNotSupported);
}

}  // namespace
