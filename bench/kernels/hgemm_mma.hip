// On the card's own instruction, whose tile is 16 by 16. That is the work of two warps, which are
// one wave on an Instinct. On a Radeon every other wave has nothing to do.
template <typename T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

#if defined(__gfx90a__) || defined(__gfx942__)
constexpr int kHalves = 4;
constexpr int kSums = 4;
#define MULTIPLY(a, b, c) __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, 0, 0, 0)
#define ROW(part, i) (4 * (part) + (i))
#elif defined(__GFX11__)
constexpr int kHalves = 16;
constexpr int kSums = 8;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32
#define ROW(part, i) (2 * (i) + (part))
#elif defined(__GFX12__)
constexpr int kHalves = 8;
constexpr int kSums = 8;
#define MULTIPLY __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12
#define ROW(part, i) (8 * (part) + (i))
#endif

#ifdef MULTIPLY
extern "C" __global__ void hgemm_mma(int n, const _Float16* a, const _Float16* b, float* c) {
  using Halves = Vector<_Float16, kHalves>;
  if (threadIdx.x % 64 >= warpSize) {
    return;
  }
  const int member = threadIdx.x % 16;
  const int part = threadIdx.x % warpSize / 16;
  const int top = blockIdx.y * 16;
  const int left = (blockIdx.x * blockDim.x + threadIdx.x) / 64 * 16;
  a += (top + member) * n + part * kHalves % 16;
  b += (left + member) * n + part * kHalves % 16;
  Vector<float, kSums> sums = {};
  for (int k = 0; k < n; k += 16) {
    sums = MULTIPLY(*(const Halves*)(a + k), *(const Halves*)(b + k), sums);
  }
  for (int i = 0; i < kSums; ++i) {
    c[(top + ROW(part, i)) * n + left + member] = sums[i];
  }
}
#endif
