// Expected values are worked out from "Texture Fetching" in the CUDA C++ Programming Guide.
#include <cuda_fp16.h>

#include <vector>

#include "check.cuh"

template <typename Function>
__global__ void evaluate(Function function, float* result) {
  *result = function();
}

template <typename Function>
float onDevice(Function function) {
  static auto* const result = managed<float>(1);
  evaluate<<<1, 1>>>(function, result);
  finishKernels();
  return *result;
}

#define ON_DEVICE(...) onDevice([=] __device__() -> float { return __VA_ARGS__; })

template <typename Texel>
void upload(cudaArray_t array, cudaExtent size, std::vector<Texel> texels) {
  size = {size.width, std::max<size_t>(size.height, 1), std::max<size_t>(size.depth, 1)};
  const cudaMemcpy3DParms copy{
      .srcPtr = {texels.data(), size.width * sizeof(Texel), size.width, size.height},
      .dstArray = array,
      .extent = size,
      .kind = cudaMemcpyHostToDevice};
  SUCCEED(cudaMemcpy3D(&copy));
}

template <typename Texel = float>
cudaResourceDesc arrayOf(cudaExtent size, const std::vector<Texel>& texels, unsigned flags = 0,
                         cudaChannelFormatDesc format = cudaCreateChannelDesc<Texel>()) {
  cudaResourceDesc resource{.resType = cudaResourceTypeArray};
  SUCCEED(cudaMalloc3DArray(&resource.res.array.array, &format, size, flags));
  upload(resource.res.array.array, size, texels);
  return resource;
}

cudaTextureObject_t textureOf(const cudaResourceDesc& resource,
                              const cudaTextureDesc& sampling = {}) {
  cudaTextureObject_t texture;
  SUCCEED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
  return texture;
}

void addressModes() {
  const cudaResourceDesc row = arrayOf({4}, {10, 20, 30, 40});
  const auto at = [&](cudaTextureAddressMode mode, int normalized, float x) {
    const auto texture =
        textureOf(row, {.addressMode = {mode}, .borderColor = {7}, .normalizedCoords = normalized});
    return ON_DEVICE(tex1D<float>(texture, x));
  };
  EXPECT(at(cudaAddressModeClamp, 0, 1.9f) == 20);
  EXPECT(at(cudaAddressModeClamp, 0, -5) == 10 && at(cudaAddressModeClamp, 0, 1e30f) == 40);
  EXPECT(at(cudaAddressModeWrap, 0, 5) == 40);
  EXPECT(at(cudaAddressModeWrap, 1, 1.3f) == 20 && at(cudaAddressModeWrap, 1, -0.1f) == 40);
  EXPECT(at(cudaAddressModeMirror, 1, 1.3f) == 30 && at(cudaAddressModeMirror, 1, -0.3f) == 20);
  EXPECT(at(cudaAddressModeBorder, 0, -0.1f) == 7 && at(cudaAddressModeBorder, 0, 4) == 7);
}

void filtering() {
  const cudaTextureDesc linear{.filterMode = cudaFilterModeLinear};
  const auto row = textureOf(arrayOf({2}, {0, 256}), linear);
  EXPECT(ON_DEVICE(tex1D<float>(row, 0.75f)) == 64);
  EXPECT(ON_DEVICE(tex1D<float>(row, 0.8f)) == 77);  // the weight has eight bits
  const auto plane = textureOf(arrayOf({2, 2}, {0, 4, 8, 28}, cudaArrayTextureGather), linear);
  EXPECT(ON_DEVICE(tex2D<float>(plane, 1, 0.75f)) == 6);
  EXPECT(ON_DEVICE(tex2Dgather<float4>(plane, 1, 1).x) == 8);
  EXPECT(ON_DEVICE(tex2Dgather<float4>(plane, 1, 1).z) == 4);
  const auto box = textureOf(arrayOf({2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, 7}), linear);
  EXPECT(ON_DEVICE(tex3D<float>(box, 0.5f, 1.5f, 1.25f)) == 5);
}

void formats() {
  const cudaTextureDesc normalized{.readMode = cudaReadModeNormalizedFloat};
  const cudaResourceDesc bytes = arrayOf<char2>({1}, {{-128, 127}});
  const auto raw = textureOf(bytes);
  const auto scaled = textureOf(bytes, normalized);
  EXPECT(ON_DEVICE(tex1D<char2>(raw, 0).x) == -128);
  EXPECT(ON_DEVICE(tex1D<float2>(scaled, 0).x) == -1 && ON_DEVICE(tex1D<float2>(scaled, 0).y) == 1);
  const auto packed = textureOf(arrayOf<uchar2>({3}, {{1, 2}, {3, 4}, {5, 6}}));
  EXPECT(ON_DEVICE(tex1D<uchar2>(packed, 1).y) == 4 && ON_DEVICE(tex1D<uchar2>(packed, 9).x) == 5);
  const auto words = textureOf(arrayOf<ushort4>({1}, {{0, 0, 0, 13107}}), normalized);
  EXPECT(ON_DEVICE(tex1D<float4>(words, 0).w) == 0.2f);
  const auto halves =
      textureOf(arrayOf<__half>({1}, {__half(1.5f)}, 0, cudaCreateChannelDescHalf()));
  EXPECT(ON_DEVICE(tex1D<float>(halves, 0)) == 1.5f);
}

