#include "compiler/spirv/lower/structurize.h"

#include <llvm/Transforms/Utils/SSAUpdater.h>

#include <set>

#include "compiler/gpu/sync/group_analysis.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::AllocaInst;
using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr const char* kPresentBundle = "present";

/// The blocks, by index, that threads may be on their way to.
using Targets = std::set<unsigned>;
constexpr unsigned kReturned = UINT_MAX;

/// mem2reg would walk the dominator tree below each store, and so take quadratic time. This walks
/// back from each load to the stores, and every variable is cleared shortly before it is written.
void promote(AllocaInst* variable) {
  llvm::SmallVector<Instruction*> accesses;
  for (llvm::User* user : variable->users()) {
    accesses.push_back(llvm::cast<Instruction>(user));
  }
  llvm::SSAUpdater updater;
  llvm::LoadAndStorePromoter(accesses, updater).run(accesses);
  variable->eraseFromParent();
}

class Structurizer {
 public:
  Structurizer(llvm::Function& kernel, llvm::function_ref<bool(const Instruction&)> needsWorkgroup)
      : kernel_(kernel),
        needsWorkgroup_(needsWorkgroup),
        analysis_(kernel),
        order_(analysis_.order()),
        ir_(kernel.getContext()),
        nodes_(order_.size()) {
    for (unsigned index = order_.size(); index-- > 0;) {
      Node& node = nodes_[index];
      node.synchronizes |= llvm::any_of(*order_.block(index), needsWorkgroup);
      node.inConvoy = node.synchronizes && !analysis_.schedule().parked(index).empty();
      if (index != 0) {
        nodes_[order_.parent(index)].synchronizes |= node.synchronizes;
        nodes_[order_.parent(index)].children.insert(index);
      }
    }
  }

  Constructs run() {
    const auto old = llvm::to_vector(llvm::make_pointer_range(kernel_));
    entry_ = BasicBlock::Create(ir_.getContext());
    enter(entry_);
    tree(0);
    ir_.CreateRetVoid();
    for (const auto [phi, value] : phiValues_) {
      phi->replaceAllUsesWith(value);
    }
    llvm::for_each(old, [](BasicBlock* block) { block->dropAllReferences(); });
    llvm::for_each(old, [](BasicBlock* block) { block->eraseFromParent(); });
    restoreDominance();
    llvm::for_each(localVariables(kernel_), promote);
    return std::move(constructs_);
  }

 private:
  struct Node {
    std::set<unsigned> children;
    bool synchronizes = false;  // with its descendants
    bool inConvoy = false;
    bool placed = false;
    AllocaInst* flag = nullptr;
  };

  struct Edge {
    BasicBlock* from;
    unsigned to;
  };

  /// A flag or a phi's value, written on the way to a block.
  struct Written {
    AllocaInst* variable;
    unsigned block;
  };

  BasicBlock* newBlock() { return BasicBlock::Create(ir_.getContext()); }

  void enter(BasicBlock* block) {
    block->insertInto(&kernel_);
    ir_.SetInsertPoint(block);
  }

  AllocaInst* newVariable(llvm::Type* type) {
    return llvm::IRBuilder<>(entry_, entry_->begin()).CreateAlloca(type);
  }

  AllocaInst* flagOf(unsigned block) {
    AllocaInst*& flag = nodes_[block].flag;
    return flag = flag != nullptr ? flag : newVariable(ir_.getInt1Ty());
  }

  Value* readFlag(unsigned block) { return ir_.CreateLoad(ir_.getInt1Ty(), flagOf(block)); }

  AllocaInst* variableOf(const llvm::PHINode& phi) {
    AllocaInst*& variable = phiVariables_[&phi];
    return variable = variable != nullptr ? variable : newVariable(phi.getType());
  }

  void ifElse(Value* condition, llvm::function_ref<void()> first,
              llvm::function_ref<void()> second) {
    BasicBlock* merge = newBlock();
    const std::array arms{std::pair(newBlock(), first),
                          std::pair(second ? newBlock() : merge, second)};
    constructs_[ir_.GetInsertBlock()] = {merge};
    ir_.CreateCondBr(condition, arms[0].first, arms[1].first);
    for (const auto& [block, emit] : arms) {
      if (emit) {
        enter(block);
        emit();
        ir_.CreateBr(merge);
      }
    }
    enter(merge);
  }

  /// A phi's variable is read only on entering its block, so it can be written whether or not the
  /// edge is taken.
  void jump(Edge edge, Value* taken, Targets& open) {
    for (const llvm::PHINode& phi : order_.block(edge.to)->phis()) {
      ir_.CreateStore(phi.getIncomingValueForBlock(edge.from), variableOf(phi));
      written_.push_back({variableOf(phi), edge.to});
    }
    ir_.CreateStore(taken, flagOf(edge.to));
    written_.push_back({flagOf(edge.to), edge.to});
    open.insert(edge.to);
  }

