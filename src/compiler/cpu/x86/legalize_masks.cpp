#include "compiler/cpu/x86/legalize_masks.h"

#include <numeric>

#include "compiler/cpu/tune/warp_cost.h"
#include "compiler/cpu/vectorize/warp_types.h"

namespace anywarp::compiler {
namespace {

using namespace llvm::PatternMatch;
using llvm::Instruction;
using llvm::Value;

constexpr unsigned kWordsInARegister = 8;
constexpr unsigned kMostStoredRuns = 64;
constexpr const char* kWritesBackMetadata = "anywarp.writes.back";

bool isMask(const Value* value) {
  return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(1);
}

unsigned lanesOf(const Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

class MaskWords {
 public:
  explicit MaskWords(llvm::Function& function) : function_(function), ir_(function.getContext()) {}

  void run() {
    llvm::removeUnreachableBlocks(function_);
    usual_ = usualBlocks(function_);
    llvm::SmallVector<Instruction*> originals;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function_)) {
      llvm::append_range(originals, llvm::make_pointer_range(*block));
    }
    llvm::SmallVector<Instruction*> mirrored;
    for (Instruction* instruction : originals) {
      ir_.SetInsertPoint(instruction);
      if (Value* words = isMask(instruction) ? mirror(*instruction) : nullptr) {
        words_[instruction] = words;
        mirrored.push_back(instruction);
      } else {
        useWords(*instruction);
      }
    }
    for (llvm::PHINode* phi :
         llvm::map_range(llvm::make_filter_range(mirrored, llvm::IsaPred<llvm::PHINode>),
                         llvm::CastTo<llvm::PHINode>)) {
      for (const auto [value, block] : llvm::zip_equal(phi->incoming_values(), phi->blocks())) {
        llvm::cast<llvm::PHINode>(words_[phi])->addIncoming(wordsOf(value), block);
      }
    }
    for (Instruction* instruction : mirrored) {
      instruction->replaceAllUsesWith(llvm::PoisonValue::get(instruction->getType()));
      instruction->eraseFromParent();
    }
  }

 private:
  static llvm::Type* wordType(const Value* mask) { return mask->getType()->getWithNewBitWidth(32); }

  Value* wordsOf(Value* mask) {
    if (Value* known = words_.lookup(mask)) {
      return known;
    }
    const llvm::IRBuilderBase::InsertPointGuard guard(ir_);
    if (const auto* instruction = llvm::dyn_cast<Instruction>(mask)) {
      ir_.SetInsertPoint(std::next(llvm::cast<Instruction>(mask)->getIterator()));
      ir_.SetCurrentDebugLocation(instruction->getDebugLoc());
    } else {
      ir_.SetInsertPointPastAllocas(&function_);
    }
    return words_[mask] = ir_.CreateSExt(mask, wordType(mask));
  }

  /// The same operation on words, if there is one.
  Value* mirror(Instruction& mask) {
    const auto operand = [&](unsigned index) { return wordsOf(mask.getOperand(index)); };
    switch (mask.getOpcode()) {
      case Instruction::And:
      case Instruction::Or:
      case Instruction::Xor:
        return ir_.CreateNAryOp(mask.getOpcode(), {operand(0), operand(1)});
      case Instruction::PHI:
        return ir_.CreatePHI(wordType(&mask), mask.getNumOperands());
      case Instruction::Freeze:
        return operand(0);  // no pass follows that could make use of poison
      case Instruction::ShuffleVector:
        return ir_.CreateShuffleVector(operand(0), operand(1),
                                       llvm::cast<llvm::ShuffleVectorInst>(mask).getShuffleMask());
      case Instruction::InsertElement:
        return ir_.CreateInsertElement(
            operand(0), ir_.CreateSExt(mask.getOperand(1), ir_.getInt32Ty()), mask.getOperand(2));
      case Instruction::Select:
        return choose(mask.getOperand(0), operand(1), operand(2));
      case Instruction::BitCast:
        return lanesOf(&mask) == kWarpSize && !mask.getOperand(0)->getType()->isVectorTy()
                   ? spread(mask.getOperand(0))
                   : nullptr;
      case Instruction::Load:
        return lanesOf(&mask) == kWarpSize
                   ? spread(ir_.CreateAlignedLoad(ir_.getInt32Ty(), mask.getOperand(0),
                                                  llvm::Align(1)))
                   : nullptr;
      default:
        return nullptr;
    }
  }

  Value* choose(Value* condition, Value* chosen, Value* otherwise) {
    if (!isMask(condition)) {
      return ir_.CreateSelect(condition, chosen, otherwise);
    }
    Value* words = wordsOf(condition);
    if (match(chosen, m_AllOnes())) {
      return ir_.CreateOr(words, otherwise);
    }
    return match(otherwise, m_Zero()) ? ir_.CreateAnd(words, chosen)
                                      : ir_.CreateSelect(ir_.CreateIsNeg(words), chosen, otherwise);
  }

