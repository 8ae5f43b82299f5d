#include "compiler/cpu/x86/operations.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <numbers>

namespace anywarp::compiler {
namespace {

using llvm::Value;
using Builder = llvm::IRBuilderBase;
using Operands = llvm::ArrayRef<Value*>;
namespace x86 = llvm::Intrinsic;

constexpr const char* kAvx512 = "+avx512f,+avx512bw,+avx512dq,+avx512vl";
constexpr uint32_t kCurrentRounding = 4;
constexpr uint32_t kNoExceptions = 8;

Value* real(Value* like, double value) { return llvm::ConstantFP::get(like->getType(), value); }

/// Calls an AVX-512 intrinsic whose operands go on with a pass-through value, a mask and `after`.
Value* unmasked(Builder& ir, x86::ID id, Operands operands, Operands after = {}) {
  llvm::SmallVector<Value*> all(operands);
  all.append({real(operands[0], 0), ir.getInt16(0xffff)});
  llvm::append_range(all, after);
  return ir.CreateIntrinsic(id, all);
}

/// One Newton step from 14 bits.
Value* reciprocalRoot(Builder& ir, Operands in) {
  Value* estimate = unmasked(ir, x86::x86_avx512_rsqrt14_ps_512, in);
  Value* error = ir.CreateFMA(ir.CreateFMul(in[0], estimate), estimate, real(estimate, -1));
  Value* refined = ir.CreateFMA(ir.CreateFMul(estimate, real(estimate, -0.5)), error, estimate);
  // At 0 and infinity the estimate is exact, and the correction is a NaN. This takes the estimate
  // for each class of number but the positive finite ones.
  constexpr uint32_t kClassesThatKeepTheEstimate = 0x00110111;
  return ir.CreateIntrinsic(
      x86::x86_avx512_mask_fixupimm_ps_512,
      {refined, estimate, ir.CreateVectorSplat(16, ir.getInt32(kClassesThatKeepTheEstimate)),
       ir.getInt32(0), ir.getInt16(0xffff), ir.getInt32(kCurrentRounding)});
}

template <int kLeastExponent>
Value* exp2(Builder& ir, Operands in) {
  Value* x = in[0];
  Value* current = ir.getInt32(kCurrentRounding);
  Value* fraction =
      unmasked(ir, x86::x86_avx512_mask_reduce_ps_512, {x, ir.getInt32(kNoExceptions)}, current);
  Value* power = real(x, 0.00015353362);
  for (const double coefficient :
       {0.0013398875, 0.00961843692, 0.0555033237, 0.240226477, std::numbers::ln2, 1.0}) {
    power = ir.CreateFMA(power, fraction, real(x, coefficient));
  }
  // Masked off, a result that vanishes is spared the slow path of an underflow.
  Value* remains = ir.CreateBitCast(ir.CreateFCmpUGE(x, real(x, kLeastExponent)), ir.getInt16Ty());
  return ir.CreateIntrinsic(x86::x86_avx512_mask_scalef_ps_512,
                            {power, ir.CreateFSub(x, fraction), real(x, 0), remains, current});
}

Value* flushSubnormal(Builder& ir, Operands in) {
  // A processor that is flushing classes a subnormal as zero, but a select would still pass it on.
  constexpr uint32_t kSubnormalOrZero = 0x26;
  Value* vanishes =
      ir.CreateIntrinsic(x86::x86_avx512_fpclass_ps_512, {in[0], ir.getInt32(kSubnormalOrZero)});
  return ir.CreateSelect(vanishes, ir.CreateCopySign(real(in[0], 0), in[0]), in[0]);
}

/// The processor gives the least integer for all that is out of range, and for NaN.
Value* truncateToInteger(Builder& ir, Operands in) {
  Value* x = in[0];
  llvm::Type* type = x->getType()->getWithNewType(ir.getInt32Ty());
  Value* converted = type->getPrimitiveSizeInBits() == 256
                         ? ir.CreateIntrinsic(x86::x86_avx_cvtt_ps2dq_256, {x})
                         : ir.CreateIntrinsic(x86::x86_avx512_mask_cvttps2dq_512,
                                              {x, llvm::Constant::getNullValue(type),
                                               ir.getInt16(0xffff), ir.getInt32(kCurrentRounding)});
  Value* isTooGreat = ir.CreateSExt(ir.CreateFCmpOGE(x, real(x, 0x1p31)), type);
  return ir.CreateAnd(ir.CreateXor(converted, isTooGreat),
                      ir.CreateSExt(ir.CreateFCmpORD(x, x), type));
}

/// VNNI multiplies unsigned by signed bytes. Flipping a byte's top bit changes its kind and moves
/// it by 128, which a second product takes back.
X86Operation byteProduct(const char* features, unsigned vectorBytes, bool aSigned, bool bSigned) {
  const x86::ID id =
      vectorBytes == 64 ? x86::x86_avx512_vpdpbusd_512 : x86::x86_avx512_vpdpbusd_256;
  return {features, vectorBytes, [=](Builder& ir, Operands in) {
            auto* bytes = llvm::FixedVectorType::get(ir.getInt8Ty(), vectorBytes);
            const auto dot = [&](Value* sum, Value* unsignedBytes, Value* signedBytes) {
              return ir.CreateIntrinsic(id, {sum, ir.CreateBitCast(unsignedBytes, bytes),
                                             ir.CreateBitCast(signedBytes, bytes)});
            };
            if (aSigned != bSigned) {
              return static_cast<Value*>(dot(in[2], in[aSigned ? 1 : 0], in[aSigned ? 0 : 1]));
            }
            Value* top = llvm::ConstantInt::get(in[0]->getType(), 0x80808080);
            Value* zero = llvm::Constant::getNullValue(top->getType());
            Value* flipped = ir.CreateXor(in[0], top);
            return aSigned ? ir.CreateSub(dot(in[2], flipped, in[1]), dot(zero, top, in[1]))
                           : ir.CreateSub(dot(in[2], in[1], flipped), dot(zero, in[1], top));
          }};
}

/// Without VNNI, for signed bytes. A byte is its low bits less its top bit, and neither part's
/// pairs of products saturate. Nor does the negative of their sum, which is at most 2^15.
Value* signedByteProduct(Builder& ir, Operands in) {
  const unsigned size = in[0]->getType()->getPrimitiveSizeInBits() / 8;
  auto* bytes = llvm::FixedVectorType::get(ir.getInt8Ty(), size);
  const auto pairs = [&](uint8_t part) {
    return ir.CreateIntrinsic(
        size == 64 ? x86::x86_avx512_pmaddubs_w_512 : x86::x86_avx2_pmadd_ub_sw,
        {ir.CreateAnd(ir.CreateBitCast(in[0], bytes), part), ir.CreateBitCast(in[1], bytes)});
  };
  const auto sumOf = [&](Value* halves) {
    return ir.CreateIntrinsic(size == 64 ? x86::x86_avx512_pmaddw_d_512 : x86::x86_avx2_pmadd_wd,
                              {halves, llvm::ConstantInt::get(halves->getType(), 1)});
  };
  // As with quantized weights of four bits.
  if (llvm::MaskedValueIsZero(in[0], llvm::APInt(32, 0x80808080),
                              ir.GetInsertBlock()->getDataLayout())) {
    return ir.CreateAdd(in[2], sumOf(pairs(0x7F)));
  }
  return ir.CreateSub(in[2], sumOf(ir.CreateSub(pairs(0x80), pairs(0x7F))));
}

/// For the other kinds: the even bytes as 16-bit numbers, and then the odd ones.
X86Operation byteProductByHalves(const char* features, unsigned vectorBytes, bool aSigned,
                                 bool bSigned) {
  if (aSigned && bSigned) {
    return {features, vectorBytes, signedByteProduct};
  }
  const x86::ID id = vectorBytes == 64 ? x86::x86_avx512_pmaddw_d_512 : x86::x86_avx2_pmadd_wd;
  return {features, vectorBytes, [=](Builder& ir, Operands in) {
            const auto bytes = [&](Value* word, unsigned raise, bool isSigned) {
              auto* halves = llvm::FixedVectorType::get(ir.getInt16Ty(), vectorBytes / 2);
              Value* raised = ir.CreateShl(ir.CreateBitCast(word, halves), raise);
              return isSigned ? ir.CreateAShr(raised, 8) : ir.CreateLShr(raised, 8);
            };
            Value* sum = in[2];
            for (const unsigned raise : {8, 0}) {
              sum = ir.CreateAdd(sum, ir.CreateIntrinsic(id, {bytes(in[0], raise, aSigned),
                                                              bytes(in[1], raise, bSigned)}));
            }
            return sum;
          }};
}

/// Of two pairs of signed numbers of 16 bits, which came from bytes. It is no operation of thread
/// IR, but one that `block-products` asks for.
X86Operation pairProduct(const char* features, unsigned vectorBytes, x86::ID id, bool adds) {
  return {features, vectorBytes, [=](Builder& ir, Operands in) -> Value* {
            auto* halves = llvm::FixedVectorType::get(ir.getInt16Ty(), vectorBytes / 2);
            Value* a = ir.CreateBitCast(in[0], halves);
            Value* b = ir.CreateBitCast(in[1], halves);
            return adds ? ir.CreateIntrinsic(id, {in[2], a, b})
                        : ir.CreateAdd(in[2], ir.CreateIntrinsic(id, {a, b}));
          }};
}

/// Of four unsigned bytes and four signed ones, in two sums of 16 bits that wrap round. Two
/// products must not overflow. It is for `small-products`.
X86Operation shortProduct(const char* features, unsigned vectorBytes, x86::ID id) {
  return {features, vectorBytes, [=](Builder& ir, Operands in) {
            auto* bytes = llvm::FixedVectorType::get(ir.getInt8Ty(), vectorBytes);
            Value* pairs = ir.CreateIntrinsic(
                id, {ir.CreateBitCast(in[0], bytes), ir.CreateBitCast(in[1], bytes)});
            return ir.CreateBitCast(ir.CreateAdd(ir.CreateBitCast(in[2], pairs->getType()), pairs),
                                    in[2]->getType());
          }};
}

using Table = llvm::StringMap<llvm::SmallVector<X86Operation, 1>>;

void addDirectedRounding(Table& table) {
  struct Form {
    const char* opcode;
    x86::ID forFloat;
    x86::ID forDouble;
  };
  constexpr std::array kForms = std::to_array<Form>({
      {"add", x86::x86_avx512_add_ps_512, x86::x86_avx512_add_pd_512},
      {"mul", x86::x86_avx512_mul_ps_512, x86::x86_avx512_mul_pd_512},
      {"fma", x86::x86_avx512_vfmadd_ps_512, x86::x86_avx512_vfmadd_pd_512},
      {"div", x86::x86_avx512_div_ps_512, x86::x86_avx512_div_pd_512},
      {"sqrt", x86::x86_avx512_sqrt_ps_512, x86::x86_avx512_sqrt_pd_512},
  });
  for (const Form& form : kForms) {
    for (const auto [mode, code] :
         {std::pair("rm", 1U), std::pair("rp", 2U), std::pair("rz", 3U)}) {
      for (const auto [type, id] :
           {std::pair("f32", form.forFloat), std::pair("f64", form.forDouble)}) {
        const auto emit = [id, code](Builder& ir, Operands in) -> Value* {
          llvm::SmallVector<Value*> operands(in);
          operands.push_back(ir.getInt32(code | kNoExceptions));
          return ir.CreateIntrinsic(id, operands);
        };
        table[formatted("{}.{}.{}", form.opcode, mode, type)] = {{kAvx512, 64, emit}};
      }
    }
  }
}

Table makeTable() {
  Table table{
      {"rsqrt.approx.f32", {{kAvx512, 64, reciprocalRoot}}},
      {"ex2.approx.f32", {{kAvx512, 64, exp2<-150>}}},
      {"ex2.approx.ftz.f32", {{kAvx512, 64, exp2<-126>}}},
      {"cvt.rzi.s32.f32", {{kAvx512, 64, truncateToInteger}, {"+avx2", 32, truncateToInteger}}},
      {"ftz.f32", {{kAvx512, 64, flushSubnormal}}},
      {"dp2.s16",
       {pairProduct("+avx512vnni,+avx512vl,+avx512dq,+avx512bw", 64, x86::x86_avx512_vpdpwssd_512,
                    true),
        pairProduct(kAvx512, 64, x86::x86_avx512_pmaddw_d_512, false),
        pairProduct("+avxvnni", 32, x86::x86_avx512_vpdpwssd_256, true),
        pairProduct("+avx2", 32, x86::x86_avx2_pmadd_wd, false)}},
      {"dp2x2.u8.s8",
       {shortProduct(kAvx512, 64, x86::x86_avx512_pmaddubs_w_512),
        shortProduct("+avx2", 32, x86::x86_avx2_pmadd_ub_sw)}},
  };
  addDirectedRounding(table);
  for (const bool aSigned : {false, true}) {
    for (const bool bSigned : {false, true}) {
      table[formatted("dp4a.{}32.{}32", aSigned ? 's' : 'u', bSigned ? 's' : 'u')] = {
          byteProduct("+avx512vnni,+avx512vl,+avx512dq,+avx512bw", 64, aSigned, bSigned),
          byteProductByHalves(kAvx512, 64, aSigned, bSigned),
          byteProduct("+avxvnni", 32, aSigned, bSigned),
          byteProductByHalves("+avx2", 32, aSigned, bSigned)};
    }
  }
  return table;
}

}  // namespace

llvm::ArrayRef<X86Operation> x86Operations(llvm::StringRef name) {
  static const Table table = makeTable();
  const auto found = table.find(name);
  return found != table.end() ? llvm::ArrayRef(found->second) : llvm::ArrayRef<X86Operation>();
}

}  // namespace anywarp::compiler
