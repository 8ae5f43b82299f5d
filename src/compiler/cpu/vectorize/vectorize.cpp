// Writes the control flow that LaneSchedule describes. The lanes parked at each block, and the
// values that they bring to its phis, are kept in variables, which then become SSA.
#include "compiler/cpu/vectorize/vectorize.h"

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/memory/widen_copies.h"
#include "compiler/cpu/resume/widen_waits.h"
#include "compiler/cpu/tune/loop_over_blocks.h"
#include "compiler/cpu/vectorize/widen.h"
#include "compiler/ir/validate.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;
using WarpFunctions = llvm::DenseMap<const llvm::Function*, llvm::Function*>;

class Vectorizer {
 public:
  Vectorizer(const Pipeline& pipeline, llvm::Function& original, const WarpFunctions& functions,
             const LaneAnalysis& analysis, const Target& target, const VectorizeOptions& options)
      : original_(original),
        function_(*functions.at(&original)),
        functions_(functions),
        order_(analysis.order()),
        schedule_(analysis.schedule()),
        options_(options),
        warp_(function_, analysis, target, pipeline),
        ir_(warp_.ir),
        blocks_(order_.size()),
        waits_(warp_, {[this](unsigned index) { return load(blocks_[index].arriving); },
                       [this](llvm::PHINode& phi) { definePhi(phi); }}) {}

  void run() {
    for (unsigned index = 0; index < order_.size(); ++index) {
      declareBlock(index);
    }
    if (isKernel()) {
      waits_.start(*options_.bailouts);
      markEarlyLoads(original_);
    }
    enterFunction();
    for (unsigned index = 0; index < order_.size(); ++index) {
      enterBlock(index);
      widenBody(index);
      waits_.leaveBlock(*order_.block(index));
      leaveBlock(index);
    }
    waits_.finish();
    llvm::EliminateUnreachableBlocks(function_);
    promoteVariables(function_);
  }

 private:
  struct BlockCode {
    BasicBlock* start = nullptr;
    llvm::AllocaInst* arriving = nullptr;  // the lanes that have taken an edge to it
    Value* mask = nullptr;
    llvm::SmallVector<unsigned, 2> children;
  };

  bool isKernel() const { return original_.hasExternalLinkage(); }

  void declareBlock(unsigned index) {
    BlockCode& code = blocks_[index];
    code.start = BasicBlock::Create(ir_.getContext(), order_.block(index)->getName(), &function_);
    code.arriving = warp_.variable(maskType(ir_.getContext()));
    if (index != 0) {
      blocks_[order_.parent(index)].children.push_back(index);
    }
    for (llvm::PHINode& phi : order_.block(index)->phis()) {
      for (llvm::Type* type : LaneValues::partTypes(phi.getType(), warp_.values.shape(&phi))) {
        phiVariables_[&phi].push_back(warp_.variable(type));
      }
    }
  }

  void enterFunction() {
    if (!isKernel()) {
      blocks_[0].mask = function_.getArg(kWarpArgumentCount);
      for (llvm::Argument& argument : original_.args()) {
        warp_.values.define(&argument,
                            {function_.getArg(kWarpArgumentCount + 1 + argument.getArgNo())});
      }
    } else if (options_.fullWarps) {
      blocks_[0].mask = llvm::Constant::getAllOnesValue(maskType(ir_.getContext()));
    } else {
      Value* threads = loadBlockField(ir_, ir_.getInt32Ty(), offsetof(cpu::Block, threadCount));
      Value* before = ir_.CreateMul(function_.getArg(kWarpArgument), ir_.getInt32(kWarpSize));
      blocks_[0].mask =
          ir_.CreateICmpULT(laneNumbers(ir_), warp_.values.splat(ir_.CreateSub(threads, before)));
    }
    ir_.CreateBr(blocks_[0].start);
  }

  Value* load(llvm::AllocaInst* variable) {
    return ir_.CreateLoad(variable->getAllocatedType(), variable);
  }

  void definePhi(llvm::PHINode& phi) {
    LaneValues::Parts parts;
    for (llvm::AllocaInst* variable : phiVariables_.at(&phi)) {
      parts.push_back(load(variable));
    }
    warp_.values.define(&phi, parts);
  }

