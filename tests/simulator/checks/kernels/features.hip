// What no portable source asks for: moves between lanes, modes, approximations and small floats.
#include "device.h"

#define MOVE(name, ...)                             \
  KERNEL name(Global<int> out) {                    \
    int x = 100 + lane();                           \
    asm volatile("" : "+v"(x)); /* in lane 5 too */ \
    [[maybe_unused]] const int old = -1;            \
    if (lane() != 5) {                              \
      out[lane()] = __VA_ARGS__;                    \
    }                                               \
  }
#define DPP(name, control, rows, banks, zeroes) \
  MOVE(name, __builtin_amdgcn_update_dpp(old, x, control, rows, banks, zeroes))

DPP(quadReverse, 0x1b, 15, 15, false)
DPP(rowLeft3, 0x103, 15, 15, false)
DPP(rowRight2OrZero, 0x112, 15, 15, true)
DPP(rowRotate1Masked, 0x121, 2, 5, false)
DPP(rowMirror, 0x140, 15, 15, false)
DPP(halfMirror, 0x141, 15, 15, false)
MOVE(addedToLeft, x + __builtin_amdgcn_update_dpp(0, x, 0x111, 15, 15, true))
MOVE(pulled, __builtin_amdgcn_ds_bpermute(4 * (3 * lane() + 1), x))
MOVE(pushed, __builtin_amdgcn_ds_permute(4 * (lane() + 3), x))
MOVE(swizzledBits, __builtin_amdgcn_ds_swizzle(x, 0x1b | 2 << 5 | 17 << 10))
MOVE(swizzledQuad, __builtin_amdgcn_ds_swizzle(x, 0x801b))
MOVE(readLanes, __builtin_amdgcn_readlane(x, 7) + __builtin_amdgcn_readfirstlane(x))
MOVE(counted,
     __builtin_amdgcn_mbcnt_hi(__builtin_amdgcn_ballot_w64(x % 2) >> 32,
                               __builtin_amdgcn_mbcnt_lo(__builtin_amdgcn_ballot_w64(x % 2), 0)))
#ifdef __GFX9__
DPP(waveRight, 0x138, 15, 15, false)
DPP(broadcast15, 0x142, 10, 15, false)
DPP(broadcast31, 0x143, 12, 15, false)
#else
DPP(rowShare3, 0x153, 15, 15, false)
DPP(rowXor6, 0x166, 15, 15, false)
MOVE(reversed8, __builtin_amdgcn_mov_dpp8(x, 0x053977))
MOVE(otherRow, __builtin_amdgcn_permlanex16(old, x, 0x76543210, 0xfedcba98, false, false))
MOVE(ownRowFetched, __builtin_amdgcn_permlane16(old, x, 0x89abcdef, 0x01234567, true, false))
#endif

#ifdef __GFX9__
#define FMA_F16 "v_fma_f16 %0, %1, %2, %3"
#else
#define FMA_F16 "v_pk_fma_f16 %0, %1, %2, %3"
#endif

/// The result of an instruction under the first word's mode, for each of 64 triples.
#define UNDER_MODE(name, Result, T, instruction)                                        \
  KERNEL name(Global<const uint32_t> mode, Global<const T> in, Global<Result> out) {    \
    const uint32_t i = 64 * group() + item();                                           \
    Result result;                                                                      \
    asm volatile("s_setreg_b32 hwreg(1, 0, 8), %4\ns_nop 3\n" instruction               \
                 "\ns_setreg_imm32_b32 hwreg(1, 0, 8), 0xf0"                            \
                 : "=v"(result)                                                         \
                 : "v"(in[3 * i]), "v"(in[3 * i + 1]), "v"(in[3 * i + 2]), "s"(*mode)); \
    out[i] = result;                                                                    \
  }

UNDER_MODE(fusedFloats, float, float, "v_fma_f32 %0, %1, %2, %3")
UNDER_MODE(fusedDoubles, double, double, "v_fma_f64 %0, %1, %2, %3")
UNDER_MODE(fusedHalves, uint32_t, uint32_t, FMA_F16)
UNDER_MODE(narrowed, float, double, "v_cvt_f32_f64 %0, %1")
UNDER_MODE(fromUnsigned, float, uint32_t, "v_cvt_f32_u32 %0, %1")

#define APPROXIMATE(name, T, builtin)                  \
  KERNEL name(Global<T> values) {                      \
    const uint32_t i = 64 * group() + item();          \
    values[i] = __builtin_amdgcn_##builtin(values[i]); \
  }

APPROXIMATE(reciprocal, float, rcpf)
APPROXIMATE(root, float, sqrtf)
APPROXIMATE(inverseRoot, float, rsqf)
APPROXIMATE(power, float, exp2f)
APPROXIMATE(logarithm, float, logf)
APPROXIMATE(sine, float, sinf)
APPROXIMATE(cosine, float, cosf)
APPROXIMATE(doubleReciprocal, double, rcp)

#if defined(__gfx942__) || defined(__gfx1201__)
/// Each of the 256 codes of both formats as a float, and a little more than that as a code again.
KERNEL smallFloats(Global<float> values, Global<int> codes) {
  const int code = item();
  const float fp8 = __builtin_amdgcn_cvt_f32_fp8(code << 16, 2);
  const float bf8 = __builtin_amdgcn_cvt_pk_f32_bf8(code << 24, true)[1];
  values[code] = fp8;
  values[256 + code] = bf8;
  codes[code] = __builtin_amdgcn_cvt_pk_bf8_f32(
      0, bf8 * 1.01F, __builtin_amdgcn_cvt_pk_fp8_f32(fp8 * 1.01F, 0, 0, false), true);
}
#endif
