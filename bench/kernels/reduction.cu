extern "C" __global__ void reduction(int n, const float* values, float* sums) {
  __shared__ float partial[256];
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;
  partial[t] = i < n ? values[i] : 0;
  __syncthreads();
  for (int step = blockDim.x / 2; step > 0; step >>= 1) {
    if (t < step) {
      partial[t] += partial[t + step];
    }
    __syncthreads();
  }
  if (t == 0) {
    sums[blockIdx.x] = partial[0];
  }
}
