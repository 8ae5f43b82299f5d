#include "compiler/cpu/matrix/block_products.h"

#include <deque>
#include <map>

#include "compiler/cpu/block_context.h"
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

/// Registers of a matrix, while they are in memory.
struct StoredMatrix {
  uint32_t room = 0;
  uint32_t uses = 0;  // products and loads that are still to come
  std::optional<uint32_t> first;
};

/// The products between two suspensions in one basic block. The stack outlasts neither.
class Stretch {
 public:
  Stretch(const RoutinesByCallee& routines, MatrixRoom& room, llvm::ArrayRef<Instruction*> code)
      : routines_(routines), room_(room), code_(code), ir_(code.front()) {}

  void run() {
    for (Instruction* instruction : code_) {
      if (const ProductRoutines* routines = routinesOf(*instruction)) {
        plan(llvm::cast<CallInst>(*instruction), *routines);
      }
    }
    planLoads();
    for (Instruction* instruction : code_) {
      ir_.SetInsertPoint(instruction);
      llvm::for_each(loadsBefore_.lookup(instruction), [&](Instruction* each) { load(*each); });
      if (const auto* product = products_.find(instruction); product != products_.end()) {
        multiply(llvm::cast<CallInst>(*instruction), product->second);
      }
    }
    // The last first, since it may use the one before.
    for (Instruction* call : llvm::reverse(llvm::make_first_range(products_))) {
      for (llvm::User* result : llvm::to_vector(call->users())) {
        llvm::cast<Instruction>(result)->eraseFromParent();
      }
      call->eraseFromParent();
    }
  }

 private:
  /// By MatrixRole.
  using Operands = std::array<StoredMatrix*, 4>;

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

  /// The earlier product here whose whole result these are, in order.
  StoredMatrix* resultAmong(llvm::ArrayRef<Value*> registers) const {
    const auto* first = llvm::dyn_cast<llvm::ExtractValueInst>(registers.front());
    const Value* call = first != nullptr ? first->getAggregateOperand() : nullptr;
    const auto* product =
        products_.find(llvm::dyn_cast_or_null<Instruction>(const_cast<Value*>(call)));
    if (product == products_.end() || product->second.back()->room != registers.size()) {
      return nullptr;
    }
    for (const auto [index, value] : llvm::enumerate(registers)) {
      const auto* result = llvm::dyn_cast<llvm::ExtractValueInst>(value);
      if (result == nullptr || result->getAggregateOperand() != call ||
          result->getIndices().front() != index) {
        return nullptr;
      }
    }
    return product->second.back();
  }

  void plan(CallInst& call, const ProductRoutines& routines) {
    Operands operands{};
    for (const MatrixRole role : {MatrixRole::A, MatrixRole::B, MatrixRole::C}) {
      std::vector<Value*> key = registersOf(call, role);
      StoredMatrix* matrix = role == MatrixRole::C ? resultAmong(key) : nullptr;
      if (matrix != nullptr) {
        chained_.insert(&call);
      } else {
        if (role != MatrixRole::C) {
          key.insert(key.end(), {routines.prepare(role), call.getArgOperand(kWarpArgumentCount)});
        }
        StoredMatrix*& known = inputs_[key];
        known = known != nullptr ? known : &matrices_.emplace_back(routines.roomOf(role));
        matrix = known;
      }
      ++matrix->uses;
      operands.at(static_cast<size_t>(role)) = matrix;
    }
    operands.back() = &matrices_.emplace_back(routines.roomOf(MatrixRole::D));
    products_.insert({&call, operands});
  }

  bool staysInMemory(const llvm::Use& use) const {
    const auto* call = llvm::dyn_cast<CallInst>(use.getUser());
    return chained_.contains(call) &&
           use.getOperandNo() + registersOf(*call, MatrixRole::C).size() >= call->arg_size();
  }

