#include "compiler/gpu/matrix/chains.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/ir/results.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::PHINode;
using llvm::Value;

/// PTX may keep a float in a register of bits.
Value* withoutCasts(Value* value) {
  while (auto* cast = llvm::dyn_cast<llvm::BitCastInst>(value)) {
    value = cast->getOperand(0);
  }
  return value;
}

/// The operands of phis that are this value.
void findIncomingUses(Value* value, llvm::SmallVectorImpl<llvm::Use*>& found) {
  for (llvm::Use& use : value->uses()) {
    if (llvm::isa<PHINode>(use.getUser())) {
      found.push_back(&use);
    } else if (llvm::isa<llvm::BitCastInst>(use.getUser())) {
      findIncomingUses(use.getUser(), found);
    }
  }
}

PHINode* phiTaking(Value* value, const BasicBlock* from, const BasicBlock* to) {
  llvm::SmallVector<llvm::Use*> uses;
  findIncomingUses(value, uses);
  for (const llvm::Use* use : uses) {
    auto* phi = llvm::cast<PHINode>(use->getUser());
    if (phi->getParent() == to && phi->getIncomingBlock(*use) == from) {
      return phi;
    }
  }
  return nullptr;
}

}  // namespace

BasicBlock* Sums::block() const { return llvm::cast<llvm::Instruction>(registers[0])->getParent(); }

Registers Sums::comingFrom(const BasicBlock* predecessor) const {
  return llvm::map_to_vector(registers, [&](Value* phi) {
    return llvm::cast<PHINode>(phi)->getIncomingValueForBlock(predecessor);
  });
}

Chains::Chains(const LaneAnalysis& analysis, const MatrixCores& cores) : analysis_(analysis) {
  for (unsigned index = 0; index < analysis.order().size(); ++index) {
    for (llvm::Instruction& instruction : *analysis.order().block(index)) {
      if (const std::optional<MatrixProduct> product = matrixProductOf(instruction)) {
        auto& call = llvm::cast<llvm::CallInst>(instruction);
        add({{*product, *cores.unitFor(*product), MatrixRole::C}, separateResults(call), &call});
      }
    }
  }
  for (size_t i = 0; i < all_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    addPhisTaking(all_[i]);
  }
  markAddends();
  // Phis by which a chain leaves its loop count too, so that its sums are converted only then.
  for (Sums& sums : all_) {
    sums.inTiles = sums.product != nullptr || sums.isAddedTo ||
                   llvm::any_of(sourcesOf(sums), std::mem_fn(&Sums::isAddedTo));
  }
}

Sums* Chains::find(const Registers& registers, const TileGrid& grid) const {
  const auto found = byRegisters_.find(llvm::map_to_vector(registers, withoutCasts));
  Sums* sums = found != byRegisters_.end() ? found->second : nullptr;
  return sums != nullptr && sums->inTiles && sums->fragment.grid == grid ? sums : nullptr;
}

void Chains::add(const Sums& sums) { byRegisters_[sums.registers] = &all_.emplace_back(sums); }

void Chains::addPhisTaking(const Sums& sums) {
  llvm::SmallVector<llvm::Use*> uses;
  findIncomingUses(sums.registers.front(), uses);
  for (const llvm::Use* use : uses) {
    const auto* first = llvm::cast<PHINode>(use->getUser());
    const BasicBlock* block = first->getParent();
    const Registers phis = llvm::map_to_vector(sums.registers, [&](Value* value) -> Value* {
      return phiTaking(value, first->getIncomingBlock(*use), block);
    });
    const auto isFree = [&](Value* phi) { return phi != nullptr && !taken_.contains(phi); };
    if (llvm::all_of(phis, isFree) && runsWholeWarps(block) &&
        llvm::all_of(llvm::predecessors(block),
                     [&](const BasicBlock* each) { return runsWholeWarps(each); })) {
      taken_.insert_range(phis);
      add({sums.fragment, phis});
    }
  }
}

/// Lanes cannot take their parts of a tile along different paths.
bool Chains::runsWholeWarps(const BasicBlock* block) const {
  return analysis_.schedule().parked(analysis_.order().indexOf(block)).empty();
}

llvm::SmallVector<Sums*> Chains::sourcesOf(const Sums& phis) const {
  llvm::SmallVector<Sums*> sources;
  for (const BasicBlock* predecessor : llvm::predecessors(phis.block())) {
    if (Sums* source = find(phis.comingFrom(predecessor), phis.fragment.grid)) {
      sources.push_back(source);
    }
  }
  return sources;
}

void Chains::markAddends() {
  llvm::SmallVector<Sums*> reached;
  for (const Sums& sums : all_) {
    if (sums.product != nullptr) {
      reached.push_back(find(registersOf(*sums.product, sums.fragment.product, MatrixRole::C),
                             sums.fragment.grid));
    }
  }
  while (!reached.empty()) {
    Sums* sums = reached.pop_back_val();
    if (sums != nullptr && !std::exchange(sums->isAddedTo, true) && sums->product == nullptr) {
      reached.append(sourcesOf(*sums));
    }
  }
}

}  // namespace anywarp::compiler