  void jumpToAll(const llvm::BranchInst& branch, llvm::ArrayRef<Edge> edges, Targets& open) {
    jump(edges[0], branch.isConditional() ? branch.getCondition() : ir_.getTrue(), open);
    if (branch.isConditional()) {
      jump(edges[1], ir_.CreateNot(branch.getCondition()), open);
    }
  }

  void moveHere(Instruction& instruction) {
    instruction.moveBefore(*ir_.GetInsertBlock(), ir_.GetInsertBlock()->end());
  }

  static llvm::SmallVector<Instruction*> contentsOf(BasicBlock& block) {
    return llvm::to_vector(llvm::make_pointer_range(
        llvm::make_range(block.getFirstNonPHIIt(), block.getTerminator()->getIterator())));
  }

  llvm::SmallVector<Edge, 2> edgesOf(BasicBlock* block) const {
    llvm::SmallVector<Edge, 2> edges;
    for (const BasicBlock* successor : llvm::successors(block)) {
      edges.push_back({block, order_.indexOf(successor)});
    }
    return edges;
  }

  /// Runs a block and its descendants. Unless it is in a convoy, all running threads are at it.
  Targets tree(unsigned index) {
    nodes_[index].placed = true;
    const llvm::Loop* loop = order_.loops().getLoopFor(order_.block(index));
    return loop != nullptr && loop->getHeader() == order_.block(index) ? repeatTree(index, *loop)
                                                                       : body(index, arrive(index));
  }

  /// Returns whether the thread is present, in a convoy.
  Value* arrive(unsigned index) {
    for (llvm::PHINode& phi : order_.block(index)->phis()) {
      phiValues_.emplace_back(&phi, ir_.CreateLoad(phi.getType(), variableOf(phi)));
    }
    return nodes_[index].inConvoy ? readFlag(index) : nullptr;
  }

  Targets repeatTree(unsigned index, const llvm::Loop& loop) {
    BasicBlock* header = newBlock();
    const Construct construct{newBlock(), newBlock()};
    ir_.CreateBr(header);
    enter(header);
    constructs_[header] = construct;
    Value* present = arrive(index);
    BasicBlock* first = newBlock();
    ir_.CreateBr(first);
    enter(first);
    const size_t writtenBefore = written_.size();
    Targets open = body(index, present);
    open.erase(index);

    // Nothing else is carried round, but for what threads that have left a convoy take with them.
    llvm::SmallPtrSet<AllocaInst*, 16> cleared;
    for (const auto [variable, block] : llvm::drop_begin(written_, writtenBefore)) {
      if ((present == nullptr || loop.contains(order_.block(block))) &&
          cleared.insert(variable).second) {
        Value* empty = llvm::UndefValue::get(variable->getAllocatedType());
        llvm::IRBuilder<>(header->getTerminator())
            .CreateStore(variable == nodes_[block].flag ? ir_.getFalse() : empty, variable);
      }
    }
    Value* again = readFlag(index);
    if (present != nullptr) {
      again = ir_.CreateIsNotNull(callIntrinsic(
          ir_, Intrinsic::BarrierVote, {ir_.getInt32(0), ir_.getInt32(0), ir_.getTrue(), again}));
    }
    ir_.CreateBr(construct.continuing);
    enter(construct.continuing);
    ir_.CreateCondBr(again, header, construct.merge);
    enter(construct.merge);
    return open;
  }

  /// No thread is on its way to a block before that block's parent has run.
  void clearVariablesOf(unsigned block) {
    ir_.CreateStore(ir_.getFalse(), flagOf(block));
    for (const llvm::PHINode& phi : order_.block(block)->phis()) {
      ir_.CreateStore(llvm::UndefValue::get(phi.getType()), variableOf(phi));
    }
  }

  Targets body(unsigned index, Value* present) {
    llvm::for_each(nodes_[index].children, [&](unsigned child) { clearVariablesOf(child); });
    Targets open = present != nullptr ? blockInConvoy(index, present) : block(index);
    for (const unsigned child : nodes_[index].children) {
      if (nodes_[child].placed) {
        continue;
      }
      open.erase(child);
      if (nodes_[child].inConvoy || (open.empty() && present == nullptr)) {
        open.merge(tree(child));
      } else {
        ifElse(readFlag(child), [&] { open.merge(tree(child)); }, nullptr);
      }
    }
    return open;
  }

