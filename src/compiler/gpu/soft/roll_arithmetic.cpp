#include "compiler/gpu/soft/roll_arithmetic.h"

#include "compiler/gpu/soft/soft_float.h"

namespace anywarp::compiler {
namespace {

/// A kernel with no more than this is left as it is, and runs faster.
constexpr int kFewOperations = 16;
constexpr size_t kShortestRun = 2;
/// Every round pays for the selections of all.
constexpr size_t kLongestRun = 16;

bool isRollable(const llvm::Instruction& instruction) {
  namespace match = llvm::PatternMatch;
  return instruction.getType()->isDoubleTy() &&
         (llvm::is_contained(
              {llvm::Instruction::FAdd, llvm::Instruction::FSub, llvm::Instruction::FMul},
              instruction.getOpcode()) ||
          match::match(&instruction, match::m_Intrinsic<llvm::Intrinsic::fma>()));
}

struct SignedValue {
  explicit SignedValue(llvm::Value* signedValue, bool negated = false)
      : value(signedValue), isNegated(negated) {
    while (llvm::Operator::getOpcode(value) == llvm::Instruction::FNeg) {
      value = llvm::cast<llvm::User>(value)->getOperand(0);
      isNegated = !isNegated;
    }
  }
  bool operator==(const SignedValue&) const = default;

  llvm::Value* value;
  bool isNegated;
};

/// The operands of the multiply-add that gives the same.
std::array<SignedValue, 3> asMultiplyAdd(const llvm::Instruction& operation) {
  const auto constant = [&](double number) {
    return SignedValue(llvm::ConstantFP::get(operation.getType(), number));
  };
  const SignedValue first(operation.getOperand(0));
  const SignedValue second(operation.getOperand(1),
                           operation.getOpcode() == llvm::Instruction::FSub);
  if (operation.getOpcode() == llvm::Instruction::FMul) {
    return {first, second, constant(-0.0)};
  }
  return operation.isBinaryOp() ? std::array{first, constant(1), second}
                                : std::array{first, second, SignedValue(operation.getOperand(2))};
}

/// Operations that can all be put off to one place, and the pure instructions that wait for them.
class ArithmeticRun {
 public:
  /// Whether the instruction can come next, without the run's ending before it.
  bool take(llvm::Instruction& instruction) {
    if (isRollable(instruction)) {
      if (members_.size() == kLongestRun ||
          llvm::any_of(asMultiplyAdd(instruction),
                       [&](SignedValue operand) { return followers_.contains(operand.value); })) {
        return false;
      }
      members_.push_back(&instruction);
      return true;
    }
    if (llvm::none_of(instruction.operand_values(), [&](llvm::Value* operand) {
          return followers_.contains(operand) || llvm::is_contained(members_, operand);
        })) {
      return !instruction.isTerminator();
    }
    if (instruction.mayReadFromMemory() || !llvm::isSafeToSpeculativelyExecute(&instruction)) {
      return false;
    }
    followers_.insert(&instruction);
    return true;
  }

  void rollBefore(llvm::Instruction& place) {
    if (members_.size() < kShortestRun) {
      return;
    }
    llvm::IRBuilder<> ir(&place);
    const Expr undefined(ir, llvm::UndefValue::get(ir.getDoubleTy()));
    // The last value is that of the round before. The others stay once their round has made them.
    const Exprs results = soft::iterate(
        members_.size(), Exprs(members_.size(), undefined), [&](Expr round, const Exprs& before) {
          const Expr result = compute(round, before);
          Exprs after(before.size(), result);
          for (size_t index = 0; index + 1 < before.size(); ++index) {
            after[index] = select(round == index, result, before[index]);
          }
          return after;
        });
    for (llvm::Value* follower : followers_) {
      llvm::cast<llvm::Instruction>(follower)->moveBefore(place.getIterator());
    }
    for (const auto [member, result] : llvm::zip_equal(members_, results)) {
      member->replaceAllUsesWith(result.get());
      member->eraseFromParent();
    }
  }

 private:
  Expr compute(Expr round, const Exprs& results) const {
    const auto operand = [&](unsigned position) { return operandIn(round, results, position); };
    const auto allAre = [&](std::initializer_list<unsigned> opcodes) {
      return llvm::all_of(members_, [&](const llvm::Instruction* member) {
        return llvm::is_contained(opcodes, member->getOpcode());
      });
    };
    const Expr first = operand(0);
    if (allAre({llvm::Instruction::FAdd, llvm::Instruction::FSub})) {
      return first + operand(2);
    }
    const Expr second = operand(1);
    return allAre({llvm::Instruction::FMul}) ? first * second
                                             : fusedMultiplyAdd(first, second, operand(2));
  }

  Expr operandIn(Expr round, const Exprs& results, unsigned position) const {
    std::optional<SignedValue> latest;
    Expr chosen;
    for (const auto [index, member] : llvm::enumerate(members_)) {
      SignedValue operand = asMultiplyAdd(*member)[position];
      if (const size_t maker = llvm::find(members_, operand.value) - members_.begin();
          maker < index) {
        operand.value = (maker + 1 == index ? results.back() : results[maker]).get();
      }
      if (operand != latest) {
        const Expr plain = round.with(operand.value);
        const Expr value = operand.isNegated ? -plain : plain;
        chosen = latest ? select(round >= index, value, chosen) : value;
        latest = operand;
      }
    }
    return chosen;
  }

  llvm::SmallVector<llvm::Instruction*> members_;
  llvm::SetVector<llvm::Value*> followers_;
};

}  // namespace

void rollArithmeticOfDoubles(llvm::Function& kernel) {
  if (llvm::count_if(llvm::instructions(kernel), isRollable) <= kFewOperations) {
    return;
  }
  std::vector<std::pair<ArithmeticRun, llvm::Instruction*>> ended;
  ArithmeticRun run;
  for (llvm::Instruction& instruction : llvm::instructions(kernel)) {
    if (!run.take(instruction)) {
      ended.emplace_back(std::exchange(run, {}), &instruction);
      run.take(instruction);
    }
  }
  for (auto& [each, place] : ended) {
    each.rollBefore(*place);
  }
}

}  // namespace anywarp::compiler
