#include "compiler/cpu/matrix/join_products.h"

#include "compiler/ir/llvm_passes.h"
#include "compiler/ir/pipeline.h"
#include "compiler/passes/expand_matrix_products.h"

namespace anywarp::compiler {
namespace {

using namespace llvm::PatternMatch;
using llvm::CallInst;
using llvm::PHINode;
using llvm::Value;

Value* withoutCast(Value* value) {
  const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value);
  return cast != nullptr ? cast->getOperand(0) : value;
}

/// A product does not read the bits that this clears.
Value* withoutMask(Value* value) {
  Value* whole = withoutCast(value);
  match(whole, m_And(m_Value(whole), m_SpecificInt(kTf32Mask)));
  return withoutCast(whole);
}

/// If `word` is a float rounded to TF32 with ties away, and a NaN for a NaN: that float.
Value* sourceOfRounding(Value* word) {
  Value* condition = nullptr;
  Value* special = nullptr;
  Value* usual = nullptr;
  Value* bits = nullptr;
  if (!match(withoutMask(word), m_Select(m_Value(condition), m_Value(special), m_Value(usual)))) {
    return nullptr;
  }
  auto* test = llvm::dyn_cast<llvm::FCmpInst>(condition);
  if (test == nullptr) {
    return nullptr;
  }
  llvm::FCmpInst::Predicate predicate = test->getPredicate();
  if (llvm::FCmpInst::isOrdered(predicate)) {
    predicate = test->getInversePredicate();
    std::swap(special, usual);
  }
  if (!match(withoutMask(usual), m_Add(m_Value(bits), m_SpecificInt(kTf32HalfUnit)))) {
    return nullptr;
  }
  Value* source = withoutCast(bits);
  Value* tested = test->getOperand(0);
  constexpr uint32_t kQuietNan = 0x7FC00000;
  uint64_t constant = 0;
  const bool replacesNan =
      predicate == llvm::FCmpInst::FCMP_UNO && match(test->getOperand(1), m_AnyZeroFP()) &&
      match(special, m_ConstantInt(constant)) && (constant & kQuietNan) == kQuietNan;
  const bool keepsNonFinite =
      predicate == llvm::FCmpInst::FCMP_UEQ &&
      match(test->getOperand(1), m_SpecificFP(std::numeric_limits<double>::infinity())) &&
      match(tested, m_FAbs(m_Value(tested))) && withoutMask(special) == source;
  return (replacesNan || keepsNonFinite) && withoutCast(tested) == source ? source : nullptr;
}

/// Whether `word` is the float rounded to TF32, or truncated. None if it is neither.
std::optional<bool> isRoundingOf(Value* word, Value* source) {
  if (withoutCast(word) == source || withoutMask(word) == source) {
    return false;
  }
  return sourceOfRounding(word) == source ? std::optional(true) : std::nullopt;
}

/// Registers that may be a float's two parts, without their masks.
using Parts = std::pair<Value*, Value*>;

/// Finds the floats that parts come from, also through the phis of a loop that splits ahead.
class SplitFloats {
 public:
  /// How all of these are split, if they are, and all alike.
  std::optional<FactorSplit> splitOf(llvm::ArrayRef<Parts> registers) const {
    constexpr size_t kMostParts = 256;
    llvm::SmallSetVector<Parts, 16> all(registers.begin(), registers.end());
    std::optional<FactorSplit> common;
    for (size_t index = 0; index < all.size() && index < kMostParts; ++index) {
      const Parts parts = all[index];
      if (arePhis(parts)) {
        for (llvm::BasicBlock* from : llvm::cast<PHINode>(parts.first)->blocks()) {
          all.insert(comingFrom(from, parts));
        }
      } else if (!areNothing(parts)) {
        const std::optional<Origin> origin = originOf(parts);
        if (!origin || origin->split != common.value_or(origin->split)) {
          return std::nullopt;
        }
        common = origin->split;
      }
    }
    return all.size() <= kMostParts ? common : std::nullopt;
  }

