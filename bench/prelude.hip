// The few names of CUDA's that HIP lacks or spells otherwise. It follows HIP's own header.
#define INFINITY __builtin_inff()
#define __shfl_xor_sync(members, value, offset) __shfl_xor(value, offset)

__device__ inline int __dp4a(int a, int b, int sum) {
  return amd_mixed_dot(__builtin_bit_cast(char4, a), __builtin_bit_cast(char4, b), sum, false);
}
