// The controls are those of LLVM's AMDGPUModifierSyntax. A row is 16 lanes.
#include "compiler/amdgpu/shuffles.h"

#include <llvm/Analysis/ConstantFolding.h>

namespace anywarp::compiler::amdgpu {
namespace {

constexpr uint32_t kRowLanes = 16;

/// Evaluates expressions of the lane's number.
class LaneEvaluator {
 public:
  explicit LaneEvaluator(uint32_t lane) : lane_(lane) {}

  llvm::Constant* valueOf(llvm::Value* value, unsigned depth = 0) {
    constexpr unsigned kDeepest = 16;
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (instruction == nullptr) {
      return llvm::dyn_cast<llvm::Constant>(value);
    }
    if (intrinsicOf(*value) == Intrinsic::Lane) {
      return llvm::ConstantInt::get(value->getType(), lane_);
    }
    if (const auto known = values_.find(value); known != values_.end()) {
      return known->second;
    }
    if (depth == kDeepest || llvm::isa<llvm::PHINode>(value) || instruction->mayReadFromMemory()) {
      return nullptr;
    }
    llvm::SmallVector<llvm::Constant*> operands;
    for (llvm::Value* operand : instruction->operands()) {
      if (operands.emplace_back(valueOf(operand, depth + 1)) == nullptr) {
        return nullptr;
      }
    }
    return values_[value] =
               llvm::ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout());
  }

 private:
  uint32_t lane_;
  llvm::SmallDenseMap<llvm::Value*, llvm::Constant*> values_;
};

bool follows(const LanePattern& pattern, llvm::function_ref<uint32_t(uint32_t)> source) {
  return llvm::all_of(llvm::seq(kWarpSize),
                      [&](uint32_t lane) { return pattern[lane] == source(lane); });
}

/// If each group of `lanes` reads in the same way from the group `flipped` away: the choices, in
/// fields of `bits`.
std::optional<uint64_t> selectorsOf(const LanePattern& pattern, uint32_t lanes, unsigned bits,
                                    uint32_t flipped = 0) {
  const uint32_t within = lanes - 1;
  if (!follows(pattern, [&](uint32_t lane) {
        return ((lane ^ flipped) & ~within) | (pattern[lane & within] & within);
      })) {
    return std::nullopt;
  }
  uint64_t selectors = 0;
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    selectors |= uint64_t{pattern[lane] & within} << (bits * lane);
  }
  return selectors;
}

/// A control of DPP that takes a number n, and moves data within each row.
struct RowMove {
  uint32_t control;  // for n = 0
  uint32_t least;
  uint32_t most;
  uint32_t generation;
  bool leavesSome;  // those lanes keep their own value
  uint32_t (*source)(uint32_t lane, uint32_t n);
};

constexpr std::array kRowMoves = std::to_array<RowMove>({
    {0x100, 1, 15, 9, true,
     [](uint32_t lane, uint32_t n) { return lane + n < 16 ? lane + n : lane; }},
    {0x110, 1, 15, 9, true, [](uint32_t lane, uint32_t n) { return lane >= n ? lane - n : lane; }},
    {0x120, 1, 15, 9, false, [](uint32_t lane, uint32_t n) { return (lane - n) % kRowLanes; }},
    {0x140, 0, 0, 9, false, [](uint32_t lane, uint32_t) { return lane ^ 15; }},
    {0x141, 0, 0, 9, false, [](uint32_t lane, uint32_t) { return lane ^ 7; }},
    {0x150, 0, 15, 10, false, [](uint32_t, uint32_t n) { return n; }},
    {0x160, 1, 15, 10, false, [](uint32_t lane, uint32_t n) { return lane ^ n; }},
});

Expr moveByDpp(Expr word, uint32_t control, bool leavesSome) {
  llvm::IRBuilderBase& ir = word.builder();
  const Expr all = word.like(0xF);
  return native(id::amdgcn_update_dpp, {leavesSome ? word : word.like(0), word, word.like(control),
                                        all, all, integer(ir, 1, leavesSome ? 0 : 1)});
}