  /// For parts that splitOf() has accepted: the float's bits.
  Value* wordOf(Parts parts) {
    if (Value* known = words_.lookup(parts)) {
      return known;
    }
    llvm::IRBuilder<> ir(parts.first->getContext());
    if (areNothing(parts)) {
      return ir.getInt32(0);
    }
    auto* tail = llvm::cast<llvm::Instruction>(parts.second);
    ir.SetInsertPoint(tail);
    if (!arePhis(parts)) {
      return words_[parts] = ir.CreateBitCast(originOf(parts).value().source, ir.getInt32Ty());
    }
    PHINode* phi = ir.CreatePHI(ir.getInt32Ty(), tail->getNumOperands());
    words_[parts] = phi;
    for (llvm::BasicBlock* from : llvm::cast<PHINode>(tail)->blocks()) {
      phi->addIncoming(wordOf(comingFrom(from, parts)), from);
    }
    return phi;
  }

 private:
  struct Origin {
    Value* source;
    FactorSplit split;
  };

  static bool arePhis(Parts parts) {
    const auto* head = llvm::dyn_cast<PHINode>(parts.first);
    const auto* tail = llvm::dyn_cast<PHINode>(parts.second);
    return head != nullptr && tail != nullptr && head->getParent() == tail->getParent();
  }

  static Parts comingFrom(const llvm::BasicBlock* from, Parts phis) {
    return {withoutMask(llvm::cast<PHINode>(phis.first)->getIncomingValueForBlock(from)),
            withoutMask(llvm::cast<PHINode>(phis.second)->getIncomingValueForBlock(from))};
  }

  static bool areNothing(Parts parts) {
    const auto nothing = m_CombineOr(m_Zero(), m_Undef());
    return match(parts.first, nothing) && match(parts.second, nothing);
  }

  static std::optional<Origin> originOf(Parts parts) {
    Value* rounded = sourceOfRounding(parts.second);
    Value* whole = nullptr;
    Value* taken = nullptr;
    if (!match(rounded != nullptr ? rounded : parts.second,
               m_FSub(m_Value(whole), m_Value(taken)))) {
      return std::nullopt;
    }
    Value* source = withoutCast(whole);
    const llvm::DataLayout& layout = llvm::cast<llvm::Instruction>(parts.second)->getDataLayout();
    const std::optional<bool> roundsHead = isRoundingOf(parts.first, source);
    if (!roundsHead || roundsHead != isRoundingOf(taken, source) ||
        !withoutCast(taken)->getType()->isIntegerTy(32) ||
        !llvm::MaskedValueIsZero(withoutCast(taken), llvm::APInt(32, ~kTf32Mask), layout)) {
      return std::nullopt;
    }
    return Origin{source, {.roundsHead = *roundsHead, .roundsTail = rounded != nullptr}};
  }

  llvm::DenseMap<Parts, Value*> words_;
};

/// For the calls of one kind of product.
class Joiner {
 public:
  Joiner(const MatrixProduct& product, ExpandedProducts& products)
      : product_(product), products_(products) {}

  /// Erases the three products, if they can be joined.
  bool joinChainTo(CallInst& last) {
    CallInst* middle = onlyFeederOf(last);
    CallInst* first = middle != nullptr ? onlyFeederOf(*middle) : nullptr;
    if (first == nullptr) {
      return false;
    }
    const std::array chain{first, middle, &last};
    std::array order{0, 1, 2};
    do {
      const llvm::SmallVector<Parts> parts =
          partsIn(*chain[order[0]], *chain[order[1]], *chain[order[2]]);
      if (const std::optional<FactorSplit> split = floats_.splitOf(parts)) {
        replace(chain, parts, *split);
        return true;
      }
    } while (std::ranges::next_permutation(order).found);
    return false;
  }

 private:
  llvm::SmallVector<Value*> registersOf(const CallInst& call, MatrixRole role) const {
    const llvm::Use* first = call.arg_begin();
    for (const MatrixRole earlier : {MatrixRole::A, MatrixRole::B}) {
      first += earlier < role ? product_.registerCount(earlier) : 0;
    }
    return {first, first + product_.registerCount(role)};
  }

