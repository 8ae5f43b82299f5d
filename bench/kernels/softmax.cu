// A warp to a row.
extern "C" __global__ void softmax(int columns, const float* in, float* out) {
  const int lane = threadIdx.x & 31;
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) >> 5;
  in += row * columns;
  out += row * columns;
  float peak = -INFINITY;
  for (int i = lane; i < columns; i += 32) {
    peak = fmaxf(peak, in[i]);
  }
#pragma unroll
  for (int offset = 16; offset > 0; offset >>= 1) {
    peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, offset));
  }
  float sum = 0;
  for (int i = lane; i < columns; i += 32) {
    const float weight = expf(in[i] - peak);
    out[i] = weight;
    sum += weight;
  }
#pragma unroll
  for (int offset = 16; offset > 0; offset >>= 1) {
    sum += __shfl_xor_sync(~0u, sum, offset);
  }
  const float scale = 1.0f / sum;
  for (int i = lane; i < columns; i += 32) {
    out[i] *= scale;
  }
}
