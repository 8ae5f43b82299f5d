#include "compiler/passes/lane_columns.h"

#include <map>

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned kDeepest = 24;

/// A sum of multiples of values, modulo a power of two. The key null stands for 1.
using Residue = std::map<const Value*, uint64_t>;

class Residues {
 public:
  Residues(uint64_t modulus, const LaneAnalysis& analysis)
      : modulus_(modulus), analysis_(analysis) {}

  Residue of(const Value* value) {
    Residue sum;
    add(sum, value, 1, 0);
    std::erase_if(sum, [](const auto& term) { return term.second == 0; });
    return sum;
  }

 private:
  void add(Residue& sum, const Value* value, uint64_t factor, unsigned depth) {
    using namespace llvm::PatternMatch;
    const Shape& shape = analysis_.shape(value);
    const bool vanishes = !shape.isVarying() && shape.offsets == LaneOffsets{} &&
                          (shape.alignment >= 32 || (factor << shape.alignment) % modulus_ == 0);
    if (factor % modulus_ == 0 || vanishes) {
      return;
    }
    const Value* left = nullptr;
    const Value* right = nullptr;
    uint64_t constant = 0;
    const auto* cast = llvm::dyn_cast<llvm::CastInst>(value);
    const auto addTerm = [&](const Value* term, uint64_t amount) {
      sum[term] = (sum[term] + amount) % modulus_;
    };
    if (match(value, m_ConstantInt(constant))) {
      return addTerm(nullptr, factor * constant);
    }
    if (++depth > kDeepest) {
      return addTerm(value, factor);
    }
    if (match(value, m_AddLike(m_Value(left), m_Value(right))) ||
        match(value, m_Sub(m_Value(left), m_Value(right)))) {
      add(sum, left, factor, depth);
      add(sum, right, match(value, m_Sub(m_Value(), m_Value())) ? -factor : factor, depth);
    } else if (match(value, m_Mul(m_Value(left), m_ConstantInt(constant)))) {
      add(sum, left, factor * constant, depth);
    } else if (match(value, m_Shl(m_Value(left), m_ConstantInt(constant))) && constant < 64) {
      add(sum, left, factor << constant, depth);
    } else if (cast != nullptr && shapeBits(cast->getSrcTy()) >= 32 &&
               shapeBits(cast->getDestTy()) >= 32) {
      add(sum, cast->getOperand(0), factor, depth);
    } else if (const Value* start = startOfSteps(value, factor)) {
      add(sum, start, factor, depth);
    } else {
      addTerm(value, factor);
    }
  }

  /// For a loop's phi whose steps are whole rows, its first value.
  const Value* startOfSteps(const Value* value, uint64_t factor) const {
    const auto* phi = llvm::dyn_cast<llvm::PHINode>(value);
    llvm::BinaryOperator* advance = nullptr;
    Value* start = nullptr;
    Value* step = nullptr;
    if (phi != nullptr && phi->getNumIncomingValues() == 1) {
      return phi->getIncomingValue(0);
    }
    if (phi == nullptr || !llvm::matchSimpleRecurrence(phi, advance, start, step)) {
      return nullptr;
    }
    const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(step);
    const bool wholeRows = advance->getOpcode() == Instruction::Add && constant != nullptr &&
                           constant->getZExtValue() * factor % modulus_ == 0;
    return wholeRows ? start : nullptr;
  }

  uint64_t modulus_;
  const LaneAnalysis& analysis_;
};

}  // namespace

bool staysInOwnLane(const Instruction& first, const Instruction& second,
                    const LaneAnalysis& analysis) {
  const Value* firstPointer = llvm::getLoadStorePointerOperand(&first);
  const Value* secondPointer = llvm::getLoadStorePointerOperand(&second);
  if (firstPointer == nullptr || secondPointer == nullptr ||
      llvm::getLoadStoreType(&first) != llvm::getLoadStoreType(&second)) {
    return false;
  }
  const uint64_t bytes = first.getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(&first));
  Residues residues(bytes * kWarpSize, analysis);
  const Residue residue = residues.of(firstPointer);
  // The other terms must be the same for all lanes, and whenever they are computed.
  bool hasLane = false;
  for (const auto& [term, factor] : residue) {
    const bool isLane = term != nullptr && intrinsicOf(*term) == Intrinsic::Lane && factor == bytes;
    const auto* instruction = llvm::dyn_cast_or_null<Instruction>(term);
    if (!isLane && instruction != nullptr &&
        (!analysis.shape(term).isUniform() ||
         analysis.order().loops().getLoopFor(instruction->getParent()) != nullptr)) {
      return false;
    }
    hasLane |= isLane;
  }
  return hasLane && residue == residues.of(secondPointer);
}

}  // namespace anywarp::compiler