  void enterBlock(unsigned index) {
    BlockCode& code = blocks_[index];
    ir_.SetInsertPoint(code.start);
    if (const auto same = schedule_.sameLanesAs(index)) {
      code.mask = blocks_[*same].mask;
    } else if (index != 0) {
      code.mask = load(code.arriving);
    }
    if (schedule_.mayBeEmpty(index)) {
      BasicBlock* body = warp_.newBlock("active");
      ir_.CreateCondBr(warp_.any(code.mask), body, blocks_[schedule_.skip(index)].start);
      ir_.SetInsertPoint(body);
    }
    warp_.mask = code.mask;
    for (llvm::PHINode& phi : order_.block(index)->phis()) {
      definePhi(phi);
    }
    // All edges to a child come after this, so what its variables held before is dead.
    for (const unsigned child : code.children) {
      ir_.CreateStore(llvm::Constant::getNullValue(code.mask->getType()), blocks_[child].arriving);
      for (llvm::PHINode& phi : order_.block(child)->phis()) {
        for (llvm::AllocaInst* variable : phiVariables_.at(&phi)) {
          ir_.CreateStore(llvm::PoisonValue::get(variable->getAllocatedType()), variable);
        }
      }
    }
  }

  void widenBody(unsigned index) {
    BasicBlock& block = *order_.block(index);
    const std::vector<AccessGroup> groups =
        groupAccesses(block, warp_.analysis, warp_.pipeline.enabled("merge-accesses"),
                      [&](const Instruction& each) { return options_.bailouts->waitAt(each); });
    llvm::DenseMap<const Instruction*, const AccessGroup*> leaders;
    for (const AccessGroup& group : groups) {
      leaders[group.leader()] = &group;
    }
    const CopySources sources =
        warp_.pipeline.enabled("copies") ? findCopies(groups) : CopySources();
    for (const AccessGroup* loads : llvm::make_second_range(sources)) {
      leaders.erase(loads->leader());
    }
    for (Instruction& instruction :
         llvm::make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator())) {
      warp_.releaseScratch();
      if (const AccessGroup* group = leaders.lookup(&instruction)) {
        const AccessGroup* loads = sources.lookup(group);
        loads != nullptr ? widenCopy(warp_, *loads, *group) : widenGroup(*group);
      } else if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
        widen(instruction);
      }
    }
  }

  void widenGroup(const AccessGroup& group) {
    const unsigned kind = earlyLoadMetadata(ir_.getContext());
    if (llvm::all_of(group.members, [&](const auto* each) { return each->hasMetadata(kind); })) {
      ir_.CollectMetadataToCopy(group.leader(), kind);
    }
    widenAccesses(warp_, group);
    ir_.CollectMetadataToCopy(group.leader()->getParent()->getTerminator(), kind);  // it has none
  }

  void widen(Instruction& instruction) {
    if (const Wait* wait = options_.bailouts->waitAt(instruction)) {
      if (wait->loop != nullptr) {
        waits_.endRound(*wait);
        return;
      }
      waits_.checkMembers(*wait);
    }
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (const auto intrinsic = intrinsicOf(instruction)) {
      widenIntrinsic(warp_, *call, *intrinsic, options_.deviceSchedules);
    } else if (isArithmetic(instruction)) {
      widenArithmetic(warp_, instruction);
    } else if (llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)) {
      widenAtomic(warp_, instruction);
    } else if (llvm::isa<llvm::FenceInst>(instruction)) {
      ir_.Insert(instruction.clone());
    } else if (call != nullptr && functions_.contains(call->getCalledFunction())) {
      widenCall(*call);
    } else if (!llvm::isa<llvm::AssumeInst>(instruction)) {
      throw InternalError(formatted("cannot vectorize '{}'", describe(instruction)));
    }
  }

  void widenCall(llvm::CallInst& call) {
    llvm::SmallVector<Value*> arguments;
    for (unsigned i = 0; i < kWarpArgumentCount; ++i) {
      arguments.push_back(function_.getArg(i));
    }
    arguments.push_back(warp_.mask);
    for (Value* argument : call.args()) {
      arguments.push_back(warp_.values.vector(argument));
    }
    llvm::CallInst* widened = ir_.CreateCall(functions_.at(call.getCalledFunction()), arguments);
    widened->setCallingConv(widened->getCalledFunction()->getCallingConv());
    warp_.values.define(&call, {widened});
  }

  void leaveBlock(unsigned index) {
    Instruction* end = order_.block(index)->getTerminator();
    if (auto* branch = llvm::dyn_cast<llvm::BranchInst>(end)) {
      if (branch->isUnconditional()) {
        jump(index, branch->getSuccessor(0));
      } else if (schedule_.endsInDivergentBranch(index)) {
        split(index, *branch);
      } else {
        branchTogether(index, *branch);
      }
    } else if (isKernel()) {
      warp_.exitKernel();
    } else {
      ir_.CreateRet(end->getNumOperands() == 0 ? nullptr : warp_.values.vector(end->getOperand(0)));
    }
  }

  /// Records that `lanes` go from the current block to `target`.
  void takeEdge(unsigned index, BasicBlock* target, Value* lanes) {
    const unsigned targetIndex = order_.indexOf(target);
    const bool othersWait = schedule_.parked(index).contains(targetIndex);
    llvm::AllocaInst* arriving = blocks_[targetIndex].arriving;
    ir_.CreateStore(othersWait ? ir_.CreateOr(load(arriving), lanes) : lanes, arriving);
    for (llvm::PHINode& phi : target->phis()) {
      Value* incoming = phi.getIncomingValueForBlock(order_.block(index));
      const Shape& shape = warp_.values.shape(&phi);
      if (shape.isVarying() && llvm::isa<llvm::UndefValue>(incoming)) {
        continue;
      }
      for (const auto [part, variable] :
           llvm::zip_equal(warp_.values.parts(incoming, shape), phiVariables_.at(&phi))) {
        // Running lanes that do not take this edge get their value later, if they come at all.
        ir_.CreateStore(othersWait ? warp_.blend(warp_.mask, part, load(variable)) : part,
                        variable);
      }
    }
  }

  void jump(unsigned index, BasicBlock* target) {
    takeEdge(index, target, warp_.mask);
    ir_.CreateBr(blocks_[schedule_.afterJump(index, order_.indexOf(target))].start);
  }

  void branchTogether(unsigned index, llvm::BranchInst& branch) {
    Value* condition = branch.getCondition();
    Value* taken = warp_.values.isUniform(condition)
                       ? ir_.CreateFreeze(warp_.values.scalar(condition))
                       : warp_.any(warp_.activeAnd(warp_.values.vector(condition)));
    const std::array edges{warp_.newBlock("then"), warp_.newBlock("else")};
    ir_.CreateCondBr(taken, edges[0], edges[1], &branch);
    for (unsigned i = 0; i < edges.size(); ++i) {
      ir_.SetInsertPoint(edges[i]);
      jump(index, branch.getSuccessor(i));
    }
  }

  void split(unsigned index, llvm::BranchInst& branch) {
    Value* condition = ir_.CreateFreeze(warp_.values.vector(branch.getCondition()));
    const std::array lanes{ir_.CreateAnd(warp_.mask, condition),
                           ir_.CreateAnd(warp_.mask, ir_.CreateNot(condition))};
    BasicBlock* next = blocks_[schedule_.afterSplit(index)].start;
    for (unsigned i = 0; i < lanes.size(); ++i) {
      takeEdge(index, branch.getSuccessor(i), lanes[i]);
    }
    for (unsigned i = 0; i < lanes.size(); ++i) {
      if (const unsigned header = order_.indexOf(branch.getSuccessor(i)); header <= index) {
        ir_.CreateCondBr(warp_.any(lanes[i]), blocks_[header].start, next);
        return;
      }
    }
    ir_.CreateBr(next);
  }

  llvm::Function& original_;
  llvm::Function& function_;
  const WarpFunctions& functions_;
  const BlockOrder& order_;
  const LaneSchedule& schedule_;
  const VectorizeOptions& options_;
  WarpBuilder warp_;
  llvm::IRBuilder<>& ir_;
  std::vector<BlockCode> blocks_;
  llvm::DenseMap<const llvm::PHINode*, llvm::SmallVector<llvm::AllocaInst*, 2>> phiVariables_;
  WaitWidener waits_;
};

