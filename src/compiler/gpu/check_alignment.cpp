#include "compiler/gpu/check_alignment.h"

#include <llvm/Support/KnownBits.h>

#include <set>

#include "compiler/gpu/lower_services.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

/// No access has more than 16 bytes.
constexpr unsigned kEnoughZeros = 4;

unsigned knownZeros(const Value* value, const llvm::DataLayout& layout) {
  return std::min(llvm::computeKnownBits(value, layout).countMinTrailingZeros(), kEnoughZeros);
}

/// A result has as many trailing zeros as its worst factor, or as its best.
struct ZeroRule {
  struct Factor {
    const Value* value;
    unsigned moreZeros = 0;
  };
  llvm::SmallVector<Factor, 2> factors;  // none if it does not follow from the operands
  bool takesBest = false;
};

ZeroRule zeroRuleOf(const Instruction& instruction) {
  const auto operand = [&](unsigned index) { return instruction.getOperand(index); };
  const auto known = [&](unsigned index) {
    return knownZeros(operand(index), instruction.getDataLayout());
  };
  // Lanes pass each other their addresses for ldmatrix.
  if (intrinsicOf(instruction) == Intrinsic::Shuffle) {
    return {{{operand(1)}}};
  }
  switch (instruction.getOpcode()) {
    case Instruction::ZExt:
    case Instruction::SExt:
    case Instruction::Trunc:
    case Instruction::IntToPtr:
    case Instruction::PtrToInt:
    case Instruction::Freeze:
    case Instruction::Add:
    case Instruction::Sub:
    case Instruction::Or:
    case Instruction::Xor:
    case Instruction::PHI: {
      ZeroRule rule;
      for (const Value* value : instruction.operand_values()) {
        rule.factors.push_back({value});
      }
      return rule;
    }
    case Instruction::Select:
      return {{{operand(1)}, {operand(2)}}};
    case Instruction::And:
      return {{{operand(0)}, {operand(1)}}, true};
    case Instruction::Mul:
      return {{{operand(0), known(1)}, {operand(1), known(0)}}, true};
    case Instruction::Shl: {
      const auto* count = llvm::dyn_cast<llvm::ConstantInt>(operand(1));
      const uint64_t more = count != nullptr ? count->getLimitedValue(kEnoughZeros) : 0;
      return {{{operand(0), static_cast<unsigned>(more)}}};
    }
    default:
      return {};
  }
}

/// The trailing zeros of each value. Unlike LLVM's known bits, it follows a pointer through any
/// number of steps and loops.
class TrailingZeros {
 public:
  TrailingZeros(llvm::Function& kernel, unsigned ofLaunchWords) : layout_(kernel.getDataLayout()) {
    std::vector<std::pair<const Instruction*, ZeroRule>> derived;
    for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
      for (const Instruction& value : *block) {
        if (!value.getType()->isIntOrPtrTy()) {
          continue;
        }
        if (ZeroRule rule = zeroRuleOf(value); !rule.factors.empty()) {
          derived.emplace_back(&value, std::move(rule));
          zeros_[&value] = kEnoughZeros;
        } else {
          zeros_[&value] = launchWordOf(value) ? ofLaunchWords : knownZeros(&value, layout_);
        }
      }
    }
    for (bool changed = true; changed;) {
      changed = false;
      for (const auto& [value, rule] : derived) {
        const unsigned found = follow(rule);
        changed |= std::exchange(zeros_[value], found) != found;
      }
    }
  }

  unsigned of(const Value* value) const {
    if (llvm::isa<Instruction>(value)) {
      return zeros_.lookup(value);
    }
    return llvm::isa<llvm::UndefValue>(value) ? kEnoughZeros : knownZeros(value, layout_);
  }

 private:
  unsigned follow(const ZeroRule& rule) const {
    unsigned zeros = rule.takesBest ? 0 : kEnoughZeros;
    for (const auto [value, more] : rule.factors) {
      const unsigned own = std::min(of(value) + more, kEnoughZeros);
      zeros = rule.takesBest ? std::max(zeros, own) : std::min(zeros, own);
    }
    return zeros;
  }

  const llvm::DataLayout& layout_;
  llvm::DenseMap<const Value*, unsigned> zeros_;
};

class AlignmentChecker {
 public:
  explicit AlignmentChecker(llvm::Function& kernel)
      : kernel_(kernel),
        proved_(kernel, 0),
        hoped_(kernel, kEnoughZeros),
        ir_(kernel.getContext()) {}

