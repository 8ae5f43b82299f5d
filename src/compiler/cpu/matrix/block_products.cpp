#include "compiler/cpu/matrix/block_products.h"

#include <map>

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/matrix/homes.h"
#include "compiler/cpu/matrix/product_routines.h"
#include "compiler/ir/pipeline.h"
#include "compiler/passes/inline_calls.h"

namespace anywarp::compiler {
namespace {

using llvm::CallInst;
using llvm::Instruction;
using llvm::Value;
using RoutinesByCallee = std::map<const llvm::Function*, ProductRoutines>;

/// Room on the stack, counted in registers. What was freed last is taken first, as the cache has
/// it.
class MatrixRoom {
 public:
  explicit MatrixRoom(llvm::Function& function) : function_(function) {}

  uint32_t take(uint32_t registers) {
    auto& free = freeBySize_[registers];
    if (!free.empty()) {
      return free.pop_back_val();
    }
    used_ += registers;
    return used_ - registers;
  }
  void giveBack(uint32_t first, uint32_t registers) { freeBySize_[registers].push_back(first); }

  Value* address(llvm::IRBuilderBase& ir, uint32_t index) {
    if (memory_ == nullptr) {
      memory_ = llvm::IRBuilder<>(&function_.getEntryBlock().front()).CreateAlloca(ir.getInt8Ty());
      memory_->setAlignment(ProductRoutines::kAlignment);
    }
    memory_->setAllocatedType(
        llvm::ArrayType::get(ir.getInt8Ty(), uint64_t{used_} * ProductRoutines::kRegisterBytes));
    return ir.CreateConstInBoundsGEP1_32(ir.getInt8Ty(), memory_,
                                         index * ProductRoutines::kRegisterBytes);
  }

 private:
  llvm::Function& function_;
  llvm::AllocaInst* memory_ = nullptr;
  uint32_t used_ = 0;
  std::map<uint32_t, llvm::SmallVector<uint32_t>> freeBySize_;
};

/// A factor, while it is laid out in memory.
struct PreparedFactor {
  uint32_t room = 0;
  uint32_t uses = 0;  // products that are still to come
  std::optional<uint32_t> first;
};

/// The products between two suspensions in one basic block. The stack outlasts neither.
class Stretch {
 public:
  Stretch(const RoutinesByCallee& routines, MatrixRoom& room, Homes& homes)
      : routines_(routines), room_(room), homes_(homes) {}

  void add(Instruction& instruction) {
    const ProductRoutines* routines = routinesOf(instruction);
    if (routines == nullptr) {
      return;
    }
    auto& call = llvm::cast<CallInst>(instruction);
    Product& product = products_.emplace_back(&call);
    for (const MatrixRole role : {MatrixRole::A, MatrixRole::B}) {
      std::vector<Value*> key = registersOf(call, role);
      key.insert(key.end(), {routines->prepare(role), call.getArgOperand(kWarpArgumentCount)});
      PreparedFactor& factor = factors_.try_emplace(key, routines->roomOf(role)).first->second;
      ++factor.uses;
      (role == MatrixRole::A ? product.a : product.b) = &factor;
    }
  }

  void finish() {
    llvm::for_each(products_, [&](const Product& product) { multiply(product); });
    products_.clear();
    factors_.clear();
  }

 private:
  struct Product {
    CallInst* call;
    PreparedFactor* a = nullptr;
    PreparedFactor* b = nullptr;
  };

  const ProductRoutines* routinesOf(const Instruction& instruction) const {
    const auto* call = llvm::dyn_cast<CallInst>(&instruction);
    const auto found = routines_.find(call != nullptr ? call->getCalledFunction() : nullptr);
    return found != routines_.end() &&
                   llvm::all_of(call->users(), llvm::IsaPred<llvm::ExtractValueInst>)
               ? &found->second
               : nullptr;
  }

