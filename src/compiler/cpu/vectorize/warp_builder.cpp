#include "compiler/cpu/vectorize/warp_builder.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// Each costs as much compile time as a hundred other instructions.
constexpr unsigned kMostUnrolledOperations = 32;
constexpr unsigned kMostRunTests = 64;

Value* resize(llvm::IRBuilderBase& ir, Value* value, llvm::Type* type) {
  return value->getType() == type ? value : ir.CreateZExtOrTrunc(value, type);
}

}  // namespace

WarpBuilder::WarpBuilder(llvm::Function& function, const LaneAnalysis& analysis,
                         const Target& target, const Pipeline& pipeline)
    : ir(BasicBlock::Create(function.getContext(), "entry", &function)),
      values(ir, analysis),
      analysis(analysis),
      target(target),
      pipeline(pipeline),
      function_(function) {}

bool WarpBuilder::allLanesActive() const {
  const auto* constant = llvm::dyn_cast<llvm::Constant>(mask);
  return constant != nullptr && constant->isAllOnesValue();
}

Value* WarpBuilder::bitsOf(Value* lanes) { return ir.CreateBitCast(lanes, ir.getInt32Ty()); }

Value* WarpBuilder::any(Value* lanes) { return ir.CreateIsNotNull(bitsOf(lanes)); }

Value* WarpBuilder::all(Value* lanes) { return ir.CreateICmpEQ(bitsOf(lanes), ir.getInt32(-1)); }

Value* WarpBuilder::activeAnd(Value* condition) {
  return allLanesActive() ? ir.CreateFreeze(condition)
                          : ir.CreateAnd(mask, ir.CreateFreeze(condition));
}

Value* WarpBuilder::lowestLane(Value* bits) {
  return ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, bits, ir.getTrue());
}

Value* WarpBuilder::blend(Value* lanes, Value* chosen, Value* otherwise) {
  if (!chosen->getType()->isStructTy()) {
    return ir.CreateSelect(lanes, chosen, otherwise);
  }
  Value* result = chosen;
  for (unsigned i = 0; i < chosen->getType()->getStructNumElements(); ++i) {
    Value* member =
        blend(lanes, ir.CreateExtractValue(chosen, i), ir.CreateExtractValue(otherwise, i));
    result = ir.CreateInsertValue(result, member, i);
  }
  return result;
}

BasicBlock* WarpBuilder::newBlock(const llvm::Twine& name) {
  return BasicBlock::Create(ir.getContext(), name, &function_, ir.GetInsertBlock()->getNextNode());
}

llvm::AllocaInst* WarpBuilder::variable(llvm::Type* type, llvm::Align alignment) {
  return new llvm::AllocaInst(type, 0, nullptr, alignment, "", function_.getEntryBlock().begin());
}

void WarpBuilder::exitKernel() {
  if (exit_ == nullptr) {
    exit_ = BasicBlock::Create(ir.getContext(), "exit", &function_);
    llvm::IRBuilder<>(exit_).CreateRet(ir.getInt32(0));
  }
  ir.CreateBr(exit_);
}

WarpBuilder::Results WarpBuilder::branch(Value* condition, llvm::function_ref<Results()> usual,
                                         llvm::function_ref<Results()> rare, Odds odds) {
  BasicBlock* after = newBlock("merge");
  BasicBlock* rareBlock = newBlock("rare");
  BasicBlock* usualBlock = newBlock("usual");
  ir.CreateCondBr(
      ir.CreateFreeze(condition), usualBlock, rareBlock,
      odds == Odds::Long ? llvm::MDBuilder(ir.getContext()).createLikelyBranchWeights() : nullptr);
  Results merged;
  for (const auto& [block, arm] : {std::pair(usualBlock, usual), std::pair(rareBlock, rare)}) {
    ir.SetInsertPoint(block);
    const Results results = arm();
    ir.CreateBr(after);
    for (const auto [index, result] : llvm::enumerate(results)) {
      if (index == merged.size()) {
        merged.push_back(llvm::PHINode::Create(result->getType(), 2, "", after));
      }
      llvm::cast<llvm::PHINode>(merged[index])->addIncoming(result, ir.GetInsertBlock());
    }
  }
  ir.SetInsertPoint(after);
  return merged;
}