  std::vector<uint32_t> run() {
    llvm::SmallVector<Instruction*> unused;
    for (llvm::BasicBlock& block : kernel_) {
      checkedInBlock_.clear();
      for (Instruction* access :
           llvm::to_vector(llvm::make_pointer_range(llvm::make_filter_range(block, isAccess)))) {
        check(*access);
        if (llvm::isInstructionTriviallyDead(access)) {
          unused.push_back(access);
        }
      }
    }
    llvm::for_each(unused, [](Instruction* access) { access->eraseFromParent(); });
    if (strayBits_ != nullptr) {
      reportAtReturns();
      promoteVariables(kernel_);
    }
    return std::move(masks_);
  }

 private:
  void check(Instruction& access) {
    uint64_t bytes = access.getDataLayout().getTypeStoreSize(accessedType(access));
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) {
      bytes = llvm::MinAlign(bytes, llvm::getLoadStoreAlignment(&access).value());
    }
    const unsigned zeros = llvm::Log2_64(bytes);
    Value* pointer = pointerUse(access);
    const bool isOurs = accessedSpace(access) >= kBufferSpace;
    if (isOurs || proved_.of(pointer) >= zeros) {
      return;
    }
    ir_.SetInsertPoint(&access);
    const auto [base, offset] = splitOffset(addressOf(ir_, pointer).get());
    const uint32_t mask = bytes - 1;
    if (!checkedInBlock_.insert({base, offset & mask, mask}).second) {
      return;
    }
    Expr bits = (Expr(ir_, base).resized(32) + (offset & mask)) & mask;
    if (hoped_.of(pointer) >= zeros) {
      askOfLaunch(pointer, zeros);
      bits = select(mayApply(ir_, LaunchCase::OddParameters), bits, 0);
    }
    if (strayBits_ == nullptr) {
      llvm::IRBuilder<> atEntry(&kernel_.getEntryBlock().front());
      strayBits_ = atEntry.CreateAlloca(bits.type());
      atEntry.CreateStore(atEntry.getInt32(0), strayBits_);
    }
    ir_.CreateStore((bits | strayBits()).get(), strayBits_);
  }

  Expr strayBits() { return {ir_, ir_.CreateLoad(ir_.getInt32Ty(), strayBits_)}; }

  /// Notes the bits of launch words that must be zero, for the address to have its zeros.
  void askOfLaunch(const Value* address, unsigned needed) {
    llvm::SmallVector<std::pair<const Value*, unsigned>> wanted{{address, needed}};
    while (!wanted.empty()) {
      const auto [value, zeros] = wanted.pop_back_val();
      if (proved_.of(value) >= zeros || !asked_.insert({value, zeros}).second) {
        continue;
      }
      const auto& instruction = llvm::cast<Instruction>(*value);
      if (const std::optional<uint32_t> offset = launchWordOf(instruction)) {
        const size_t word = *offset / sizeof(uint32_t);
        masks_.resize(std::max(masks_.size(), word + 1));
        masks_[word] |= (1U << zeros) - 1;
      }
      const ZeroRule rule = zeroRuleOf(instruction);
      for (const auto [factor, more] : rule.factors) {
        if (hoped_.of(factor) + more >= zeros) {
          wanted.emplace_back(factor, zeros - std::min(zeros, more));
          if (rule.takesBest) {
            break;
          }
        }
      }
    }
  }

  void reportAtReturns() {
    for (llvm::BasicBlock* block : llvm::to_vector(llvm::make_pointer_range(kernel_))) {
      if (llvm::isa<llvm::ReturnInst>(block->getTerminator())) {
        ir_.SetInsertPoint(block->getTerminator());
        runIf(strayBits() != 0, [&] { reportFault(ir_, gpu::kMisaligned); });
      }
    }
  }

  llvm::Function& kernel_;
  const TrailingZeros proved_;
  const TrailingZeros hoped_;
  llvm::IRBuilder<> ir_;
  llvm::AllocaInst* strayBits_ = nullptr;
  std::set<std::tuple<const Value*, uint32_t, uint32_t>> checkedInBlock_;
  llvm::DenseSet<std::pair<const Value*, unsigned>> asked_;
  std::vector<uint32_t> masks_;
};

}  // namespace

std::vector<uint32_t> checkAlignment(llvm::Function& kernel) {
  return AlignmentChecker(kernel).run();
}

}  // namespace anywarp::compiler
