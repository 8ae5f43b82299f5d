#include "compiler/spirv/lower/cooperative_matrices.h"

namespace anywarp::compiler::spirv {
namespace {

using gpu::MatrixElement;

llvm::Type* typeOfElement(llvm::LLVMContext& context, MatrixElement element) {
  if (element == MatrixElement::F16) {
    return llvm::Type::getHalfTy(context);
  }
  return element == MatrixElement::F32 ? llvm::Type::getFloatTy(context)
                                       : llvm::Type::getIntNTy(context, 8 * bytesOf(element));
}

bool hasSign(MatrixElement element) {
  return element == MatrixElement::S8 || element == MatrixElement::S32;
}

/// Wide words tell the driver how well the lines are aligned.
Exprs operandsFor(const Tile& tile, const MatrixInMemory& matrix) {
  llvm::IRBuilderBase& ir = matrix.address.builder();
  const uint32_t lineBytes = (matrix.byRows ? tile.columns : tile.rows) * bytesOf(tile.element);
  const uint32_t wordBytes = std::min(lineBytes, 16U);
  const Expr place = matrix.space == kScratchArray
                         ? divideExactly(matrix.address, llvm::Log2_32(wordBytes))
                         : matrix.address;
  const spv::CooperativeMatrixLayout layout = matrix.byRows
                                                  ? spv::CooperativeMatrixLayoutRowMajorKHR
                                                  : spv::CooperativeMatrixLayoutColumnMajorKHR;
  return {{ir, pointerTo(place, matrix.space)},
          integer(ir, 32, layout),
          integer(ir, 32, matrix.stride / wordBytes),
          integer(ir, 32, wordBytes)};
}

class CooperativeMatrices : public TileInstructions {
 public:
  llvm::Type* typeOf(llvm::LLVMContext& context, const Tile& tile) const override {
    constexpr std::array kUses{spv::CooperativeMatrixUseMatrixAKHR,
                               spv::CooperativeMatrixUseMatrixBKHR,
                               spv::CooperativeMatrixUseMatrixAccumulatorKHR};
    return llvm::TargetExtType::get(
        context, "spirv.CooperativeMatrixKHR", typeOfElement(context, tile.element),
        {tile.rows, tile.columns, kUses.at(static_cast<size_t>(tile.role)), hasSign(tile.element)});
  }

  Expr zeros(llvm::IRBuilderBase& ir, const Tile& tile) const override {
    const Expr zero(ir, llvm::Constant::getNullValue(typeOfElement(ir.getContext(), tile.element)));
    return instruction(spv::OpCompositeConstruct, typeOf(ir.getContext(), tile), zero, false);
  }

  Expr load(const Tile& tile, const MatrixInMemory& from) const override {
    return instruction(spv::OpCooperativeMatrixLoadKHR,
                       typeOf(from.address.builder().getContext(), tile), operandsFor(tile, from),
                       false);
  }

  void store(const Tile& tile, const MatrixInMemory& to, Expr value) const override {
    Exprs operands = operandsFor(tile, to);
    operands.insert(operands.begin() + 1, value);
    instruction(spv::OpCooperativeMatrixStoreKHR, value.builder().getVoidTy(), operands, false);
  }

  Expr multiplyAdd(const gpu::MatrixUnit& unit, Expr a, Expr b, Expr c) const override {
    const auto ifSigned = [](MatrixElement element, uint32_t mask) {
      return hasSign(element) ? mask : 0;
    };
    const uint32_t signs =
        ifSigned(unit.a, spv::CooperativeMatrixOperandsMatrixASignedComponentsKHRMask) |
        ifSigned(unit.b, spv::CooperativeMatrixOperandsMatrixBSignedComponentsKHRMask) |
        ifSigned(unit.sum, spv::CooperativeMatrixOperandsMatrixCSignedComponentsKHRMask) |
        ifSigned(unit.sum, spv::CooperativeMatrixOperandsMatrixResultSignedComponentsKHRMask);
    return instruction(spv::OpCooperativeMatrixMulAddKHR, c.type(),
                       {a, b, c, integer(c.builder(), 32, signs)}, false);
  }
};

}  // namespace

MatrixCores matrixCoresOf(const Traits& traits, uint32_t threads) {
  if (traits.warpWidth != kWarpSize || traits.subgroupSize > kWarpSize) {
    return {};
  }
  return {traits.matrixUnits, llvm::divideCeil(threads, kWarpSize)};
}

const TileInstructions& cooperativeMatrices() {
  static const CooperativeMatrices instance;
  return instance;
}

bool isTileAccess(const llvm::Instruction& instruction) {
  const std::optional<uint32_t> code = shaderCodeOf(instruction);
  return code == spv::OpCooperativeMatrixLoadKHR || code == spv::OpCooperativeMatrixStoreKHR;
}

uint32_t wordBytesOf(const llvm::Instruction& tileAccess) {
  return constantOperand(tileAccess, llvm::cast<llvm::CallInst>(tileAccess).arg_size() - 1);
}

}  // namespace anywarp::compiler::spirv
