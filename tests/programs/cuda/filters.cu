// A fetch with an explicit level goes to the device's sampler, and a plain one may be filtered in
// line. They must agree to the bit, on every format, in every mode, and at awkward places.
#include <cuda_fp16.h>

#include <cmath>
#include <random>
#include <vector>

#include "check.cuh"

constexpr int kPoints = 2048;

enum class Geometry { Row, Plane, Box, Layers };

__device__ bool same(float one, float other) {
  return __float_as_uint(one) == __float_as_uint(other) || (isnan(one) && isnan(other));
}

template <Geometry kGeometry>
__global__ void compare(cudaTextureObject_t texture, const float3* points, int* wrong) {
  const auto [x, y, z] = points[blockIdx.x * blockDim.x + threadIdx.x];
  const int layer = static_cast<int>(threadIdx.x % 7) - 1;
  float4 plain;
  float4 sampled;
  if constexpr (kGeometry == Geometry::Row) {
    plain = tex1D<float4>(texture, x);
    sampled = tex1DLod<float4>(texture, x, 0);
  } else if constexpr (kGeometry == Geometry::Plane) {
    plain = tex2D<float4>(texture, x, y);
    sampled = tex2DLod<float4>(texture, x, y, 0);
  } else if constexpr (kGeometry == Geometry::Box) {
    plain = tex3D<float4>(texture, x, y, z);
    sampled = tex3DLod<float4>(texture, x, y, z, 0);
  } else {
    plain = tex2DLayered<float4>(texture, x, y, layer);
    sampled = tex2DLayeredLod<float4>(texture, x, y, layer, 0);
  }
  if (!same(plain.x, sampled.x) || !same(plain.y, sampled.y) || !same(plain.z, sampled.z) ||
      !same(plain.w, sampled.w)) {
    atomicAdd(wrong, 1);
  }
}

std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed)

/// Near the ties between weights, and a few that are far away or no numbers.
float awkwardCoordinate(float reach) {
  const float tie = static_cast<float>(static_cast<int>(generator() % 8192) - 2048) / 512;
  const float places[] = {tie,
                          std::nextafter(tie, 99.0f),
                          std::nextafter(tie, -99.0f),
                          -1e-30f,
                          0x1p22f,
                          -3e9f,
                          INFINITY,
                          NAN};
  return places[generator() % (generator() % 16 == 0 ? 8 : 3)] * reach;
}

/// Of random bits, so floats have infinities and NaNs among them.
cudaArray_t randomArray(const cudaChannelFormatDesc& format, cudaExtent size, unsigned flags) {
  cudaArray_t array;
  SUCCEED(cudaMalloc3DArray(&array, &format, size, flags));
  size = {size.width, std::max<size_t>(size.height, 1), std::max<size_t>(size.depth, 1)};
  const size_t rowBytes = size.width * (format.x + format.y + format.z + format.w) / 8;
  std::vector<unsigned char> bytes(rowBytes * size.height * size.depth);
  for (unsigned char& byte : bytes) {
    byte = generator() % 8 == 0 ? 0x80 : generator();
  }
  const cudaMemcpy3DParms copy{.srcPtr = {bytes.data(), rowBytes, size.width, size.height},
                               .dstArray = array,
                               .extent = size,
                               .kind = cudaMemcpyHostToDevice};
  SUCCEED(cudaMemcpy3D(&copy));
  return array;
}

template <Geometry kGeometry>
void compareAll(cudaExtent size) {
  auto* points = managed<float3>(kPoints);
  int* wrong = managed<int>(1);
  for (const cudaChannelFormatDesc& format :
       {cudaCreateChannelDesc<float>(), cudaCreateChannelDesc<float4>(),
        cudaCreateChannelDescHalf2(), cudaCreateChannelDesc<unsigned char>(),
        cudaCreateChannelDesc<char4>(), cudaCreateChannelDesc<ushort2>(),
        cudaCreateChannelDesc<short>()}) {
    cudaResourceDesc resource{.resType = cudaResourceTypeArray};
    resource.res.array.array =
        randomArray(format, size, kGeometry == Geometry::Layers ? cudaArrayLayered : 0);
    for (int variant = 0; variant < 8; ++variant) {
      const auto mode = [&](int axis) { return cudaTextureAddressMode((variant + axis) % 4); };
      const cudaTextureDesc sampling{.addressMode = {mode(0), mode(1), mode(2)},
                                     .filterMode = cudaFilterModeLinear,
                                     .readMode = format.f == cudaChannelFormatKindFloat
                                                     ? cudaReadModeElementType
                                                     : cudaReadModeNormalizedFloat,
                                     .borderColor = {0.25f, 0.5f, 0.75f, 0.125f},
                                     .normalizedCoords = variant / 4};
      cudaTextureObject_t texture;
      SUCCEED(cudaCreateTextureObject(&texture, &resource, &sampling, nullptr));
      const float reach = variant < 4 ? 1 : 0.125f;
      for (int index = 0; index < kPoints; ++index) {
        points[index] = {awkwardCoordinate(reach), awkwardCoordinate(reach),
                         awkwardCoordinate(reach)};
      }
      compare<kGeometry><<<kPoints / 128, 128>>>(texture, points, wrong);
      finishKernels();
      EXPECT(*wrong == 0);
    }
  }
}

int main() {
  compareAll<Geometry::Row>({7});
  compareAll<Geometry::Plane>({7, 5});
  compareAll<Geometry::Plane>({1, 1});
  compareAll<Geometry::Box>({7, 5, 3});
  compareAll<Geometry::Layers>({7, 5, 3});
}
