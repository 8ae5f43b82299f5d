#include "compiler/cpu/matrix/homes.h"

#include <llvm/ADT/IntEqClasses.h>

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/matrix/live_ranges.h"
#include "compiler/cpu/matrix/product_routines.h"
#include "compiler/cpu/vectorize/warp_types.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::PHINode;
using llvm::Value;

constexpr uint32_t kHomeBytes = ProductRoutines::kRegisterBytes;
constexpr llvm::Align kHomeAlignment = ProductRoutines::kAlignment;

Instruction* readerOf(const llvm::Use& use) {
  auto* user = llvm::cast<Instruction>(use.getUser());
  const auto* phi = llvm::dyn_cast<PHINode>(user);
  return phi != nullptr ? phi->getIncomingBlock(use)->getTerminator() : user;
}

/// A value that has a home.
struct Resident {
  llvm::SmallVector<Instruction*, 2> readPointers;
  Instruction* writtenPointer = nullptr;  // if a routine defines it
};

/// Residents that share a home.
struct Household {
  LiveRange range;
  bool inFrame = false;
  uint32_t slot = 0;
};

class Settlement {
 public:
  Settlement(llvm::Function& function, uint32_t frameOffset)
      : function_(function),
        positions_(function),
        ir_(function.getContext()),
        frameOffset_(llvm::alignTo(frameOffset, kHomeAlignment)) {
    for (const Instruction& instruction : llvm::instructions(function)) {
      const unsigned position = positions_.of(instruction);
      if (llvm::isa<llvm::CallInst>(instruction) && !llvm::isa<llvm::IntrinsicInst>(instruction)) {
        calls_.add(position, position + 1);
      }
      if (intrinsicOf(instruction) == Intrinsic::Suspend) {
        suspensions_.add(position, position + 1);
      }
    }
  }

  uint32_t run(llvm::ArrayRef<Homes::Place> read, llvm::ArrayRef<Homes::Place> written) {
    findResidents(read, written);
    formHouseholds(read, written);
    assignSlots();
    for (const auto& [value, resident] : residents_) {
      loadForUsers(*value);
    }
    for (const auto& [value, resident] : residents_) {
      moveIn(*value, resident);
    }
    copyOnEdges();
    llvm::SmallVector<Instruction*> replaced;
    for (const auto& [value, resident] : residents_) {
      if (llvm::isa<PHINode>(value) || resident.writtenPointer != nullptr) {
        value->dropAllReferences();
        replaced.push_back(value);
      }
    }
    llvm::for_each(replaced, [](Instruction* value) { value->eraseFromParent(); });
    llvm::for_each(decided_, [](Instruction* pointer) { pointer->eraseFromParent(); });
    return frameOffset_ + frameSlots_.size() * kHomeBytes;
  }

 private:
  LiveRange rangeOf(const Instruction& value, const Resident& resident) const {
    llvm::SmallVector<const Instruction*> readers{llvm::ArrayRef(resident.readPointers)};
    llvm::append_range(readers, llvm::map_range(value.uses(), readerOf));
    if (resident.writtenPointer == nullptr) {
      return positions_.rangeOf(value, readers);
    }
    readers.push_back(&value);
    return positions_.rangeOf(*resident.writtenPointer, readers);
  }

  void findResidents(llvm::ArrayRef<Homes::Place> read, llvm::ArrayRef<Homes::Place> written) {
    for (const Homes::Place& place : written) {
      residents_[llvm::cast<Instruction>(place.value)].writtenPointer = place.pointer;
    }
    for (const Homes::Place& place : read) {
      if (auto* constant = llvm::dyn_cast<llvm::Constant>(place.value)) {
        decide(*place.pointer, placeOfConstant(*constant));
      } else {
        residents_[llvm::cast<Instruction>(place.value)].readPointers.push_back(place.pointer);
      }
    }
    // Integers are mostly addresses, which are better computed again.
    for (Instruction& value : llvm::instructions(function_)) {
      if (value.getType() == warpType(ir_.getFloatTy()) && !residents_.contains(&value) &&
          llvm::getSplatValue(&value) == nullptr && rangeOf(value, {}).overlaps(calls_)) {
        residents_[&value];
      }
    }
    for (size_t index = 0; index < residents_.size(); ++index) {
      Instruction* value = (residents_.begin() + static_cast<ptrdiff_t>(index))->first;
      for (Value* user : value->users()) {
        if (auto* phi = llvm::dyn_cast<PHINode>(user)) {
          residents_[phi];
        }
      }
      for (Value* source : value->operand_values()) {
        if (llvm::isa<PHINode>(value) && llvm::isa<Instruction>(source)) {
          residents_[llvm::cast<Instruction>(source)];
        }
      }
    }
  }