  Targets block(unsigned index) {
    BasicBlock* source = order_.block(index);
    llvm::for_each(contentsOf(*source), [&](Instruction* each) { moveHere(*each); });
    const auto* branch = llvm::dyn_cast<llvm::BranchInst>(source->getTerminator());
    if (branch == nullptr) {
      return {kReturned};
    }
    llvm::SmallVector<Edge, 2> edges = edgesOf(source);
    // An arm is a block that can stand inside the selection.
    const auto isArm = [&](Edge edge) {
      return branch->isConditional() && nodes_[index].children.contains(edge.to) &&
             order_.block(edge.to)->getSinglePredecessor() == source && !nodes_[edge.to].inConvoy;
    };
    for (Edge& edge : edges) {
      BasicBlock* next = order_.block(edge.to);
      if (isArm(edge) && next->size() == 1 && next->getSingleSuccessor() != nullptr &&
          nodes_[edge.to].children.empty()) {
        nodes_[edge.to].placed = true;
        edge = edgesOf(next).front();
      }
    }
    Targets open;
    if (!branch->isConditional() || (llvm::none_of(edges, isArm) && edges[0].to != edges[1].to)) {
      jumpToAll(*branch, edges, open);
      return open;
    }
    const auto follow = [&](Edge edge) {
      jump(edge, ir_.getTrue(), open);
      if (isArm(edge)) {
        open.erase(edge.to);
        open.merge(tree(edge.to));
      }
    };
    ifElse(branch->getCondition(), [&] { follow(edges[0]); }, [&] { follow(edges[1]); });
    return open;
  }

  Targets blockInConvoy(unsigned index, Value* present) {
    BasicBlock* source = order_.block(index);
    llvm::SmallVector<Instruction*> waiting;
    const auto moveWaiting = [&] {
      llvm::for_each(std::exchange(waiting, {}), [&](Instruction* each) { moveHere(*each); });
    };
    for (Instruction* instruction : contentsOf(*source)) {
      if (!needsWorkgroup_(*instruction)) {
        waiting.push_back(instruction);
        continue;
      }
      if (llvm::any_of(waiting, [](Instruction* each) {
            return !llvm::isSafeToSpeculativelyExecute(each) || each->mayReadFromMemory();
          })) {
        ifElse(present, moveWaiting, nullptr);
      }
      moveWaiting();
      llvm::CallBase* site = llvm::CallBase::Create(
          llvm::cast<llvm::CallBase>(instruction), llvm::OperandBundleDef(kPresentBundle, present));
      instruction->replaceAllUsesWith(ir_.Insert(site));
    }
    Targets open;
    const auto finish = [&] {
      moveWaiting();
      if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(source->getTerminator())) {
        jumpToAll(*branch, edgesOf(source), open);
      } else {
        open.insert(kReturned);
      }
    };
    ifElse(present, finish, nullptr);
    return open;
  }

  /// A value may now be made under one test of a flag, and used under another.
  void restoreDominance() {
    const llvm::DominatorTree dominators(kernel_);
    for (Instruction* value :
         llvm::to_vector(llvm::make_pointer_range(llvm::instructions(kernel_)))) {
      AllocaInst* variable = nullptr;
      BasicBlock* start = value->getParent();
      for (llvm::Use& use : llvm::make_early_inc_range(value->uses())) {
        auto* user = llvm::cast<Instruction>(use.getUser());
        if (!dominators.dominates(value->getParent(), user->getParent())) {
          variable = variable != nullptr ? variable : newVariable(value->getType());
          use.set(llvm::IRBuilder<>(user).CreateLoad(value->getType(), variable));
          start = dominators.findNearestCommonDominator(start, user->getParent());
        }
      }
      if (variable == nullptr) {
        continue;
      }
      llvm::IRBuilder<>(value->getNextNode()).CreateStore(value, variable);
      // In LCSSA form it is used in the iteration that made it, so nothing older is needed.
      llvm::IRBuilder<>(start->getTerminator())
          .CreateStore(llvm::UndefValue::get(value->getType()), variable);
    }
  }

  llvm::Function& kernel_;
  llvm::function_ref<bool(const Instruction&)> needsWorkgroup_;
  const GroupAnalysis analysis_;
  const BlockOrder& order_;
  llvm::IRBuilder<> ir_;
  std::vector<Node> nodes_;
  Constructs constructs_;
  BasicBlock* entry_ = nullptr;
  llvm::DenseMap<const llvm::PHINode*, AllocaInst*> phiVariables_;
  std::vector<std::pair<llvm::PHINode*, Value*>> phiValues_;
  std::vector<Written> written_;
};

}  // namespace

Constructs structurize(llvm::Function& kernel,
                       llvm::function_ref<bool(const llvm::Instruction&)> needsWorkgroup) {
  return Structurizer(kernel, needsWorkgroup).run();
}

Expr isPresentAt(llvm::IRBuilderBase& ir, const llvm::Instruction& site) {
  const auto bundle = llvm::cast<llvm::CallBase>(site).getOperandBundle(kPresentBundle);
  return {ir, bundle ? bundle->Inputs.front().get() : ir.getTrue()};
}

}  // namespace anywarp::compiler::spirv
