#include <map>

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/resume/save_values.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr uint64_t kLargestSlotAlignment = 64;

struct SavedValue {
  Instruction* value = nullptr;
  llvm::SmallVector<llvm::Use*> uses;  // those that are cut off
  unsigned begin = 0;                  // it occupies its slot from this position
  unsigned end = 0;                    // up to this one
  uint64_t offset = 0;
  /// A phi that nothing uses before the next suspension goes from slot to slot, on its edges.
  bool onEdges = false;
};

class FrameSlots {
 public:
  FrameSlots(llvm::Function& function, const BlockOrder& order, uint64_t usedBytes)
      : function_(function),
        order_(order),
        cuts_(function, order),
        ir_(function.getContext()),
        usedBytes_(usedBytes) {}

  uint64_t save(bool shareSlots) {
    findSavedValues();
    assignSlots(shareSlots);
    for (SavedValue& saved : llvm::make_second_range(saved_)) {
      reload(saved);
    }
    // After all loads, since the phis of an edge take their values at the same moment.
    for (SavedValue& saved : llvm::make_second_range(saved_)) {
      store(saved);
    }
    return usedBytes_;
  }

 private:
  void findSavedValues() {
    llvm::DenseMap<const Instruction*, unsigned> positions;
    llvm::DenseMap<const llvm::Loop*, unsigned> loopEnds;
    for (unsigned index = 0; index < order_.size(); ++index) {
      for (const Instruction& instruction : *order_.block(index)) {
        positions.try_emplace(&instruction, positions.size());
      }
      for (const llvm::Loop* loop = order_.loops().getLoopFor(order_.block(index)); loop != nullptr;
           loop = loop->getParentLoop()) {
        loopEnds[loop] = positions.size();
      }
    }
    for (llvm::Use* use : cuts_.all()) {
      auto* value = llvm::cast<Instruction>(use->get());
      const Instruction* place = cuts_.placeOf(*use);
      SavedValue& saved = saved_[value];
      saved.value = value;
      saved.uses.push_back(use);
      saved.begin = positions.at(value);
      saved.end = std::max(saved.end, positions.at(place));
      for (const llvm::Loop* loop = order_.loops().getLoopFor(place->getParent());
           loop != nullptr && !loop->contains(value); loop = loop->getParentLoop()) {
        saved.end = std::max(saved.end, loopEnds.at(loop));
      }
    }
    for (SavedValue& saved : llvm::make_second_range(saved_)) {
      const auto* phi = llvm::dyn_cast<llvm::PHINode>(saved.value);
      // A phi with one edge closes a loop, and that edge would be stored to in every iteration.
      saved.onEdges =
          phi != nullptr && phi->getNumIncomingValues() > 1 && phi->hasNUses(saved.uses.size());
      for (unsigned i = 0; saved.onEdges && i < phi->getNumIncomingValues(); ++i) {
        saved.begin =
            std::min(saved.begin, positions.at(phi->getIncomingBlock(i)->getTerminator()));
      }
    }
  }

  /// A mask is kept as an integer, which LLVM moves without unpacking it.
  llvm::Type* slotType(const Value* value) {
    llvm::Type* type = value->getType();
    return type->isVectorTy() && type->isIntOrIntVectorTy(1)
               ? ir_.getIntNTy(type->getPrimitiveSizeInBits())
               : type;
  }

  uint64_t slotBytes(const Value* value) {
    return llvm::PowerOf2Ceil(function_.getDataLayout().getTypeAllocSize(slotType(value)));
  }

  llvm::Align slotAlignment(const Value* value) {
    return llvm::Align(std::min(slotBytes(value), kLargestSlotAlignment));
  }

  /// The saved values that this one is copied from or to by a phi.
  llvm::SmallVector<Value*> relatives(const SavedValue& saved) const {
    llvm::SmallVector<Value*> values;
    if (saved.onEdges) {
      llvm::append_range(values, saved.value->operand_values());
    }
    for (const llvm::Use* use : saved.uses) {
      if (llvm::isa<llvm::PHINode>(use->getUser())) {
        values.push_back(use->getUser());
      }
    }
    return values;
  }

