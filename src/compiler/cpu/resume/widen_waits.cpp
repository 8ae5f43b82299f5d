#include "compiler/cpu/resume/widen_waits.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/cpu/block_context.h"
#include "compiler/passes/polling.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Value;

/// Rounds in which no lane leaves a loop before parked lanes get their turn. Only speed depends on
/// these: too few give up vectors for a wait that would soon have ended.
constexpr uint32_t kPatientRounds = 1 << 14;
constexpr uint32_t kImpatientRounds = 1 << 10;

constexpr uint32_t kHashFactor = 0x9e3779b1;

}  // namespace

void WaitWidener::start(const BailoutPlan& plan) {
  bailouts_.start(plan);
  const auto word = [&] { return warp_.variable(ir_.getInt32Ty()); };
  for (const Wait& wait : plan.waits()) {
    if (wait.loop != nullptr) {
      roundsByPreheader_[wait.loop->getLoopPreheader()] = {word(), word(), word()};
    }
  }
}

void WaitWidener::leaveBlock(const BasicBlock& block) {
  if (const auto found = roundsByPreheader_.find(&block); found != roundsByPreheader_.end()) {
    startCounting(found->second);
  }
}

void WaitWidener::checkMembers(const Wait& wait) {
  Value* absent = parkedLanes(wait);
  if (wait.members == nullptr || warp_.values.isUniform(wait.members)) {
    Value* named = wait.members != nullptr ? warp_.values.scalar(wait.members) : ir_.getInt32(-1);
    bailOutIf(ir_.CreateIsNotNull(ir_.CreateAnd(absent, named)), wait);
    return;
  }
  Value* named = ir_.CreateAnd(warp_.values.vector(wait.members), warp_.values.splat(absent));
  bailOutIf(warp_.any(warp_.activeAnd(ir_.CreateIsNotNull(named))), wait);
}

void WaitWidener::endRound(const Wait& wait) {
  const Rounds& rounds = roundsByPreheader_.at(wait.loop->getLoopPreheader());
  BasicBlock* after = warp_.newBlock("round.done");
  BasicBlock* fruitless = warp_.newBlock("fruitless");
  BasicBlock* fruitful = warp_.newBlock("fruitful");
  Value* before = ir_.CreateLoad(ir_.getInt32Ty(), rounds.lanes);
  ir_.CreateCondBr(ir_.CreateICmpEQ(before, warp_.bitsOf(warp_.mask)), fruitless, fruitful);

  ir_.SetInsertPoint(fruitful);
  startCounting(rounds);
  ir_.CreateBr(after);

  ir_.SetInsertPoint(fruitless);
  Value* count = ir_.CreateAdd(ir_.CreateLoad(ir_.getInt32Ty(), rounds.count), ir_.getInt32(1));
  ir_.CreateStore(count, rounds.count);
  if (!wait.places.empty()) {
    BasicBlock* others = warp_.newBlock("others");
    BasicBlock* holdsUp = warp_.newBlock("holds.up");
    ir_.CreateCondBr(ir_.CreateIsNull(parkedLanes(wait)), others, holdsUp);
    ir_.SetInsertPoint(holdsUp);
    bailOutIf(hasWaitedEnough(wait, rounds, count), wait);
    // If a parked lane holds a lock, any other warp that ran now could only join the queue.
    ir_.CreateBr(wait.mayRelease ? after : others);
    ir_.SetInsertPoint(others);
  }
  if (const uint32_t period = constantOperand(*wait.at, 0); period > 1) {
    BasicBlock* yield = warp_.newBlock("yield");
    ir_.CreateCondBr(ir_.CreateIsNull(ir_.CreateURem(count, ir_.getInt32(period))), yield, after);
    ir_.SetInsertPoint(yield);
  }
  suspend(ir_, cpu::Suspension::Poll);
  ir_.CreateBr(after);
  ir_.SetInsertPoint(after);
}

void WaitWidener::startCounting(const Rounds& rounds) {
  ir_.CreateStore(warp_.bitsOf(warp_.mask), rounds.lanes);
  ir_.CreateStore(ir_.getInt32(0), rounds.count);
  ir_.CreateStore(ir_.getInt32(-1), rounds.state);
}

Value* WaitWidener::hasWaitedEnough(const Wait& wait, const Rounds& rounds, Value* count) {
  Value* isLate =
      ir_.CreateICmpUGE(count, ir_.getInt32(wait.mayRelease ? kImpatientRounds : kPatientRounds));
  auto state = stateOfPoll(*wait.loop, warp_.analysis.order().dominators());
  if (!wait.mayRelease || !state) {
    return isLate;
  }
  // In warp code a value leaves an inner loop only through a phi, as lanes leave at different
  // times.
  llvm::erase_if(*state, [&](const Value* value) {
    const BasicBlock* block = llvm::cast<llvm::Instruction>(value)->getParent();
    return warp_.analysis.order().loops().getLoopFor(block) != wait.loop;
  });
  Value* hash = hashOf(*state);
  Value* repeats = ir_.CreateICmpEQ(ir_.CreateLoad(ir_.getInt32Ty(), rounds.state), hash);
  ir_.CreateStore(hash, rounds.state);
  return ir_.CreateOr(isLate, repeats);
}

/// Of the running lanes' values. A collision only makes the warp bail out sooner.
Value* WaitWidener::hashOf(llvm::ArrayRef<Value*> values) {
  llvm::Type* words = warpType(ir_.getInt32Ty());
  Value* zeros = llvm::Constant::getNullValue(words);
  Value* hash = zeros;
  for (Value* value : values) {
    Value* lanes = warp_.values.vector(value);
    const unsigned width = lanes->getType()->getScalarSizeInBits();
    Value* bits = ir_.CreateBitCast(lanes, words->getWithNewBitWidth(width));
    for (unsigned first = 0; first < width; first += 32) {
      hash = ir_.CreateAdd(ir_.CreateMul(hash, llvm::ConstantInt::get(words, kHashFactor)),
                           ir_.CreateZExtOrTrunc(ir_.CreateLShr(bits, first), words));
    }
  }
  return ir_.CreateAddReduce(ir_.CreateFreeze(ir_.CreateSelect(warp_.mask, hash, zeros)));
}

Value* WaitWidener::parkedLanes(const Wait& wait) {
  return warp_.bitsOf(ir_.CreateOr(llvm::map_to_vector(wait.places, lanesAt_)));
}

void WaitWidener::bailOutIf(Value* condition, const Wait& wait) {
  BasicBlock* stays = warp_.newBlock("together");
  BasicBlock* leaves = warp_.newBlock("bailout");
  ir_.CreateCondBr(condition, leaves, stays,
                   llvm::MDBuilder(ir_.getContext()).createUnlikelyBranchWeights());
  ir_.SetInsertPoint(leaves);
  bailouts_.leave(wait);
  ir_.SetInsertPoint(stays);
}

}  // namespace anywarp::compiler