  /// The product in the same block whose result is this one's C, and nothing else.
  CallInst* onlyFeederOf(const CallInst& call) const {
    const llvm::SmallVector<Value*> sums = registersOf(call, MatrixRole::C);
    Value* source = nullptr;
    match(sums.front(), m_ExtractValue(m_Value(source)));
    auto* feeder = llvm::dyn_cast_or_null<CallInst>(source);
    if (feeder == nullptr || feeder->getCalledOperand() != call.getCalledOperand() ||
        feeder->getParent() != call.getParent() || !feeder->hasNUses(sums.size())) {
      return nullptr;
    }
    for (const auto [index, sum] : llvm::enumerate(sums)) {
      if (!match(sum, m_OneUse(m_ExtractValue(m_Specific(feeder)))) ||
          llvm::cast<llvm::ExtractValueInst>(sum)->getIndices().front() != index) {
        return nullptr;
      }
    }
    return feeder;
  }

  /// For each register of A and then of B, its head and tail. None unless the products share them.
  llvm::SmallVector<Parts> partsIn(const CallInst& heads, const CallInst& tailOfA,
                                   const CallInst& tailOfB) const {
    llvm::SmallVector<Parts> parts;
    if (registersOf(tailOfA, MatrixRole::B) == registersOf(heads, MatrixRole::B) &&
        registersOf(tailOfB, MatrixRole::A) == registersOf(heads, MatrixRole::A)) {
      for (const auto& [role, tails] :
           {std::pair(MatrixRole::A, &tailOfA), std::pair(MatrixRole::B, &tailOfB)}) {
        for (const auto [head, tail] :
             llvm::zip_equal(registersOf(heads, role), registersOf(*tails, role))) {
          parts.emplace_back(withoutMask(head), withoutMask(tail));
        }
      }
    }
    return parts;
  }

  void replace(llvm::ArrayRef<CallInst*> chain, llvm::ArrayRef<Parts> factors, FactorSplit split) {
    MatrixProduct joined = product_;
    joined.split = split;
    products_.try_emplace(expandedNameOf(joined), joined);
    llvm::SmallVector<Value*> arguments;
    for (const Parts& parts : factors) {
      arguments.push_back(floats_.wordOf(parts));
    }
    arguments.append(registersOf(*chain.front(), MatrixRole::C));
    llvm::IRBuilder<> ir(chain.back());
    chain.back()->replaceAllUsesWith(
        ir.CreateCall(expandedProduct(*chain.back()->getModule(), joined), arguments));
    for (CallInst* call : llvm::reverse(chain)) {
      llvm::for_each(llvm::to_vector(call->users()), [](llvm::User* result) {
        llvm::cast<llvm::Instruction>(result)->eraseFromParent();
      });
      call->eraseFromParent();
    }
  }

  MatrixProduct product_;
  ExpandedProducts& products_;
  SplitFloats floats_;
};

}  // namespace

void joinSplitProducts(llvm::Module& module, ExpandedProducts& products) {
  bool changed = false;
  for (llvm::Function* function : definedFunctions(module)) {
    const auto product = products.find(function->getName());
    if (product == products.end() || product->second.a != Format::Tf32 ||
        product->second.sparsitySelector) {
      continue;
    }
    Joiner joiner(product->second, products);
    for (llvm::Function* caller : definedFunctions(module)) {
      for (llvm::Instruction& each : llvm::make_early_inc_range(llvm::instructions(*caller))) {
        auto* call = llvm::dyn_cast<CallInst>(&each);
        changed |=
            call != nullptr && call->getCalledOperand() == function && joiner.joinChainTo(*call);
      }
    }
    if (function->use_empty()) {
      function->eraseFromParent();
    }
  }
  if (changed) {
    runLlvmPasses(module, "adce");
  }
}

}  // namespace anywarp::compiler
