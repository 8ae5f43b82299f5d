// A matrix of 8-bit weights, with a scale for each 32, times a vector. A warp to a row.
extern "C" __global__ void matvec_dp4a(int words, const int* weights, const float* scales,
                                       const int* x, float* y) {
  const int lane = threadIdx.x & 31;
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) >> 5;
  weights += row * words;
  scales += row * (words / 8);
  float sum = 0;
  for (int i = 2 * lane; i < words; i += 64) {
    const int product = __dp4a(weights[i + 1], x[i + 1], __dp4a(weights[i], x[i], 0));
    sum += scales[i / 8] * product;
  }
#pragma unroll
  for (int offset = 16; offset > 0; offset >>= 1) {
    sum += __shfl_xor_sync(~0u, sum, offset);
  }
  if (lane == 0) {
    y[row] = sum;
  }
}
