// Each block of 256 threads sorts 512 keys.
extern "C" __global__ void bitonic_sort(const unsigned* in, unsigned* out) {
  __shared__ unsigned keys[512];
  const int t = threadIdx.x;
  const int first = blockIdx.x * 512;
  keys[t] = in[first + t];
  keys[t + 256] = in[first + t + 256];
  for (int run = 2; run <= 512; run <<= 1) {
    for (int stride = run / 2; stride > 0; stride >>= 1) {
      __syncthreads();
      const int low = 2 * t - (t & (stride - 1));
      const unsigned a = keys[low];
      const unsigned b = keys[low + stride];
      if ((a > b) == ((low & run) == 0)) {
        keys[low] = b;
        keys[low + stride] = a;
      }
    }
  }
  __syncthreads();
  out[first + t] = keys[t];
  out[first + t + 256] = keys[t + 256];
}
