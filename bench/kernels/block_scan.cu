// Hillis and Steele's inclusive scan, within each block.
extern "C" __global__ void block_scan(const int* in, int* out) {
  __shared__ int sums[256];
  const int t = threadIdx.x;
  const int i = blockIdx.x * blockDim.x + t;
  sums[t] = in[i];
  __syncthreads();
  for (int reach = 1; reach < blockDim.x; reach <<= 1) {
    const int earlier = t >= reach ? sums[t - reach] : 0;
    __syncthreads();
    sums[t] += earlier;
    __syncthreads();
  }
  out[i] = sums[t];
}