llvm::Function* declareWarpFunction(llvm::Function& original, bool isKernel) {
  llvm::IRBuilder<> ir(original.getContext());
  llvm::SmallVector<llvm::Type*> arguments{ir.getPtrTy(), ir.getPtrTy(), ir.getInt32Ty()};
  if (isKernel) {
    arguments.append({ir.getInt32Ty(), ir.getPtrTy(), ir.getPtrTy()});
  } else {
    arguments.push_back(maskType(ir.getContext()));
    llvm::append_range(arguments, llvm::map_range(original.getFunctionType()->params(), warpType));
  }
  llvm::Type* result = isKernel ? ir.getInt32Ty() : warpType(original.getReturnType());
  llvm::Function* function =
      createFunction(*original.getParent(), llvm::FunctionType::get(result, arguments, false), "");
  function->takeName(&original);
  return function;
}

}  // namespace

llvm::Function* vectorize(const Pipeline& pipeline, llvm::Function& kernel, Analyses analyses,
                          const Target& target, const VectorizeOptions& options) {
  WarpFunctions functions;
  for (const auto& [original, analysis] : analyses) {
    functions[original] = declareWarpFunction(*original, original == &kernel);
    if (functions[original]->getName().starts_with(kOperationPrefix)) {
      functions[original]->setCallingConv(target.warpCallingConvention());
    }
  }
  for (auto& [original, analysis] : analyses) {
    Vectorizer(pipeline, *original, functions, *analysis, target, options).run();
    analysis.reset();
    original->dropAllReferences();
  }
  llvm::Function* result = functions.at(&kernel);
  for (const auto& [original, analysis] : analyses) {
    original->eraseFromParent();
  }
  return result;
}

}  // namespace anywarp::compiler
