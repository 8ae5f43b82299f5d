// CUDA's names in OpenCL C. With a few rewrites by translate.py, the peers run the very same
// source.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define __device__ static inline
#define __shared__ local
#define __syncthreads() barrier(CLK_LOCAL_MEM_FENCE)
#define __shfl_xor_sync(members, value, offset) sub_group_shuffle_xor(value, offset)
#define __umulhi mul_hi
#define atomicAdd atomic_add
#define make_float4 (float4)
#define expf exp
#define fabsf fabs
#define fmaxf fmax
#define logf log
#define rsqrtf rsqrt
#define sqrtf sqrt

#undef __half
typedef ushort __half;

static inline float __half2float(__half bits) { return vload_half(0, (const private half*)&bits); }

static inline __half __float2half(float value) {
  __half bits;
  vstore_half(value, 0, (private half*)&bits);
  return bits;
}

static inline int __dp4a(int a, int b, int sum) {
  const int4 products = convert_int4(as_char4(a)) * convert_int4(as_char4(b));
  return sum + products.x + products.y + products.z + products.w;
}
