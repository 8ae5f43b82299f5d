#include "compiler/gpu/matrix/pair_products.h"

#include <map>

#include "compiler/ir/llvm_passes.h"
#include "compiler/ir/results.h"

namespace anywarp::compiler {
namespace {

using llvm::CallInst;
using llvm::Instruction;
using llvm::Value;

llvm::SmallVector<CallInst*> matrixOperationsIn(llvm::BasicBlock& block) {
  llvm::SmallVector<CallInst*> calls;
  for (Instruction& call : llvm::make_filter_range(block, isMatrixOperation)) {
    calls.push_back(llvm::cast<CallInst>(&call));
  }
  return calls;
}

/// instcombine makes one phi of whole results out of the phis of their members.
void splitPhisOfStructs(llvm::Function& kernel) {
  llvm::SmallVector<llvm::ExtractValueInst*> members;
  const auto consider = [&](Value* value) {
    if (auto* member = llvm::dyn_cast<llvm::ExtractValueInst>(value);
        member != nullptr && llvm::isa<llvm::PHINode>(member->getAggregateOperand())) {
      members.push_back(member);
    }
  };
  llvm::for_each(llvm::make_pointer_range(llvm::instructions(kernel)), consider);
  llvm::DenseMap<std::pair<Value*, unsigned>, llvm::PHINode*> parts;
  while (!members.empty()) {
    llvm::ExtractValueInst* member = members.pop_back_val();
    auto* whole = llvm::cast<llvm::PHINode>(member->getAggregateOperand());
    const unsigned index = member->getIndices().front();
    llvm::PHINode*& part = parts[{whole, index}];
    if (part == nullptr) {
      part = llvm::IRBuilder<>(whole).CreatePHI(member->getType(), whole->getNumIncomingValues());
      for (const auto [value, block] : llvm::zip(whole->incoming_values(), whole->blocks())) {
        if (part->getBasicBlockIndex(block) >= 0) {
          part->addIncoming(part->getIncomingValueForBlock(block), block);
          continue;
        }
        part->addIncoming(
            llvm::IRBuilder<>(block->getTerminator()).CreateExtractValue(value, index), block);
        consider(part->getIncomingValueForBlock(block));
      }
    }
    member->replaceAllUsesWith(part);
    member->eraseFromParent();
  }
  runLlvmPasses(kernel, "adce");
}

bool precedesInBlock(const Instruction& one, const Instruction& other) {
  return one.getParent() == other.getParent() && one.comesBefore(&other);
}

/// The one of the two calls that can stand for both, or null.
CallInst* placeOfPair(CallInst& first, CallInst& second) {
  const auto isNeededEarly = [&](const llvm::User* result) {
    return llvm::any_of(result->users(), [&](const llvm::User* user) {
      return user == &second || (!llvm::isa<llvm::PHINode>(user) &&
                                 precedesInBlock(*llvm::cast<Instruction>(user), second));
    });
  };
  if (llvm::none_of(first.users(), isNeededEarly)) {
    return &second;
  }
  const auto comesLate = [&](const Value* operand) {
    return llvm::isa<Instruction>(operand) &&
           precedesInBlock(first, *llvm::cast<Instruction>(operand));
  };
  for (Value* operand : second.args()) {
    auto* cast = llvm::dyn_cast<llvm::BitCastInst>(operand);
    if (cast != nullptr && comesLate(cast) && !comesLate(cast->getOperand(0))) {
      cast->moveBefore(first.getIterator());
    }
  }
  return llvm::none_of(second.args(), comesLate) ? &first : nullptr;
}

MatrixProduct widened(MatrixProduct product) {
  product.shape.n *= 2;
  return product;
}

/// The tiles of B and of C go down first, so those of the second product follow the first's.
bool tryToPair(CallInst& first, CallInst& second, const MatrixProduct& product) {
  CallInst* place = placeOfPair(first, second);
  if (place == nullptr) {
    return false;
  }
  llvm::IRBuilder<> ir(place);
  Exprs operands;
  const auto take = [&](const CallInst& call, MatrixRole role) {
    for (Value* value : registersOf(call, product, role)) {
      operands.emplace_back(ir, value);
    }
  };
  take(first, MatrixRole::A);
  for (const MatrixRole role : {MatrixRole::B, MatrixRole::C}) {
    take(first, role);
    take(second, role);
  }
  const Exprs results = emitMatrixProduct(widened(product), operands);
  const llvm::ArrayRef<Expr> all = results;
  replaceResults(first, all.take_front(all.size() / 2));
  replaceResults(second, all.take_back(all.size() / 2));
  return true;
}

void pairInBlock(llvm::BasicBlock& block, const MatrixCores& cores) {
  std::map<llvm::SmallVector<Value*>, CallInst*> unpaired;  // by A and the callee
  for (CallInst* call : matrixOperationsIn(block)) {
    const std::optional<MatrixProduct> product = matrixProductOf(*call);
    if (!product || product->shape.columnTiles() > 1 ||
        cores.unitFor(widened(*product)) == nullptr) {
      continue;
    }
    llvm::SmallVector<Value*> key = registersOf(*call, *product, MatrixRole::A);
    key.push_back(call->getCalledOperand());
    CallInst*& earlier = unpaired[key];
    // Pairing replaces values, so a key may be out of date.
    const bool matches = earlier != nullptr && registersOf(*earlier, *product, MatrixRole::A) ==
                                                   registersOf(*call, *product, MatrixRole::A);
    earlier = matches && tryToPair(*earlier, *call, *product) ? nullptr : call;
  }
}

}  // namespace

void pairMatrixProducts(llvm::Function& kernel, const MatrixCores& cores) {
  splitPhisOfStructs(kernel);
  for (llvm::BasicBlock& block : kernel) {
    llvm::for_each(matrixOperationsIn(block), [](CallInst* call) { separateResults(*call); });
  }
  for (llvm::BasicBlock& block : kernel) {
    pairInBlock(block, cores);
  }
}

}  // namespace anywarp::compiler