std::optional<Expr> readByDpp(Expr word, const LanePattern& pattern, const Target& target) {
  if (const auto quads = selectorsOf(pattern, 4, 2)) {
    return moveByDpp(word, *quads, false);
  }
  for (const RowMove& move : kRowMoves) {
    for (uint32_t n = move.least; n <= move.most && move.generation <= target.generation; ++n) {
      if (follows(pattern, [&](uint32_t lane) {
            return (lane & kRowLanes) | move.source(lane % kRowLanes, n);
          })) {
        return moveByDpp(word, move.control + n, move.leavesSome);
      }
    }
  }
  return std::nullopt;
}

std::optional<Expr> readByPermlane(Expr word, const LanePattern& pattern) {
  const Expr no = integer(word.builder(), 1, 0);
  for (const uint32_t flipped : {0U, kRowLanes}) {
    if (const auto selectors = selectorsOf(pattern, kRowLanes, 4, flipped)) {
      return native(flipped == 0 ? id::amdgcn_permlane16 : id::amdgcn_permlanex16,
                    {word.like(0), word, word.like(*selectors & UINT32_MAX),
                     word.like(*selectors >> 32), no, ~no});
    }
  }
  return std::nullopt;
}

/// It takes the source ((lane & kept) | set) ^ flipped, in each 32 lanes.
std::optional<Expr> readBySwizzle(Expr word, const LanePattern& pattern) {
  const uint32_t flipped = pattern.front();
  const uint32_t kept = pattern.back() ^ flipped;
  if (!follows(pattern, [&](uint32_t lane) { return (lane & kept) ^ flipped; })) {
    return std::nullopt;
  }
  return native(id::amdgcn_ds_swizzle, {word, word.like(kept | flipped << 10)});
}

}  // namespace

std::optional<std::array<uint64_t, kWarpSize>> valuesByLane(llvm::Value* value) {
  std::array<uint64_t, kWarpSize> values{};
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const auto* number =
        llvm::dyn_cast_or_null<llvm::ConstantInt>(LaneEvaluator(lane).valueOf(value));
    if (number == nullptr) {
      return std::nullopt;
    }
    values[lane] = number->getZExtValue();
  }
  return values;
}

std::optional<Expr> readByPattern(Expr word, const LanePattern& pattern, const Waves& waves) {
  if (follows(pattern, [](uint32_t lane) { return lane; })) {
    return word;
  }
  if (waves.packing != Packing::Pairs && llvm::all_equal(pattern)) {
    return native(id::amdgcn_readlane, {word, word.like(pattern.front())});
  }
  std::optional<Expr> result = readByDpp(word, pattern, waves.target);
  if (!result && waves.target.generation >= 10) {
    result = readByPermlane(word, pattern);
  }
  return result ? result : readBySwizzle(word, pattern);
}

Expr readLane(Expr word, Expr lane, const Waves& waves) {
  const Expr half = waves.hardwareLane(word.builder()) & kWarpSize;
  return native(id::amdgcn_ds_bpermute,
                {(waves.packing == Packing::Pairs ? lane | half : lane) << 2, word});
}

void chooseShuffles(llvm::Function& function, const Waves& waves) {
  llvm::DenseMap<llvm::Value*, std::optional<LanePattern>> patterns;
  rewrite(function, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    if (intrinsicOf(call) != Intrinsic::Shuffle) {
      return std::nullopt;
    }
    const auto [entry, isNew] = patterns.try_emplace(call.getOperand(2));
    if (const auto values = isNew ? valuesByLane(entry->first) : std::nullopt) {
      llvm::transform(*values, entry->second.emplace().begin(),
                      [](uint64_t lane) { return lane % kWarpSize; });
    }
    return entry->second ? readByPattern({ir, call.getOperand(1)}, *entry->second, waves)
                         : std::nullopt;
  });
}

}  // namespace anywarp::compiler::amdgpu