  Value* placeOfConstant(llvm::Constant& value) {
    Value*& place = constants_[&value];
    if (place == nullptr) {
      auto* variable = new llvm::GlobalVariable(*function_.getParent(), value.getType(), true,
                                                llvm::GlobalValue::PrivateLinkage, &value);
      variable->setAlignment(kHomeAlignment);
      place = variable;
    }
    return place;
  }

  unsigned indexOf(Value* resident) const {
    return residents_.find(llvm::cast<Instruction>(resident)) - residents_.begin();
  }

  Household& householdOf(Value* resident) {
    return households_[kin_.findLeader(indexOf(resident))];
  }

  void tryToJoin(Value* first, Value* second) {
    if (!llvm::isa<Instruction>(first) || !llvm::isa<Instruction>(second)) {
      return;
    }
    LiveRange* one = &householdOf(first).range;
    LiveRange* other = &householdOf(second).range;
    if (one->overlaps(*other)) {
      return;
    }
    if (one->runCount() < other->runCount()) {
      std::swap(one, other);
    }
    LiveRange both = std::exchange(*one, {});
    both.add(std::exchange(*other, {}));
    kin_.join(indexOf(first), indexOf(second));
    householdOf(first).range = std::move(both);
  }

  void formHouseholds(llvm::ArrayRef<Homes::Place> read, llvm::ArrayRef<Homes::Place> written) {
    kin_.grow(residents_.size());
    for (const auto& [value, resident] : residents_) {
      households_.push_back({rangeOf(*value, resident)});
    }
    // The edges of a loop come after the one that enters it, and matter more.
    for (BasicBlock& block : llvm::reverse(function_)) {
      for (BasicBlock* next : llvm::successors(&block)) {
        for (PHINode& phi : next->phis()) {
          if (residents_.contains(&phi)) {
            tryToJoin(&phi, phi.getIncomingValueForBlock(&block));
          }
        }
      }
    }
    // A result takes the place that was read just before, which the cache has.
    llvm::DenseMap<const Instruction*, Value*> readAt;
    llvm::for_each(read, [&](const Homes::Place& place) { readAt[place.pointer] = place.value; });
    for (const Homes::Place& place : written) {
      if (Value* before = readAt.lookup(place.pointer->getPrevNode())) {
        tryToJoin(before, place.value);
      }
    }
  }

  void assignSlots() {
    for (Household& household : households_) {
      if (household.range.runCount() == 0) {
        continue;
      }
      household.inFrame = household.range.overlaps(suspensions_);
      std::vector<LiveRange>& slots = household.inFrame ? frameSlots_ : stackSlots_;
      household.slot =
          llvm::find_if(slots,
                        [&](const LiveRange& slot) { return !slot.overlaps(household.range); }) -
          slots.begin();
      slots.resize(std::max<size_t>(slots.size(), household.slot + 1));
      slots[household.slot].add(household.range);
    }
    stack_ = new llvm::AllocaInst(
        llvm::ArrayType::get(ir_.getInt8Ty(), stackSlots_.size() * kHomeBytes), 0, nullptr,
        kHomeAlignment, "homes", function_.getEntryBlock().begin());
  }

  Value* homeOf(Value* resident) {
    const Household& household = householdOf(resident);
    const uint32_t offset = household.slot * kHomeBytes;
    return household.inFrame ? warpStateField(ir_, frameOffset_ + offset)
                             : ir_.CreateConstInBoundsGEP1_32(ir_.getInt8Ty(), stack_, offset);
  }

  Value* load(Value* resident) {
    return ir_.CreateAlignedLoad(resident->getType(), homeOf(resident), kHomeAlignment);
  }

  void store(Value* value, Value* resident) {
    ir_.CreateAlignedStore(value, homeOf(resident), kHomeAlignment);
  }

  void decide(Instruction& pointer, Value* place) {
    pointer.replaceAllUsesWith(place);
    decided_.push_back(&pointer);
  }

