// Compressed sparse rows, a warp to a row.
extern "C" __global__ void spmv(int rows, const int* starts, const int* columns,
                                const float* values, const float* x, float* y) {
  const int lane = threadIdx.x & 31;
  const int row = (blockIdx.x * blockDim.x + threadIdx.x) >> 5;
  float sum = 0;
  if (row < rows) {
    const int end = starts[row + 1];
    for (int j = starts[row] + lane; j < end; j += 32) {
      sum += values[j] * x[columns[j]];
    }
  }
#pragma unroll
  for (int offset = 16; offset > 0; offset >>= 1) {
    sum += __shfl_xor_sync(~0u, sum, offset);
  }
  if (lane == 0 && row < rows) {
    y[row] = sum;
  }
}
