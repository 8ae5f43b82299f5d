#include "compiler/cpu/tune/prefetch.h"

#include "compiler/cpu/memory/access_groups.h"
#include "compiler/cpu/tune/step_together.h"
#include "compiler/passes/polling.h"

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
constexpr uint32_t kRoundsAhead = 3;

/// Computes values again as they will be later, when some of their sources have moved on.
class Foresight {
 public:
  /// It looks so many iterations of `loop` ahead, or without one to a later block.
  Foresight(llvm::IRBuilderBase& ir, const llvm::Loop* loop, const llvm::LoopInfo& loops,
            uint32_t rounds = 1)
      : ir_(ir), loop_(loop), loops_(loops), rounds_(rounds) {}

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
      if (loop_ == nullptr) {
        return advanced ? inLaterBlock(*phi, depth) : phi;
      }
      if (phi->getParent() != loop_->getHeader()) {
        return nullptr;
      }
      return advanced ? inLaterRound(*phi, depth) : phi;
    }
    if (loop_ == nullptr && advanced && intrinsicOf(instruction) == Intrinsic::BlockIndex &&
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
      return loop_ == nullptr && !advanced ? &instruction : nullptr;
    }
    if (llvm::isa<llvm::SExtInst, llvm::ZExtInst>(instruction) &&
        operands[0]->getType()->isIntegerTy(32)) {
      // A hint need not allow for an index that wraps round, and so keeps its shape.
      return ir_.CreateZExt(operands[0], instruction.getType(), "", /*IsNonNeg=*/true);
    }
    Instruction* copy = ir_.Insert(instruction.clone());
    for (const auto [index, operand] : llvm::enumerate(operands)) {
      copy->setOperand(index, operand);
    }
    return copy;
  }

  Value* inLaterRound(llvm::PHINode& phi, unsigned depth) {
    using namespace llvm::PatternMatch;
    Value* next = evaluate(phi.getIncomingValueForBlock(loop_->getLoopLatch()), false, depth);
    Value* step = nullptr;
    if (rounds_ == 1 || next == nullptr) {
      return next;
    }
    return match(next, m_c_Add(m_Specific(&phi), m_Value(step)))
               ? ir_.CreateAdd(
                     &phi, ir_.CreateMul(step, llvm::ConstantInt::get(step->getType(), rounds_)))
               : nullptr;
  }

  /// A guess: that a loop's variable takes the same steps from its later start, and that any other
  /// choice stays as it is.
  Value* inLaterBlock(llvm::PHINode& phi, unsigned depth) {
    const llvm::Loop* loop = loops_.getLoopFor(phi.getParent());
    if (loop == nullptr || loop->getHeader() != phi.getParent() || !phi.getType()->isIntegerTy()) {
      return &phi;
    }
    Value* start = phi.getIncomingValueForBlock(loop->getLoopPreheader());
    Value* later = evaluate(start, /*advanced=*/true, depth);
    if (later == nullptr || later == start) {
      return later == nullptr ? nullptr : &phi;
    }
    Value* now = evaluate(start, /*advanced=*/false, depth);
    return now != nullptr ? ir_.CreateAdd(&phi, ir_.CreateSub(later, now)) : nullptr;
  }

  llvm::IRBuilderBase& ir_;
  const llvm::Loop* loop_;
  const llvm::LoopInfo& loops_;
  uint32_t rounds_;
  std::array<llvm::DenseMap<Value*, Value*>, 2> known_;
};

/// As along a row, which is a block's own. Blocks share the lines of a column.
bool takesConstantSteps(Value* value, const llvm::Loop& loop, unsigned depth = 0) {
  using namespace llvm::PatternMatch;
  auto* instruction = llvm::dyn_cast<Instruction>(value);
  if (instruction == nullptr || !loop.contains(instruction)) {
    return true;
  }
  if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction)) {
    return phi->getParent() == loop.getHeader() &&
           match(phi->getIncomingValueForBlock(loop.getLoopLatch()),
                 m_Add(m_Specific(phi), m_ConstantInt()));
  }
  const bool linear = instruction->isCast() || match(value, m_AddLike(m_Value(), m_Value())) ||
                      match(value, m_Mul(m_Value(), m_ConstantInt())) ||
                      match(value, m_Shl(m_Value(), m_ConstantInt()));
  return linear && depth < kLongestChain &&
         llvm::all_of(
             instruction->operand_values(),
             [&](Value* operand) { return takesConstantSteps(operand, loop, depth + 1); });
}

/// A loop with a barrier works on tiles, which blocks share.
bool isStreaming(const llvm::Loop& loop) {
  return loop.isInnermost() && loop.isOutermost() &&
         llvm::all_of(loop.blocks(), [](const llvm::BasicBlock* block) {
           return llvm::none_of(*block, [](const Instruction& it) { return suspends(it); });
         });
}

}  // namespace

void prefetchLine(llvm::IRBuilderBase& ir, Value* pointer, int64_t offset) {
  constexpr uint32_t kSecondLevel = 2;
  ir.CreateIntrinsic(llvm::Intrinsic::prefetch, ir.getPtrTy(),
                     {ir.CreatePtrAdd(pointer, ir.getInt64(offset)), /*write=*/ir.getInt32(0),
                      ir.getInt32(kSecondLevel), /*data=*/ir.getInt32(1)});
}

bool addPrefetches(llvm::Function& kernel, const LaneAnalysis& analysis) {
  const BlockOrder& order = analysis.order();
  const auto gridLoops = gridStrideLoops(kernel, order.loops());
  llvm::IRBuilder<> ir(kernel.getContext());
  unsigned added = 0;
  bool changed = false;
  for (unsigned index = 0; index < order.size(); ++index) {
    const llvm::Loop* loop = order.loops().getLoopFor(order.block(index));
    const bool withinBlock = loop != nullptr && !llvm::is_contained(gridLoops, loop);
    if (withinBlock && !isStreaming(*loop)) {
      continue;
    }
    Foresight foresight(ir, withinBlock ? nullptr : loop, order.loops());
    Foresight withinLoop(ir, loop, order.loops(), kRoundsAhead);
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
      Value* root = !withinBlock || takesConstantSteps(group.root, *loop)
                        ? foresight.later(group.root)
                        : nullptr;
      if (withinBlock && (root == nullptr || root == group.root)) {
        root = withinLoop.later(group.root);
      }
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
