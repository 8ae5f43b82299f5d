// D = A B + C for small integers, by each matrix instruction. All four are floats by rows, one
// block after another. The places of their elements are from AMD's matrix instruction calculator.
#include "device.h"

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

struct Bfloat {};
struct Fp8 {};
struct Nibble {};

/// An operand's registers, from the N elements that at(n) gives.
template <class Registers, class T, int N, class At>
Registers gather(At at) {
  constexpr int kBits = 8 * sizeof(Registers) / N;
  unsigned char bytes[sizeof(Registers)] = {};
#pragma unroll
  for (int n = 0; n < N; ++n) {
    const float x = at(n);
    if constexpr (__is_same(T, Nibble)) {
      bytes[n / 2] |= (int(x) & 15) << (4 * (n % 2));
    } else if constexpr (__is_same(T, Bfloat)) {
      __builtin_memcpy(&bytes[2 * n], (const char*)&x + 2, 2);
#if defined(__gfx942__) || defined(__gfx1201__)
    } else if constexpr (__is_same(T, Fp8)) {
      bytes[n] = __builtin_amdgcn_cvt_pk_fp8_f32(x, 0, 0, false);
#endif
    } else {
      const T value = x;
      __builtin_memcpy(&bytes[n * kBits / 8], &value, sizeof value);
    }
  }
  return __builtin_bit_cast(Registers, bytes);
}

/// A lane holds N elements of A and of B, and R of the result. In the formulas, l is the lane and n
/// the element; `block` and `k` place an input, and `row` is a result's, counted through all
/// blocks.
#define PRODUCT(name, M, K, In, T, N, Out, R, block, k, row, call)                            \
  KERNEL name(Global<const float> A, Global<const float> B, Global<float> D) {                \
    const int l = lane();                                                                     \
    const In a = gather<In, T, N>([&](int n) { return A[((block) * M + l % M) * K + (k)]; }); \
    const In b = gather<In, T, N>([&](int n) { return B[((block) * K + (k)) * M + l % M]; }); \
    Vector<Out, R> c;                                                                         \
    for (int n = 0; n < R; ++n) {                                                             \
      c[n] = D[(row) * M + l % M];                                                            \
    }                                                                                         \
    const auto d = call;                                                                      \
    for (int n = 0; n < R; ++n) {                                                             \
      D[(row) * M + l % M] = d[n];                                                            \
    }                                                                                         \
  }

using Half4 = Vector<_Float16, 4>;
using Half8 = Vector<_Float16, 8>;
using Half16 = Vector<_Float16, 16>;
using Short4 = Vector<short, 4>;
using Short8 = Vector<short, 8>;
using Short16 = Vector<short, 16>;
using Int2 = Vector<int, 2>;
using Int4 = Vector<int, 4>;
using Float2 = Vector<float, 2>;

// The names are of the form KIND_M_K_BLOCKS.
// clang-format off
#if defined(__gfx90a__) || defined(__gfx942__)
#define MFMA(name) __builtin_amdgcn_mfma_##name(a, b, c, 0, 0, 0)
#define ROW_16 (16 * (n / 4) + 4 * (l / 16) + n % 4)
#define ROW_32 (8 * (n / 4) + 4 * (l / 32) + n % 4)
PRODUCT(f16_16_16_1, 16, 16, Half4, _Float16, 4, float, 4, 0, 4 * (l / 16) + n, ROW_16, MFMA(f32_16x16x16f16))
PRODUCT(f16_32_8_1, 32, 8, Half4, _Float16, 4, float, 16, 0, 4 * (l / 32) + n, ROW_32, MFMA(f32_32x32x8f16))
PRODUCT(f16_32_4_2, 32, 4, Half4, _Float16, 4, float, 32, l / 32, n, ROW_32, MFMA(f32_32x32x4f16))
PRODUCT(f16_4_4_16, 4, 4, Half4, _Float16, 4, float, 4, l / 4, n, l / 4 * 4 + n, MFMA(f32_4x4x4f16))
PRODUCT(bf16_16_16_1, 16, 16, Short4, Bfloat, 4, float, 4, 0, 4 * (l / 16) + n, ROW_16, MFMA(f32_16x16x16bf16_1k))
PRODUCT(f32_16_4_1, 16, 4, float, float, 1, float, 4, 0, l / 16, ROW_16, MFMA(f32_16x16x4f32))
PRODUCT(f32_16_1_4, 16, 1, float, float, 1, float, 16, l / 16, 0, ROW_16, MFMA(f32_16x16x1f32))
PRODUCT(f64_16_4_1, 16, 4, double, double, 1, double, 4, 0, l / 16, 4 * n + l / 16, MFMA(f64_16x16x4f64))
PRODUCT(f64_4_4_4, 4, 4, double, double, 1, double, 1, l / 4 % 4, l / 16, l / 4 % 4 * 4 + l / 16,
        (Vector<double, 1>(__builtin_amdgcn_mfma_f64_4x4x4f64(a, b, c[0], 0, 0, 0))))