  /// Linear scan. A small frame keeps all of a block's warps in the first-level cache.
  void assignSlots(bool share) {
    auto byBegin = llvm::to_vector(llvm::make_pointer_range(llvm::make_second_range(saved_)));
    std::ranges::stable_sort(byBegin, {}, &SavedValue::begin);
    std::multimap<unsigned, const SavedValue*> occupied;
    std::map<uint64_t, llvm::SmallSetVector<uint64_t, 16>> freeBySize;
    llvm::DenseMap<const Value*, uint64_t> assigned;
    for (SavedValue* saved : byBegin) {
      while (share && !occupied.empty() && occupied.begin()->first <= saved->begin) {
        const SavedValue* ended = occupied.extract(occupied.begin()).mapped();
        freeBySize[slotBytes(ended->value)].insert(ended->offset);
      }
      auto& free = freeBySize[slotBytes(saved->value)];
      const auto kin = relatives(*saved);
      const auto* relative = llvm::find_if(kin, [&](const Value* value) {
        return assigned.contains(value) && free.contains(assigned.at(value));
      });
      if (relative != kin.end()) {
        saved->offset = assigned.at(*relative);
        free.remove(saved->offset);
      } else if (!free.empty()) {
        saved->offset = free.pop_back_val();
      } else {
        saved->offset = llvm::alignTo(usedBytes_, slotAlignment(saved->value));
        usedBytes_ = saved->offset + slotBytes(saved->value);
      }
      assigned[saved->value] = saved->offset;
      occupied.emplace(saved->end, saved);
    }
  }

  void reload(const SavedValue& saved) {
    llvm::DenseMap<BasicBlock*, Instruction*> copies;
    for (llvm::Use* use : saved.uses) {
      Instruction* place = cuts_.placeOf(*use);
      Instruction*& copy = copies[place->getParent()];
      if (copy == nullptr || !copy->comesBefore(place)) {
        ir_.SetInsertPoint(place);
        Value* bits = ir_.CreateAlignedLoad(
            slotType(saved.value), warpStateField(ir_, saved.offset), slotAlignment(saved.value));
        copy = llvm::cast<Instruction>(ir_.CreateBitCast(bits, saved.value->getType()));
        loadedFrom_[copy] = saved.offset;
      }
      use->set(copy);
    }
  }

  void store(const SavedValue& saved) {
    const auto storeHere = [&](Value* value) {
      ir_.CreateAlignedStore(ir_.CreateBitCast(value, slotType(value)),
                             warpStateField(ir_, saved.offset), slotAlignment(value));
    };
    if (!saved.onEdges) {
      ir_.SetInsertPoint(*saved.value->getInsertionPointAfterDef());
      storeHere(saved.value);
      return;
    }
    const auto* phi = llvm::cast<llvm::PHINode>(saved.value);
    for (const auto [block, incoming] : llvm::zip_equal(phi->blocks(), phi->incoming_values())) {
      const auto source = loadedFrom_.find(incoming);
      const bool inPlace = source != loadedFrom_.end() && source->second == saved.offset;
      if (!inPlace && !llvm::isa<llvm::UndefValue>(incoming)) {
        ir_.SetInsertPoint(block->getTerminator());
        storeHere(incoming);
      }
    }
  }

  llvm::Function& function_;
  const BlockOrder& order_;
  CutUses cuts_;
  llvm::IRBuilder<> ir_;
  uint64_t usedBytes_;
  llvm::MapVector<Value*, SavedValue> saved_;
  llvm::DenseMap<const Value*, uint64_t> loadedFrom_;
};

}  // namespace

uint32_t saveInFrame(llvm::Function& function, const BlockOrder& order, uint32_t usedBytes,
                     bool shareSlots) {
  return FrameSlots(function, order, usedBytes).save(shareSlots);
}

}  // namespace anywarp::compiler