  Value* spread(Value* bits) {
    Value* raise = ir_.CreateSub(
        ir_.CreateVectorSplat(kWarpSize, ir_.getInt32(kWarpSize - 1)),
        constantVector(ir_.getInt32Ty(), llvm::to_vector(llvm::seq<int64_t>(kWarpSize))));
    return ir_.CreateAShr(ir_.CreateShl(ir_.CreateVectorSplat(kWarpSize, bits), raise), 31);
  }

  /// Instruction selection does well enough with a comparison and its use in one block.
  static bool isDirect(const Value* mask, const Instruction& user) {
    const auto* compare = llvm::dyn_cast<llvm::CmpInst>(mask);
    return llvm::isa<llvm::Constant>(mask) ||
           (compare != nullptr && compare->getParent() == user.getParent() &&
            llvm::isa<llvm::SelectInst, llvm::SExtInst, llvm::ZExtInst>(user));
  }

  void useWords(Instruction& user) {
    if (llvm::isa<llvm::BitCastInst>(user) && isMask(user.getOperand(0)) &&
        user.getType()->isIntegerTy(kWarpSize)) {
      replaceBits(user, wordsOf(user.getOperand(0)));
      return;
    }
    if (llvm::isa<llvm::StoreInst>(user) &&
        user.getOperand(0)->getType() == maskType(ir_.getContext())) {
      user.setOperand(0, bitsOf(wordsOf(user.getOperand(0))));
      return;
    }
    for (llvm::Use& use : user.operands()) {
      if (isMask(use) && !isDirect(use, user)) {
        use.set(ir_.CreateIsNeg(wordsOf(use)));
      }
    }
  }

  static llvm::SmallVector<Value*> registersOf(llvm::IRBuilderBase& ir, Value* words) {
    llvm::SmallVector<Value*> pieces;
    for (unsigned first = 0; first < kWarpSize; first += kWordsInARegister) {
      pieces.push_back(sliceLanes(ir, words, first, kWordsInARegister));
    }
    return pieces;
  }

  Value* signsOf(Value* piece) {
    return ir_.CreateZExt(
        ir_.CreateBitCast(ir_.CreateIsNeg(piece), ir_.getIntNTy(kWordsInARegister)),
        ir_.getInt32Ty());
  }

  Value* bitsOf(Value* words) {
    Value* bits = ir_.getInt32(0);
    for (const auto [index, piece] : llvm::enumerate(registersOf(ir_, words))) {
      bits = ir_.CreateOr(ir_.CreateShl(signsOf(piece), index * kWordsInARegister), bits);
    }
    return bits;
  }

  /// A test for none or for all of the lanes needs only one register's signs. If only rare blocks
  /// need all the bits, they collect them themselves.
  void replaceBits(Instruction& bits, Value* words) {
    const auto pieces = registersOf(ir_, words);
    for (llvm::User* user : llvm::to_vector(bits.users())) {
      const auto* test = llvm::dyn_cast<llvm::ICmpInst>(user);
      const bool forAll = test != nullptr && match(test->getOperand(1), m_AllOnes());
      if (test == nullptr || !test->isEquality() ||
          !(forAll || match(test->getOperand(1), m_Zero()))) {
        continue;
      }
      Value* folded = pieces[0];
      for (Value* piece : llvm::drop_begin(pieces)) {
        folded = ir_.CreateBinOp(forAll ? Instruction::And : Instruction::Or, folded, piece);
      }
      user->setOperand(0, signsOf(folded));
      user->setOperand(1, ir_.getInt32(forAll ? (1U << kWordsInARegister) - 1 : 0));
    }
    const auto isRare = [&](const llvm::User* user) {
      return !usual_.contains(llvm::cast<Instruction>(user)->getParent());
    };
    if (!llvm::all_of(bits.users(), isRare)) {
      bits.replaceAllUsesWith(bitsOf(words));
      return;
    }
    while (!bits.use_empty()) {
      llvm::Use& use = *bits.use_begin();
      auto* user = llvm::cast<Instruction>(use.getUser());
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(user);
      ir_.SetInsertPoint(phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user);
      Value* own = bitsOf(words);
      // A block that leads to a phi twice must bring one value.
      phi != nullptr ? llvm::cast<llvm::PHINode>(user)->setIncomingValueForBlock(
                           phi->getIncomingBlock(use), own)
                     : use.set(own);
    }
  }

