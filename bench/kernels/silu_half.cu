#include <cuda_fp16.h>

// A gated activation, on values stored in half precision.
extern "C" __global__ void silu_half(int n, const __half* gates, const __half* values,
                                     __half* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) {
    const float gate = __half2float(gates[i]);
    out[i] = __float2half(gate / (1.0f + expf(-gate)) * __half2float(values[i]));
  }
}