  /// A register of a result is loaded as late as it can be, or LLVM would copy it to a slot of its
  /// own.
  void planLoads() {
    for (const auto& [call, operands] : products_) {
      for (llvm::User* user : call->users()) {
        auto* result = llvm::cast<Instruction>(user);
        Instruction* place = nullptr;
        for (const llvm::Use& use : result->uses()) {
          auto* reader = llvm::cast<Instruction>(use.getUser());
          const bool isHere = reader->getParent() == call->getParent() &&
                              !llvm::isa<llvm::PHINode>(reader) &&
                              reader->comesBefore(code_.back());
          reader = isHere ? reader : code_.back();
          place = !staysInMemory(use) && (place == nullptr || reader->comesBefore(place)) ? reader
                                                                                          : place;
        }
        if (place != nullptr) {
          loadsBefore_[place].push_back(result);
          ++operands.back()->uses;
        }
      }
    }
  }

  void release(StoredMatrix& matrix) {
    if (--matrix.uses == 0) {
      room_.giveBack(matrix.first.value(), matrix.room);
    }
  }

  void load(Instruction& instruction) {
    auto& result = llvm::cast<llvm::ExtractValueInst>(instruction);
    StoredMatrix& sums = *products_.lookup(llvm::cast<Instruction>(result.getOperand(0))).back();
    Value* place = room_.address(ir_, sums.first.value() + result.getIndices().front());
    Value* loaded = ir_.CreateAlignedLoad(result.getType(), place, ProductRoutines::kAlignment);
    result.replaceUsesWithIf(loaded, [&](const llvm::Use& use) { return !staysInMemory(use); });
    release(sums);
  }

  Value* stored(const CallInst& call, MatrixRole role, StoredMatrix& matrix) {
    if (!matrix.first) {
      matrix.first = room_.take(matrix.room);
      for (const auto [index, value] : llvm::enumerate(registersOf(call, role))) {
        ir_.CreateAlignedStore(value, room_.address(ir_, *matrix.first + index),
                               ProductRoutines::kAlignment);
      }
      if (role != MatrixRole::C) {
        Value* active = ir_.CreateBitCast(call.getArgOperand(kWarpArgumentCount), ir_.getInt32Ty());
        ir_.CreateCall(routinesOf(call)->prepare(role),
                       {room_.address(ir_, *matrix.first), active});
      }
    }
    return room_.address(ir_, *matrix.first);
  }

  void multiply(const CallInst& call, const Operands& operands) {
    const auto [a, b, c, d] = operands;
    llvm::SmallVector<Value*> places{stored(call, MatrixRole::A, *a),
                                     stored(call, MatrixRole::B, *b),
                                     stored(call, MatrixRole::C, *c)};
    release(*c);
    d->first = room_.take(d->room);
    places.push_back(room_.address(ir_, *d->first));
    ir_.CreateCall(routinesOf(call)->multiply(), places);
    ++d->uses;
    for (StoredMatrix* used : {a, b, d}) {
      release(*used);
    }
  }

  const RoutinesByCallee& routines_;
  MatrixRoom& room_;
  llvm::ArrayRef<Instruction*> code_;  // up to a suspension or a terminator, which is included
  llvm::IRBuilder<> ir_;
  std::deque<StoredMatrix> matrices_;
  std::map<std::vector<Value*>, StoredMatrix*> inputs_;
  llvm::MapVector<Instruction*, Operands> products_;
  llvm::SmallPtrSet<const CallInst*, 16> chained_;  // whose C is an earlier one's D
  llvm::DenseMap<Instruction*, llvm::SmallVector<Instruction*, 2>> loadsBefore_;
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

void multiplyInBlocks(llvm::Module& module, const ExpandedProducts& products, const Target& target,
                      bool seeksSmall) {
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
    for (llvm::BasicBlock& block : *function) {
      // Each stretch is listed only once the one before it has erased what it does not need.
      for (Instruction* next = &block.front(); next != nullptr;) {
        llvm::SmallVector<Instruction*> code{next};
        while (!code.back()->isTerminator() && intrinsicOf(*code.back()) != Intrinsic::Suspend) {
          code.push_back(code.back()->getNextNode());
        }
        Stretch(routines, room, code).run();
        next = code.back()->getNextNode();
      }
    }
  }
  for (llvm::Function* function : replaced) {
    if (function->use_empty()) {
      function->eraseFromParent();
    }
  }
}

}  // namespace anywarp::compiler
