// A language model's normalization: a block of 256 threads to a row, four floats to a load.
extern "C" __global__ void rms_norm_float4(int quads, const float4* gains, const float4* in,
                                           float4* out) {
  __shared__ float warpSums[8];
  in += blockIdx.x * quads;
  out += blockIdx.x * quads;
  float sum = 0;
  for (int i = threadIdx.x; i < quads; i += blockDim.x) {
    const float4 v = in[i];
    sum += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
#pragma unroll
  for (int offset = 16; offset > 0; offset >>= 1) {
    sum += __shfl_xor_sync(~0u, sum, offset);
  }
  if ((threadIdx.x & 31) == 0) {
    warpSums[threadIdx.x >> 5] = sum;
  }
  __syncthreads();
  sum = warpSums[threadIdx.x & 7];
#pragma unroll
  for (int offset = 4; offset > 0; offset >>= 1) {
    sum += __shfl_xor_sync(~0u, sum, offset);
  }
  const float scale = rsqrtf(sum / (4 * quads) + 1e-6f);
  for (int i = threadIdx.x; i < quads; i += blockDim.x) {
    const float4 v = in[i];
    const float4 g = gains[i];
    out[i] =
        make_float4(v.x * scale * g.x, v.y * scale * g.y, v.z * scale * g.z, v.w * scale * g.w);
  }
}