  std::vector<Value*> registersOf(const CallInst& call, MatrixRole role) const {
    const MatrixProduct& product = routinesOf(call)->product();
    const llvm::Use* first = call.arg_begin() + kWarpArgumentCount + 1;
    for (const MatrixRole earlier : {MatrixRole::A, MatrixRole::B}) {
      first += earlier < role ? product.registerCount(earlier) : 0;
    }
    return {first, first + product.registerCount(role)};
  }

  Value* prepared(CallInst& call, MatrixRole role, PreparedFactor& factor) {
    llvm::IRBuilder<> ir(&call);
    if (!factor.first) {
      factor.first = room_.take(factor.room);
      llvm::SmallVector<Value*> arguments{
          room_.address(ir, *factor.first),
          ir.CreateBitCast(call.getArgOperand(kWarpArgumentCount), ir.getInt32Ty())};
      for (Value* each : registersOf(call, role)) {
        arguments.push_back(homes_.placeOf(ir, each));
      }
      ir.CreateCall(routinesOf(call)->prepare(role), arguments);
    }
    return room_.address(ir, *factor.first);
  }

  void multiply(const Product& product) {
    CallInst& call = *product.call;
    llvm::SmallVector<Value*> arguments{prepared(call, MatrixRole::A, *product.a),
                                        prepared(call, MatrixRole::B, *product.b)};
    llvm::IRBuilder<> ir(&call);
    llvm::SmallVector<Value*> results;
    for (Value* sum : registersOf(call, MatrixRole::C)) {
      arguments.append({homes_.placeOf(ir, sum), homes_.newPlace(ir)});
      results.push_back(arguments.back());
    }
    ir.CreateCall(routinesOf(call)->multiply(), arguments);
    for (auto [result, type] : llvm::zip_equal(results, call.getType()->subtypes())) {
      result = homes_.contentOf(ir, result, type);
    }
    for (llvm::User* user : llvm::to_vector(call.users())) {
      auto* extraction = llvm::cast<llvm::ExtractValueInst>(user);
      extraction->replaceAllUsesWith(results[extraction->getIndices().front()]);
      extraction->eraseFromParent();
    }
    call.eraseFromParent();
    for (PreparedFactor* factor : {product.a, product.b}) {
      if (--factor->uses == 0) {
        room_.giveBack(factor->first.value(), factor->room);
      }
    }
  }

  const RoutinesByCallee& routines_;
  MatrixRoom& room_;
  Homes& homes_;
  std::map<std::vector<Value*>, PreparedFactor> factors_;
  llvm::SmallVector<Product> products_;
};

}  // namespace

void keepBlockProducts(llvm::Module& module, const ExpandedProducts& products,
                       const Target& target) {
  for (const auto& [name, product] : products) {
    llvm::Function* function = module.getFunction(name);
    if (function != nullptr && ProductRoutines::canMultiply(product, target)) {
      keepCallsOf(*function);
    }
  }
}

uint32_t multiplyInBlocks(llvm::Module& module, const ExpandedProducts& products,
                          const Target& target, bool seeksSmall, uint32_t usedFrameBytes) {
  RoutinesByCallee routines;
  llvm::SmallVector<llvm::Function*> replaced;
  llvm::SmallVector<llvm::Function*> users;
  for (llvm::Function* function : definedFunctions(module)) {
    const auto product = products.find(function->getName());
    if (product != products.end() && ProductRoutines::canMultiply(product->second, target)) {
      routines.try_emplace(function, module, product->second, target, seeksSmall);
      replaced.push_back(function);
    } else {
      users.push_back(function);
    }
  }
  for (llvm::Function* function : routines.empty() ? decltype(users){} : users) {
    MatrixRoom room(*function);
    Homes homes(*function);
    Stretch stretch(routines, room, homes);
    for (Instruction& instruction : llvm::instructions(*function)) {
      stretch.add(instruction);
      if (instruction.isTerminator() || intrinsicOf(instruction) == Intrinsic::Suspend) {
        stretch.finish();
      }
    }
    usedFrameBytes = homes.settle(usedFrameBytes);
  }
  for (llvm::Function* function : replaced) {
    if (function->use_empty()) {
      function->eraseFromParent();
    }
  }
  return usedFrameBytes;
}

}  // namespace anywarp::compiler