WarpBuilder::Results WarpBuilder::forEachLane(
    llvm::ArrayRef<Value*> inputs, llvm::function_ref<Results(llvm::ArrayRef<Value*>)> body) {
  Results arrays;
  for (Value* input : inputs) {
    arrays.push_back(scratch());
    ir.CreateAlignedStore(resize(ir, input, addressableType(input->getType())), arrays.back(),
                          kScratchAlignment);
  }
  Value* lanes = bitsOf(mask);
  BasicBlock* before = ir.GetInsertBlock();
  BasicBlock* after = newBlock("lanes.done");
  BasicBlock* loop = newBlock("lanes");
  ir.CreateBr(loop);

  ir.SetInsertPoint(loop);
  llvm::PHINode* remaining = ir.CreatePHI(ir.getInt32Ty(), 2);
  Value* lane = ir.CreateZExt(lowestLane(remaining), ir.getInt64Ty());
  Results elements;
  for (const auto [input, array] : llvm::zip_equal(inputs, arrays)) {
    llvm::Type* type = input->getType()->getScalarType();
    Value* element =
        ir.CreateLoad(addressableType(type), ir.CreateGEP(addressableType(type), array, lane));
    elements.push_back(resize(ir, element, type));
  }
  const Results results = body(elements);
  Results outputs;
  for (Value* result : results) {
    llvm::Type* type = addressableType(result->getType());
    outputs.push_back(scratch());
    ir.CreateStore(resize(ir, result, type), ir.CreateGEP(type, outputs.back(), lane));
  }
  Value* rest = ir.CreateAnd(remaining, ir.CreateSub(remaining, ir.getInt32(1)));
  remaining->addIncoming(lanes, before);
  remaining->addIncoming(rest, ir.GetInsertBlock());
  ir.CreateCondBr(ir.CreateIsNotNull(rest), loop, after);

  ir.SetInsertPoint(after);
  for (auto [output, result] : llvm::zip_equal(outputs, results)) {
    llvm::Type* type = warpType(result->getType());
    output =
        resize(ir, ir.CreateAlignedLoad(addressableType(type), output, kScratchAlignment), type);
  }
  return outputs;
}

Value* WarpBuilder::forEachKey(Value* keys, llvm::function_ref<Value*(Value*, Value*)> body) {
  keys = ir.CreateFreeze(keys);
  BasicBlock* before = ir.GetInsertBlock();
  BasicBlock* after = newBlock("keys.done");
  BasicBlock* loop = newBlock("keys");
  ir.CreateBr(loop);

  ir.SetInsertPoint(loop);
  llvm::PHINode* remaining = ir.CreatePHI(mask->getType(), 2);
  llvm::PHINode* earlier = ir.CreatePHI(warpType(ir.getInt32Ty()), 2);
  Value* key = ir.CreateExtractElement(keys, lowestLane(bitsOf(remaining)));
  Value* lanes = ir.CreateAnd(remaining, ir.CreateICmpEQ(keys, values.splat(key)));
  Value* result = ir.CreateSelect(lanes, values.splat(body(lanes, key)), earlier);
  Value* rest = ir.CreateXor(remaining, lanes);
  remaining->addIncoming(mask, before);
  remaining->addIncoming(rest, ir.GetInsertBlock());
  earlier->addIncoming(llvm::Constant::getNullValue(earlier->getType()), before);
  earlier->addIncoming(result, ir.GetInsertBlock());
  ir.CreateCondBr(any(rest), loop, after);

  ir.SetInsertPoint(after);
  return result;
}

bool WarpBuilder::mayUnroll(unsigned operations) const {
  return unrolled_ + operations <= kMostUnrolledOperations;
}

bool WarpBuilder::takeRunTest() { return ++runTests_ <= kMostRunTests; }

Value* WarpBuilder::scratch() {
  if (scratchInUse_ == scratch_.size()) {
    scratch_.push_back(
        variable(llvm::ArrayType::get(ir.getInt128Ty(), kWarpSize), kScratchAlignment));
  }
  return scratch_[scratchInUse_++];
}

}  // namespace anywarp::compiler
