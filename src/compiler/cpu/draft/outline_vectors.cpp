#include "compiler/cpu/draft/outline_vectors.h"

#include "compiler/cpu/draft/routines.h"
#include "compiler/cpu/draft/stack_slots.h"
#include "compiler/ir/pipeline.h"
#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

size_t vectorInstructionsIn(const llvm::Function& function) {
  return llvm::count_if(llvm::instructions(function), handlesVectors);
}

class Outliner {
 public:
  Outliner(llvm::Function& function, Routines& routines)
      : function_(function),
        module_(*function.getParent()),
        routines_(routines),
        ir_(function.getContext()) {}

  void run() {
    llvm::EliminateUnreachableBlocks(function_);
    const auto originals = llvm::to_vector(llvm::make_pointer_range(
        llvm::make_filter_range(llvm::instructions(function_), handlesVectors)));
    const std::vector<VectorStep> steps = findVectorSteps(function_);
    llvm::SmallVector<std::pair<Instruction*, Value*>> scalars;
    for (const VectorStep& step : steps) {
      if (Value* result = callRoutine(step); !result->getType()->isVoidTy()) {
        scalars.emplace_back(&step.last(), result);
      }
    }
    passAlongEdges(originals);
    receiveArguments();
    for (const auto [original, result] : scalars) {
      original->replaceAllUsesWith(result);
    }
    erase(originals);
    shareStackSlots(function_, variables_, writes_);
  }

 private:
  llvm::AllocaInst* newVariable(llvm::Type* type) {
    llvm::IRBuilder<> entry(&function_.getEntryBlock().front());
    variables_.push_back(entry.CreateAlloca(type, /*AddrSpace=*/0U));
    variables_.back()->setAlignment(Routines::alignmentOf(module_, type));
    return variables_.back();
  }

  Value* placeOf(Value* value) {
    Value*& place = places_[value];
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(value); place == nullptr && constant) {
      auto* variable = new llvm::GlobalVariable(module_, value->getType(), /*isConstant=*/true,
                                                llvm::GlobalValue::PrivateLinkage, constant);
      variable->setAlignment(Routines::alignmentOf(module_, value->getType()));
      place = variable;
    } else if (place == nullptr) {
      place = newVariable(value->getType());
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value)) {
        phis_.push_back(phi);
      }
    }
    return place;
  }

  llvm::CallInst* callWriting(llvm::Function* routine, llvm::ArrayRef<Value*> arguments) {
    llvm::CallInst* call = ir_.CreateCall(routine, arguments);
    writes_.insert(&call->getArgOperandUse(arguments.size() - 1));
    return call;
  }

  Value* callRoutine(const VectorStep& step) {
    auto [routine, arguments] = routines_.callFor(step);
    for (Value*& argument : arguments) {
      argument = isWide(argument->getType()) ? placeOf(argument) : argument;
    }
    ir_.SetInsertPoint(&step.last());
    if (!isWide(step.last().getType())) {
      return ir_.CreateCall(routine, arguments);
    }
    arguments.push_back(placeOf(&step.last()));
    return callWriting(routine, arguments);
  }

  /// A phi's value comes by way of a variable of its own, since all of a block's phis change at
  /// once, and a predecessor may go elsewhere.
  void passAlongEdges(llvm::ArrayRef<Instruction*> originals) {
    for (Instruction* exit : llvm::make_filter_range(originals, llvm::IsaPred<llvm::ReturnInst>)) {
      llvm::Type* type = exit->getOperand(0)->getType();
      Value* place = placeOf(exit->getOperand(0));
      ir_.SetInsertPoint(exit);
      exit->setOperand(0, ir_.CreateAlignedLoad(type, place, Routines::alignmentOf(module_, type)));
    }
    // The list grows as one phi leads to others.
    for (size_t next = 0; next < phis_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      llvm::PHINode& phi = *phis_[next];
      llvm::Function* copier = routines_.copier(phi.getType());
      Value* arriving = newVariable(phi.getType());
      for (const auto [block, incoming] : llvm::zip_equal(phi.blocks(), phi.incoming_values())) {
        Value* source = placeOf(incoming);
        ir_.SetInsertPoint(block->getTerminator());
        callWriting(copier, {source, arriving});
      }
      ir_.SetInsertPoint(phi.getParent()->getFirstInsertionPt());
      callWriting(copier, {arriving, placeOf(&phi)});
    }
  }

  void receiveArguments() {
    ir_.SetInsertPointPastAllocas(&function_);
    for (llvm::Argument& argument : function_.args()) {
      if (Value* place = places_.lookup(&argument)) {
        llvm::StoreInst* store = ir_.CreateAlignedStore(
            &argument, place, Routines::alignmentOf(module_, argument.getType()));
        writes_.insert(&store->getOperandUse(llvm::StoreInst::getPointerOperandIndex()));
      }
    }
  }

  static void erase(llvm::ArrayRef<Instruction*> originals) {
    const auto gone = llvm::to_vector(llvm::make_filter_range(
        originals, [](const Instruction* each) { return !llvm::isa<llvm::ReturnInst>(each); }));
    llvm::for_each(gone, std::mem_fn(&Instruction::dropAllReferences));
    llvm::for_each(gone, [](Instruction* each) { each->eraseFromParent(); });
  }

  llvm::Function& function_;
  llvm::Module& module_;
  Routines& routines_;
  llvm::IRBuilder<> ir_;
  llvm::DenseMap<const Value*, Value*> places_;
  llvm::SmallVector<llvm::AllocaInst*> variables_;
  llvm::SmallVector<llvm::PHINode*> phis_;  // those that have a place
  llvm::DenseSet<const llvm::Use*> writes_;
};

}  // namespace

bool deservesDraft(const llvm::Module& module) {
  constexpr size_t kLeastVectorInstructions = 1000;
  size_t count = 0;
  for (const llvm::Function& function : module) {
    count += vectorInstructionsIn(function);
  }
  return count >= kLeastVectorInstructions;
}

llvm::SmallVector<llvm::Function*> outlineVectors(llvm::Module& module) {
  llvm::SmallVector<llvm::Function*> functions = definedFunctions(module);
  llvm::erase_if(functions, [](const llvm::Function* function) {
    return vectorInstructionsIn(*function) == 0 ||
           function->getName().starts_with(kOperationPrefix);
  });
  Routines routines(module);
  for (llvm::Function* function : functions) {
    Outliner(*function, routines).run();
  }
  return functions;
}

}  // namespace anywarp::compiler
