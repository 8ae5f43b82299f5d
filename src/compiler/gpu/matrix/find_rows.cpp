#include "compiler/gpu/matrix/find_rows.h"

#include "compiler/ir/matrix/lanes.h"
#include "compiler/ir/matrix/row_load.h"

namespace anywarp::compiler {
namespace {

/// The call that all registers come from, and for each the lane that has its first row's address.
std::pair<llvm::CallInst*, llvm::SmallVector<uint32_t>> originOf(const Registers& registers) {
  llvm::Value* origin = nullptr;
  llvm::SmallVector<uint32_t> lanes;
  for (llvm::Value* value : registers) {
    auto* member = llvm::dyn_cast<llvm::ExtractValueInst>(value);
    if (member == nullptr || (origin != nullptr && origin != member->getAggregateOperand())) {
      return {};
    }
    origin = member->getAggregateOperand();
    lanes.push_back(member->getIndices().front() * kRowsOfRegister);
  }
  return {llvm::dyn_cast<llvm::CallInst>(origin), lanes};
}

bool isArithmeticOnWords(const llvm::Value* value) {
  const auto isWord = [](const llvm::Value* each) {
    return each->getType()->isIntegerTy(32) || each->getType()->isIntegerTy(64);
  };
  return llvm::isa<llvm::BinaryOperator, llvm::CastInst>(value) &&
         llvm::all_of(llvm::cast<llvm::User>(value)->operand_values(), isWord);
}

}  // namespace

std::optional<FactorOfRows> asFactorOfRows(const Fragment& fragment, const Registers& registers) {
  const TileGrid& grid = fragment.grid;
  const uint32_t bytes = bytesOf(grid.tile.element);
  const auto [call, lanes] = originOf(registers);
  const std::optional<RowLoad> load = call != nullptr ? rowLoadOf(*call) : std::nullopt;
  if (!load || (load->transposes && bytes != 2) || grid.paddedRows != grid.rows ||
      grid.paddedColumns != grid.columns) {
    return std::nullopt;
  }
  FactorOfRows factor{call, (fragment.role == MatrixRole::A) != load->transposes};
  llvm::IRBuilder<> constants(call->getContext());
  for (const auto [index, lane] : llvm::enumerate(lanes)) {
    const auto [row, column] = fragment.product.placeOf(fragment.role, integer(constants, 32, 0),
                                                        index * sizeof(uint32_t) / bytes);
    const auto line = static_cast<uint32_t>((factor.byRows ? row : column).constant().value());
    const auto along = static_cast<uint32_t>((factor.byRows ? column : row).constant().value());
    factor.parts.push_back({lane, line, along * bytes});
  }
  return factor;
}

std::optional<LoadedRows> findRows(const Fragment& fragment, const Registers& registers,
                                   const LaneAnalysis& analysis) {
  const std::optional<FactorOfRows> factor = asFactorOfRows(fragment, registers);
  if (!factor) {
    return std::nullopt;
  }
  const Shape& shape = analysis.shape(factor->load->getOperand(0));
  const uint32_t firstLane = factor->parts.front().firstLane;
  const int64_t start = shape.offsets[firstLane];
  const int64_t stride = shape.offsets[firstLane + 1] - start;
  if (shape.groupLanes != kWarpSize || shape.wrap || stride <= 0 ||
      stride % RowLoad::kRowBytes != 0) {
    return std::nullopt;
  }
  for (const auto [lane, line, bytesAlong] : factor->parts) {
    for (uint32_t next = 0; next < kRowsOfRegister; ++next) {
      if (shape.offsets[lane + next] != start + (line + next) * stride + bytesAlong) {
        return std::nullopt;
      }
    }
  }
  return LoadedRows{factor->load, firstLane, static_cast<uint32_t>(stride), factor->byRows};
}

Expr inLane(Expr address, uint32_t lane, const LaneAnalysis& analysis, unsigned depth) {
  constexpr unsigned kDeepest = 10;
  llvm::IRBuilderBase& ir = address.builder();
  if (analysis.shape(address.get()).isUniform()) {
    return address;
  }
  if (intrinsicOf(*address.get()) == Intrinsic::Lane) {
    return address.like(lane);
  }
  if (depth == kDeepest || !isArithmeticOnWords(address.get())) {
    return valueInLane(address, integer(ir, 32, lane));
  }
  llvm::Instruction* copy = llvm::cast<llvm::Instruction>(address.get())->clone();
  for (llvm::Use& operand : copy->operands()) {
    operand.set(inLane(address.with(operand), lane, analysis, depth + 1).get());
  }
  return address.with(ir.Insert(copy));
}

}  // namespace anywarp::compiler