  /// Whether the value is still in the processor's registers at `user`.
  bool isAtHand(Instruction& value, const Instruction& user) const {
    if (llvm::isa<PHINode>(value) || residents_.find(&value)->second.writtenPointer != nullptr ||
        value.getParent() != user.getParent()) {
      return false;
    }
    LiveRange between;
    between.add(positions_.of(value) + 1, positions_.of(user));
    return !between.overlaps(calls_);
  }

  void loadForUsers(Instruction& value) {
    for (llvm::Use& use : llvm::make_early_inc_range(value.uses())) {
      auto* user = llvm::cast<Instruction>(use.getUser());
      if (!llvm::isa<PHINode>(user) && !isAtHand(value, *user)) {
        ir_.SetInsertPoint(user);
        use.set(load(&value));
      }
    }
  }

  void moveIn(Instruction& value, const Resident& resident) {
    auto pointers = resident.readPointers;
    if (resident.writtenPointer != nullptr) {
      pointers.push_back(resident.writtenPointer);
    } else if (!llvm::isa<PHINode>(value)) {
      ir_.SetInsertPoint(value.getNextNode());
      store(&value, &value);
    }
    for (Instruction* pointer : pointers) {
      ir_.SetInsertPoint(pointer);
      decide(*pointer, homeOf(&value));
    }
  }

  void copyOnEdges() {
    using Edge = std::pair<BasicBlock*, BasicBlock*>;
    llvm::MapVector<Edge, llvm::SmallMapVector<PHINode*, Value*, 4>> copies;
    for (const auto& [value, resident] : residents_) {
      auto* phi = llvm::dyn_cast<PHINode>(value);
      for (unsigned index = 0; phi != nullptr && index < phi->getNumIncomingValues(); ++index) {
        Value* source = phi->getIncomingValue(index);
        if (llvm::isa<Instruction>(source) ? &householdOf(source) != &householdOf(phi)
                                           : !llvm::isa<llvm::UndefValue>(source)) {
          copies[{phi->getIncomingBlock(index), phi->getParent()}][phi] = source;
        }
      }
    }
    for (auto& [edge, sources] : copies) {
      auto [from, to] = edge;
      if (from->getUniqueSuccessor() == nullptr) {
        from = llvm::SplitBlockPredecessors(to, from, ".copy");
      }
      ir_.SetInsertPoint(from->getTerminator());
      // The phis of an edge take their values at the same moment.
      for (Value*& source : llvm::make_second_range(sources)) {
        source = llvm::isa<Instruction>(source) ? load(source) : source;
      }
      for (const auto& [phi, source] : sources) {
        store(source, phi);
      }
    }
  }

  llvm::Function& function_;
  Positions positions_;
  llvm::IRBuilder<> ir_;
  uint32_t frameOffset_;
  LiveRange calls_;
  LiveRange suspensions_;
  llvm::MapVector<Instruction*, Resident> residents_;
  llvm::IntEqClasses kin_;
  std::vector<Household> households_;  // at the index of the first of their residents
  std::vector<LiveRange> frameSlots_;
  std::vector<LiveRange> stackSlots_;
  Value* stack_ = nullptr;
  llvm::DenseMap<const llvm::Constant*, Value*> constants_;
  llvm::SmallVector<Instruction*> decided_;
};

Instruction* undecidedPointer(llvm::IRBuilderBase& ir) {
  return ir.Insert(new llvm::FreezeInst(llvm::PoisonValue::get(ir.getPtrTy())));
}

}  // namespace

Value* Homes::placeOf(llvm::IRBuilderBase& ir, Value* value) {
  if (const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value);
      cast != nullptr && cast->getSrcTy()->isVectorTy()) {
    value = cast->getOperand(0);
  }
  if (llvm::isa<llvm::Argument>(value)) {
    value = new llvm::FreezeInst(value, "", function_.getEntryBlock().begin());
  }
  return read_.emplace_back(undecidedPointer(ir), value).pointer;
}

Value* Homes::newPlace(llvm::IRBuilderBase& ir) { return undecidedPointer(ir); }

Value* Homes::contentOf(llvm::IRBuilderBase& ir, Value* place, llvm::Type* type) {
  return written_.emplace_back(llvm::cast<Instruction>(place), ir.CreateLoad(type, place)).value;
}

uint32_t Homes::settle(uint32_t usedBytes) {
  return read_.empty() ? usedBytes : Settlement(function_, usedBytes).run(read_, written_);
}

}  // namespace anywarp::compiler