void linearMemory() {
  int* values = managed<int>(256);
  values[2] = 5;
  values[3] = 9;
  values[129] = 6;
  cudaResourceDesc resource{.resType = cudaResourceTypeLinear};
  resource.res.linear = {values, cudaCreateChannelDesc<int>(), 3 * sizeof(int)};
  const auto buffer = textureOf(resource);
  EXPECT(ON_DEVICE(tex1Dfetch<int>(buffer, 2)) == 5 && ON_DEVICE(tex1Dfetch<int>(buffer, 3)) == 0);
  resource.resType = cudaResourceTypePitch2D;
  resource.res.pitch2D = {values, cudaCreateChannelDesc<int>(), 2, 2, 512};
  const auto pitched = textureOf(resource);
  EXPECT(ON_DEVICE(tex2D<int>(pitched, 9, 9)) == 6);
}

void layersAndFaces() {
  const auto layers = textureOf(arrayOf({2, 1, 3}, {0, 1, 2, 3, 4, 5}, cudaArrayLayered));
  EXPECT(ON_DEVICE(tex2DLayered<float>(layers, 1, 0, 1)) == 3);
  EXPECT(ON_DEVICE(tex2DLayered<float>(layers, 0, 0, 9)) == 4);
  std::vector<float> texels;
  while (texels.size() < 2 * 6 * 4) {
    texels.push_back(texels.size());
  }
  const auto cubes = textureOf(arrayOf({2, 2, 12}, texels, cudaArrayCubemap | cudaArrayLayered));
  const auto at = [=](float x, float y, float z) {
    return ON_DEVICE(texCubemapLayered<float>(cubes, x, y, z, 1)) - 24;
  };
  EXPECT(at(2, 1, -1) == 1 && at(-2, 1, -1) == 4 && at(1, 2, -1) == 9);
  EXPECT(at(1, -2, -1) == 15 && at(1, -1, 2) == 19 && at(1, -1, -2) == 22);
}

void mipmaps() {
  cudaResourceDesc resource{.resType = cudaResourceTypeMipmappedArray};
  const cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
  SUCCEED(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &format, {4, 4}, 3));
  for (size_t level = 0, side = 4; level < 3; ++level, side /= 2) {
    cudaArray_t array;
    SUCCEED(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    upload(array, {side, side}, std::vector<float>(side * side, 8 * level));
  }
  cudaTextureDesc sampling{.normalizedCoords = 1, .maxMipmapLevelClamp = 9};
  const auto nearest = textureOf(resource, sampling);
  sampling.mipmapFilterMode = cudaFilterModeLinear;
  const auto blended = textureOf(resource, sampling);
  EXPECT(ON_DEVICE(tex2DLod<float>(nearest, 0.5f, 0.5f, 0.75f)) == 8);
  EXPECT(ON_DEVICE(tex2DLod<float>(blended, 0.5f, 0.5f, 1.25f)) == 10);
  EXPECT(ON_DEVICE(tex2DLod<float>(blended, 0.5f, 0.5f, 7)) == 16);
  EXPECT(ON_DEVICE(tex2DGrad<float>(blended, 0.5f, 0.5f, {0.1f, 0}, {0, 0.5f})) == 8);
}

__global__ void useOtherForms(cudaTextureObject_t texture, cudaSurfaceObject_t surface, int* out) {
  asm("txq.height.b32 %0, [%1];" : "=r"(out[0]) : "l"(texture));
  asm("suq.width.b32 %0, [%1];" : "=r"(out[1]) : "l"(surface));
  asm("tex.2d.v4.s32.s32 {%0, %1, %2, %3}, [%4, {%5, %5}], {-1, 0};"
      : "=r"(out[2]), "=r"(out[3]), "=r"(out[4]), "=r"(out[5])
      : "l"(texture), "r"(1));
  asm volatile("sured.b.add.2d.u32.trap [%0, {%1, %1}], %2;"
               :
               : "l"(surface), "r"(0), "r"(100)
               : "memory");
}

void surfaces() {
  const cudaResourceDesc resource =
      arrayOf<int>({3, 2}, {1, 2, 3, 4, 5, 6}, cudaArraySurfaceLoadStore);
  cudaSurfaceObject_t surface;
  SUCCEED(cudaCreateSurfaceObject(&surface, &resource));
  int* out = managed<int>(6);
  useOtherForms<<<1, 1>>>(textureOf(resource), surface, out);
  finishKernels();
  EXPECT(out[0] == 2 && out[1] == 3 && out[2] == 4);
  EXPECT(ON_DEVICE(surf2Dread<int>(surface, 0, 0)) == 101);
  EXPECT(ON_DEVICE(surf2Dwrite(50, surface, 4, 1), surf2Dread<int>(surface, 4, 1)) == 50);
  EXPECT(ON_DEVICE(surf2Dwrite(9, surface, 12, 0, cudaBoundaryModeZero),
                   surf2Dread<int>(surface, 12, 0, cudaBoundaryModeZero)) == 0);
  EXPECT(ON_DEVICE(surf2Dread<int>(surface, -4, 7, cudaBoundaryModeClamp)) == 4);
  evaluate<<<1, 1>>>([=] __device__() { return surf2Dread<int>(surface, 12, 0); },
                     managed<float>(1));
  EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
}

int main() {
  addressModes();
  filtering();
  formats();
  linearMemory();
  layersAndFaces();
  mipmaps();
  surfaces();
}