  llvm::Function& function_;
  llvm::IRBuilder<> ir_;
  llvm::DenseMap<Value*, Value*> words_;
  llvm::SetVector<const llvm::BasicBlock*> usual_;
};

/// First lanes and counts, which are powers of two.
llvm::SmallVector<std::pair<unsigned, unsigned>> runsOf(const llvm::Constant& mask) {
  llvm::SmallVector<std::pair<unsigned, unsigned>> runs;
  const auto isSet = [&](unsigned lane) {
    return lane < lanesOf(&mask) && mask.getAggregateElement(lane)->isOneValue();
  };
  for (unsigned first = 0; first < lanesOf(&mask);) {
    unsigned count = 0;
    while (isSet(first + count)) {
      ++count;
    }
    if (count > 0) {
      runs.emplace_back(first, llvm::bit_floor(count));
    }
    first += std::max(llvm::bit_floor(count), 1U);
  }
  return runs;
}

void storeRuns(llvm::CallInst& store, const llvm::Constant& mask) {
  const auto runs = runsOf(mask);
  if (runs.size() > kMostStoredRuns) {
    return;
  }
  llvm::IRBuilder<> ir(&store);
  Value* stored = store.getOperand(0);
  for (const auto& [first, count] : runs) {
    ir.CreateAlignedStore(
        sliceLanes(ir, stored, first, count),
        ir.CreateConstGEP1_32(stored->getType()->getScalarType(), store.getOperand(1), first),
        llvm::Align(1));
  }
  store.eraseFromParent();
}

/// What lies between two valid addresses this close is on their pages.
void loadSpan(llvm::CallInst& load, llvm::Constant& mask) {
  const auto runs = runsOf(mask);
  if (runs.empty()) {
    return;
  }
  const unsigned first = runs.front().first;
  const unsigned count = runs.back().first + runs.back().second - first;
  llvm::IRBuilder<> ir(&load);
  llvm::Type* element = load.getType()->getScalarType();
  Value* span = ir.CreateAlignedLoad(llvm::FixedVectorType::get(element, count),
                                     ir.CreateConstGEP1_32(element, load.getOperand(0), first),
                                     llvm::Align(1));
  llvm::SmallVector<int> sources(lanesOf(&mask), llvm::PoisonMaskElem);
  std::iota(sources.begin() + first, sources.begin() + first + count, 0);
  load.replaceAllUsesWith(
      ir.CreateSelect(&mask, ir.CreateShuffleVector(span, sources), load.getOperand(2)));
  load.eraseFromParent();
}

void storeBlended(llvm::CallInst& store, Value* mask) {
  llvm::IRBuilder<> ir(&store);
  Value* stored = store.getOperand(0);
  // Unless it is volatile, instruction selection makes a masked store of this again.
  Value* old = ir.CreateAlignedLoad(stored->getType(), store.getOperand(1), llvm::Align(1),
                                    /*isVolatile=*/true);
  ir.CreateAlignedStore(ir.CreateSelect(mask, stored, old), store.getOperand(1), llvm::Align(1));
  store.eraseFromParent();
}

void storePlainlyIfFull(llvm::CallInst& store, Value* mask) {
  llvm::IRBuilder<> ir(&store);
  Value* bits = ir.CreateBitCast(mask, ir.getIntNTy(lanesOf(mask)));
  Instruction* full = nullptr;
  Instruction* partial = nullptr;
  llvm::SplitBlockAndInsertIfThenElse(
      ir.CreateICmpEQ(bits, llvm::Constant::getAllOnesValue(bits->getType())), store.getIterator(),
      &full, &partial);
  store.moveBefore(partial->getIterator());
  ir.SetInsertPoint(full);
  ir.CreateAlignedStore(store.getOperand(0), store.getOperand(1), llvm::Align(1));
}

}  // namespace

void carryMasksAsWords(llvm::Function& function) { MaskWords(function).run(); }

void allowWritingBack(llvm::CallInst& store) {
  store.setMetadata(kWritesBackMetadata, llvm::MDNode::get(store.getContext(), {}));
}

void avoidMaskedAccesses(llvm::Function& function) {
  llvm::SmallVector<llvm::CallInst*> stores;
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    llvm::Constant* mask = nullptr;
    if (match(&instruction, m_Intrinsic<llvm::Intrinsic::masked_store>())) {
      stores.push_back(llvm::cast<llvm::CallInst>(&instruction));
    } else if (match(&instruction,
                     m_Intrinsic<llvm::Intrinsic::masked_load>(m_Value(), m_Constant(mask)))) {
      loadSpan(llvm::cast<llvm::CallInst>(instruction), *mask);
    }
  }
  for (llvm::CallInst* store : stores) {
    Value* mask = store->getOperand(2);
    if (store->hasMetadata(kWritesBackMetadata)) {
      storeBlended(*store, mask);
    } else if (const auto* constant = llvm::dyn_cast<llvm::Constant>(mask)) {
      storeRuns(*store, *constant);
    } else {
      storePlainlyIfFull(*store, mask);
    }
  }
}

}  // namespace anywarp::compiler