#endif
#ifdef __gfx90a__
PRODUCT(i8_16_16_1, 16, 16, int, int8_t, 4, int, 4, 0, 4 * (l / 16) + n, ROW_16, MFMA(i32_16x16x16i8))
#elif defined(__gfx942__)
PRODUCT(i8_16_32_1, 16, 32, long, int8_t, 8, int, 4, 0, 8 * (l / 16) + n, ROW_16, MFMA(i32_16x16x32_i8))
PRODUCT(fp8_32_16_1, 32, 16, long, Fp8, 8, float, 16, 0, 8 * (l / 32) + n, ROW_32, MFMA(f32_32x32x16_fp8_fp8))
PRODUCT(xf32_16_8_1, 16, 8, Float2, float, 2, float, 4, 0, 2 * (l / 16) + n, ROW_16, MFMA(f32_16x16x8_xf32))
#elif defined(__gfx1100__)
#define WMMA(name, ...) __builtin_amdgcn_wmma_##name##_w32(__VA_ARGS__)
#define ROW (2 * n + l / 16)
PRODUCT(f16_16_16_1, 16, 16, Half16, _Float16, 16, float, 8, 0, n, ROW, WMMA(f32_16x16x16_f16, a, b, c))
PRODUCT(bf16_16_16_1, 16, 16, Short16, Bfloat, 16, float, 8, 0, n, ROW, WMMA(f32_16x16x16_bf16, a, b, c))
PRODUCT(i8_16_16_1, 16, 16, Int4, int8_t, 16, int, 8, 0, n, ROW, WMMA(i32_16x16x16_iu8, true, a, true, b, c, false))
PRODUCT(i4_16_16_1, 16, 16, Int2, Nibble, 16, int, 8, 0, n, ROW, WMMA(i32_16x16x16_iu4, true, a, true, b, c, false))
PRODUCT(halves_16_16_1, 16, 16, Half16, _Float16, 16, _Float16, 8, 0, n, ROW,
        Half16(WMMA(f16_16x16x16_f16, a, b, c.s0011223344556677, true)).odd)
PRODUCT(unrepeated, 16, 16, Half16, _Float16, 16, float, 8, 0, n ^ l / 16, ROW, WMMA(f32_16x16x16_f16, a, b, c))
#elif defined(__gfx1201__)
#define WMMA(name, ...) __builtin_amdgcn_wmma_##name##_w32_gfx12(__VA_ARGS__)
#define ROW (8 * (l / 16) + n)
#define K_16 (8 * (n / 4) + 4 * (l / 16) + n % 4)
PRODUCT(f16_16_16_1, 16, 16, Half8, _Float16, 8, float, 8, 0, K_16, ROW, WMMA(f32_16x16x16_f16, a, b, c))
PRODUCT(bf16_16_16_1, 16, 16, Short8, Bfloat, 8, float, 8, 0, K_16, ROW, WMMA(f32_16x16x16_bf16, a, b, c))
PRODUCT(halves_16_16_1, 16, 16, Half8, _Float16, 8, _Float16, 8, 0, K_16, ROW, WMMA(f16_16x16x16_f16, a, b, c))
PRODUCT(fp8_16_16_1, 16, 16, Int2, Fp8, 8, float, 8, 0, ROW, ROW, WMMA(f32_16x16x16_fp8_fp8, a, b, c))
PRODUCT(i8_16_16_1, 16, 16, Int2, int8_t, 8, int, 8, 0, ROW, ROW, WMMA(i32_16x16x16_iu8, true, a, true, b, c, false))
PRODUCT(i4_16_32_1, 16, 32, Int2, Nibble, 16, int, 8, 0, 16 * (l / 16) + n, ROW, WMMA(i32_16x16x32_iu4, true, a, true, b, c, false))
#endif
// clang-format on
