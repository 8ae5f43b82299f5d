#include "compiler/cpu/prefetch.h"

#include "compiler/cpu/access_groups.h"
#include "compiler/cpu/step_together.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr int64_t kLineBytes = 64;
constexpr size_t kMostLines = 16;
constexpr unsigned kMostPrefetches = 16;
constexpr unsigned kLongestChain = 12;
/// A processor thread runs blocks in order of x.
constexpr uint32_t kBlocksAhead = 4;

/// Computes values again as they will be later, when some of their sources have moved on.
class Foresight {
 public:
  Foresight(llvm::IRBuilderBase& ir, const llvm::Loop* loop) : ir_(ir), loop_(loop) {}

  /// Null if it cannot be known now.
  Value* later(Value* value) { return evaluate(value, /*advanced=*/true, 0); }

 private:
  Value* evaluate(Value* value, bool advanced, unsigned depth) {
    auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || (loop_ != nullptr && !loop_->contains(instruction))) {
      return value;
    }
    const auto known = known_[advanced].find(value);
    if (known != known_[advanced].end()) {
      return known->second;
    }
    Value* result =
        depth < 2 * kLongestChain ? compute(*instruction, advanced, depth + 1) : nullptr;
    return known_[advanced][value] = result;
  }

  Value* compute(Instruction& instruction, bool advanced, unsigned depth) {
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      if (loop_ == nullptr || phi->getParent() != loop_->getHeader()) {
        return nullptr;
      }
      return advanced ? evaluate(phi->getIncomingValueForBlock(loop_->getLoopLatch()), false, depth)
                      : phi;
    }
    if (loop_ == nullptr && intrinsicOf(instruction) == Intrinsic::BlockIndex &&
        constantOperand(instruction, 0) == 0) {
      return ir_.CreateAdd(&instruction, ir_.getInt32(kBlocksAhead));
    }
    llvm::SmallVector<Value*> operands;
    for (Value* operand : instruction.operand_values()) {
      operands.push_back(evaluate(operand, advanced, depth));
    }
    if (llvm::is_contained(operands, nullptr)) {
      return nullptr;
    }
    // What leads to the loop's next iteration may not have been computed yet.
    if (advanced && llvm::equal(operands, instruction.operand_values())) {
      return &instruction;
    }
    if (!isArithmetic(instruction) || !llvm::isSafeToSpeculativelyExecute(&instruction)) {
      return nullptr;
    }
    Instruction* copy = ir_.Insert(instruction.clone());
    for (const auto [index, operand] : llvm::enumerate(operands)) {
      copy->setOperand(index, operand);
    }
    return copy;
  }

  llvm::IRBuilderBase& ir_;
  const llvm::Loop* loop_;
  std::array<llvm::DenseMap<Value*, Value*>, 2> known_;
};

}  // namespace

bool addPrefetches(llvm::Function& kernel, const LaneAnalysis& analysis) {
  const BlockOrder& order = analysis.order();
  const auto gridLoops = gridStrideLoops(kernel, order.loops());
  llvm::IRBuilder<> ir(kernel.getContext());
  unsigned added = 0;
  bool changed = false;
  for (unsigned index = 0; index < order.size(); ++index) {
    const llvm::Loop* loop = order.loops().getLoopFor(order.block(index));
    if (loop != nullptr && !llvm::is_contained(gridLoops, loop)) {
      continue;
    }
    Foresight foresight(ir, loop);
    llvm::SmallVector<std::pair<Value*, int64_t>> covered;
    for (const AccessGroup& group : groupAccesses(*order.block(index), analysis, true)) {
      const Shape& shape = analysis.shape(group.root);
      const auto isCovered = [&](const auto& earlier) {
        return earlier.first == group.root &&
               std::abs(earlier.second - group.displacements[0]) < kLineBytes;
      };
      if (group.space() != kGlobalSpace || shape.isVarying() || shape.isUniform() ||
          cacheLinesOf(shape).size() > kMostLines || added == kMostPrefetches ||
          llvm::any_of(covered, isCovered)) {
        continue;
      }
      covered.emplace_back(group.root, group.displacements[0]);
      ir.SetInsertPoint(group.members[0]);
      Value* root = foresight.later(group.root);
      changed = true;
      if (root != nullptr && root != group.root) {
        callIntrinsic(ir, Intrinsic::Prefetch,
                      ir.CreateAdd(ir.CreateBitOrPointerCast(root, ir.getInt64Ty()),
                                   ir.getInt64(group.displacements[0])));
        ++added;
      }
    }
  }
  return changed;
}

llvm::SmallVector<std::pair<unsigned, int64_t>> cacheLinesOf(const Shape& shape) {
  llvm::SmallVector<std::pair<unsigned, int64_t>> lines;
  for (unsigned lane = 0; lane < kWarpSize && !shape.isVarying(); ++lane) {
    const bool sameLine =
        lane % shape.groupLanes != 0 &&
        static_cast<uint64_t>(shape.offsets[lane]) - lines.back().second < kLineBytes;
    if (!sameLine) {
      lines.emplace_back(lane, shape.offsets[lane]);
    }
  }
  return lines;
}

}  // namespace anywarp::compiler
