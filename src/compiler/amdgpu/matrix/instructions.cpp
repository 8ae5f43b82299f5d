#include "compiler/amdgpu/matrix/instructions.h"

namespace anywarp::compiler::amdgpu {

using amd::MatrixFamily;
using gpu::MatrixElement;

struct MatrixInstructions::Row {
  enum Use : uint8_t { kAlways, kKeepingHalves, kFlushingHalves };

  MatrixFamily family;
  MatrixElement a;
  MatrixElement b;
  uint32_t k;
  id::ID intrinsic;
  /// If the instruction takes another format: that one, and the instruction's own k.
  std::optional<std::pair<Format, uint32_t>> widened = std::nullopt;
  Use use = kAlways;

  static llvm::ArrayRef<Row> all();
};

llvm::ArrayRef<MatrixInstructions::Row> MatrixInstructions::Row::all() {
  using enum MatrixFamily;
  using enum MatrixElement;
  constexpr std::pair kAsFloats(Format::F32, 4U);
  constexpr std::pair kAsHalves(Format::F16, 16U);
  static constexpr std::array kRows = std::to_array<Row>({
      // Its instruction for halves takes subnormal ones for zero.
      {Cdna2, F16, F16, 16, id::amdgcn_mfma_f32_16x16x4f32, kAsFloats, kKeepingHalves},
      {Cdna2, F16, F16, 16, id::amdgcn_mfma_f32_16x16x16f16, std::nullopt, kFlushingHalves},
      {Cdna2, Bf16, Bf16, 16, id::amdgcn_mfma_f32_16x16x16bf16_1k},
      {Cdna2, Tf32, Tf32, 8, id::amdgcn_mfma_f32_16x16x4f32, kAsFloats},
      {Cdna2, F32, F32, 8, id::amdgcn_mfma_f32_16x16x4f32, kAsFloats},
      {Cdna2, F64, F64, 4, id::amdgcn_mfma_f64_16x16x4f64},
      {Cdna2, S8, S8, 16, id::amdgcn_mfma_i32_16x16x16i8},
      {Cdna2, E4m3, E4m3, 16, id::amdgcn_mfma_f32_16x16x16f16, kAsHalves},

      {Cdna3, F16, F16, 16, id::amdgcn_mfma_f32_16x16x16f16},
      {Cdna3, Bf16, Bf16, 16, id::amdgcn_mfma_f32_16x16x16bf16_1k},
      {Cdna3, Tf32, Tf32, 8, id::amdgcn_mfma_f32_16x16x8_xf32, std::pair(Format::F32, 8U)},
      {Cdna3, F32, F32, 8, id::amdgcn_mfma_f32_16x16x4f32, kAsFloats},
      {Cdna3, F64, F64, 4, id::amdgcn_mfma_f64_16x16x4f64},
      {Cdna3, S8, S8, 32, id::amdgcn_mfma_i32_16x16x32_i8},
      // Its own formats of 8 bits have other ranges than CUDA's.
      {Cdna3, E4m3, E4m3, 16, id::amdgcn_mfma_f32_16x16x16f16, kAsHalves},
      {Cdna3, E4m3, E5m2, 16, id::amdgcn_mfma_f32_16x16x16f16, kAsHalves},
      {Cdna3, E5m2, E4m3, 16, id::amdgcn_mfma_f32_16x16x16f16, kAsHalves},
      {Cdna3, E5m2, E5m2, 16, id::amdgcn_mfma_f32_16x16x16f16, kAsHalves},

      {Rdna3, F16, F16, 16, id::amdgcn_wmma_f32_16x16x16_f16},
      {Rdna3, Bf16, Bf16, 16, id::amdgcn_wmma_f32_16x16x16_bf16},
      {Rdna3, S8, S8, 16, id::amdgcn_wmma_i32_16x16x16_iu8},
      {Rdna3, S8, U8, 16, id::amdgcn_wmma_i32_16x16x16_iu8},
      {Rdna3, U8, S8, 16, id::amdgcn_wmma_i32_16x16x16_iu8},
      {Rdna3, U8, U8, 16, id::amdgcn_wmma_i32_16x16x16_iu8},
      {Rdna3, E4m3, E4m3, 16, id::amdgcn_wmma_f32_16x16x16_f16, kAsHalves},

      {Rdna4, F16, F16, 16, id::amdgcn_wmma_f32_16x16x16_f16},
      {Rdna4, Bf16, Bf16, 16, id::amdgcn_wmma_f32_16x16x16_bf16},
      {Rdna4, S8, S8, 16, id::amdgcn_wmma_i32_16x16x16_iu8},
      {Rdna4, S8, U8, 16, id::amdgcn_wmma_i32_16x16x16_iu8},
      {Rdna4, U8, S8, 16, id::amdgcn_wmma_i32_16x16x16_iu8},
      {Rdna4, U8, U8, 16, id::amdgcn_wmma_i32_16x16x16_iu8},
      // B is the first operand.
      {Rdna4, E4m3, E4m3, 16, id::amdgcn_wmma_f32_16x16x16_fp8_fp8},
      {Rdna4, E4m3, E5m2, 16, id::amdgcn_wmma_f32_16x16x16_bf8_fp8},
      {Rdna4, E5m2, E4m3, 16, id::amdgcn_wmma_f32_16x16x16_fp8_bf8},
      {Rdna4, E5m2, E5m2, 16, id::amdgcn_wmma_f32_16x16x16_bf8_bf8},
  });
  return kRows;
}

namespace {

constexpr uint32_t kTileSide = 1 << kLineBits;

bool isMfma(MatrixFamily family) {
  return family == MatrixFamily::Cdna2 || family == MatrixFamily::Cdna3;
}

MatrixElement sumOf(MatrixElement factor) {
  if (factor == MatrixElement::F64) {
    return factor;
  }
  return isFloat(formatOfElement(factor)) ? MatrixElement::F32 : MatrixElement::S32;
}

Expr vectorOf(llvm::ArrayRef<Expr> elements) {
  llvm::IRBuilderBase& ir = elements.front().builder();
  llvm::Value* vector =
      llvm::PoisonValue::get(llvm::FixedVectorType::get(elements.front().type(), elements.size()));
  for (const auto [index, element] : llvm::enumerate(elements)) {
    vector = ir.CreateInsertElement(vector, element.get(), index);
  }
  return {ir, vector};
}

Expr bitsAsVectorOf(Expr value, llvm::Type* element) {
  const unsigned count = value.type()->getPrimitiveSizeInBits() / element->getScalarSizeInBits();
  return value.with(
      value.builder().CreateBitCast(value.get(), llvm::FixedVectorType::get(element, count)));
}

/// The operands of `count` instructions, in a format that holds each element exactly.
Exprs widenedOperands(Expr tile, Format from, Format to, uint32_t count) {
  llvm::IRBuilderBase& ir = tile.builder();
  const Expr narrower = bitsAsVectorOf(tile, ir.getIntNTy(bitsOf(from)));
  const unsigned length = llvm::cast<llvm::FixedVectorType>(narrower.type())->getNumElements();
  Exprs operands;
  Exprs elements;
  for (unsigned index = 0; index < length; ++index) {
    elements.push_back(
        narrow(widen(tile.with(ir.CreateExtractElement(narrower.get(), index)), from), to));
    if (elements.size() == length / count) {
      operands.push_back(vectorOf(std::exchange(elements, {})));
    }
  }
  return operands;
}

Expr callMfma(id::ID intrinsic, Expr first, Expr second, Expr sums) {
  llvm::IRBuilderBase& ir = sums.builder();
  llvm::Type* type = id::getType(ir.getContext(), intrinsic)->getParamType(0);
  const Expr none = integer(ir, 32, 0);
  return native(ir, intrinsic, sums.type(),
                {first.with(ir.CreateBitCast(first.get(), type)),
                 first.with(ir.CreateBitCast(second.get(), type)), sums, none, none, none});
}

Expr callWmma(id::ID intrinsic, const gpu::MatrixUnit& unit, Expr b, Expr a, Expr sums) {
  llvm::IRBuilderBase& ir = sums.builder();
  const auto flag = [&](bool value) { return integer(ir, 1, value ? 1 : 0); };
  if (intrinsic == id::amdgcn_wmma_i32_16x16x16_iu8) {
    return native(ir, intrinsic, sums.type(),
                  {flag(unit.b == MatrixElement::S8), b, flag(unit.a == MatrixElement::S8), a, sums,
                   flag(false)});
  }
  llvm::Type* bits = ir.getIntNTy(unit.a == MatrixElement::Bf16 ? 16 : 32);
  llvm::Type* element = intrinsic == id::amdgcn_wmma_f32_16x16x16_f16 ? ir.getHalfTy() : bits;
  return native(ir, intrinsic, sums.type(),
                {bitsAsVectorOf(b, element), bitsAsVectorOf(a, element), sums});
}

}  // namespace

MatrixInstructions::MatrixInstructions(const Target& target, bool flushesHalves)
    : family_(target.matrices) {
  for (const Row& row : Row::all()) {
    if (row.family == family_ &&
        row.use != (flushesHalves ? Row::kKeepingHalves : Row::kFlushingHalves)) {
      rows_.push_back(&row);
      units_.push_back({kTileSide, kTileSide, row.k, row.a, row.b, sumOf(row.a)});
    }
  }
}

unsigned MatrixInstructions::runBits() const {
  if (isMfma(family_)) {
    return 2;
  }
  return family_ == MatrixFamily::Rdna4 ? 1 : 0;
}

llvm::SmallVector<unsigned> MatrixInstructions::columnBitsOfLanes() const {
  return isMfma(family_) ? llvm::SmallVector<unsigned>{1, 2} : llvm::SmallVector<unsigned>{2};
}

llvm::SmallVector<unsigned> MatrixInstructions::columnBitsOfRegisters() const {
  return isMfma(family_) ? llvm::SmallVector<unsigned>{0, 3} : llvm::SmallVector<unsigned>{0, 1, 3};
}

llvm::SmallVector<unsigned> MatrixInstructions::columnBitsOfLines(Format sum) const {
  const bool lanesFirst = family_ == MatrixFamily::Rdna3 || sum == Format::F64;
  llvm::SmallVector<unsigned> bits = lanesFirst ? columnBitsOfLanes() : columnBitsOfRegisters();
  bits.append(lanesFirst ? columnBitsOfRegisters() : columnBitsOfLanes());
  return bits;
}

llvm::FixedVectorType* MatrixInstructions::typeOf(llvm::LLVMContext& context,
                                                  const Tile& tile) const {
  const Format format = formatOfElement(tile.element);
  const unsigned width = registerWidthOf(format);
  llvm::Type* word = llvm::Type::getIntNTy(context, width);
  if (tile.role != MatrixRole::C) {
    const uint32_t k = tile.role == MatrixRole::A ? tile.columns : tile.rows;
    return llvm::FixedVectorType::get(word, (k * bitsOf(format) / width) >> runBits());
  }
  llvm::Type* real =
      width == 64 ? llvm::Type::getDoubleTy(context) : llvm::Type::getFloatTy(context);
  return llvm::FixedVectorType::get(isFloat(format) ? real : word,
                                    1 << columnBitsOfRegisters().size());
}

Expr MatrixInstructions::multiplyAdd(const gpu::MatrixUnit& unit, Expr a, Expr b, Expr c) const {
  const Row& row = *rows_.at(&unit - units_.data());
  const auto operandsOf = [&](Expr tile, MatrixElement element) {
    return row.widened ? widenedOperands(tile, formatOfElement(element), row.widened->first,
                                         row.k / row.widened->second)
                       : Exprs{tile};
  };
  const Exprs lefts = operandsOf(a, row.a);
  const Exprs rights = operandsOf(b, row.b);
  for (const auto [left, right] : llvm::zip(lefts, rights)) {
    c = isMfma(family_) ? callMfma(row.intrinsic, right, left, c)
                        : callWmma(row.intrinsic, unit, right, left, c);
  }
  return c;
}

}  // namespace anywarp::compiler::amdgpu
