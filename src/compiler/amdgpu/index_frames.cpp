#include "compiler/amdgpu/index_frames.h"

#include <llvm/Analysis/Utils/Local.h>

#include "compiler/gpu/access.h"

namespace anywarp::compiler::amdgpu {
namespace {

constexpr uint32_t kWordBytes = 4;
/// An index that differs among lanes costs two instructions for each word of the frame.
constexpr uint64_t kMostWords = 16;

bool isSmallFrame(const llvm::Value* pointer) {
  const auto* frame = llvm::dyn_cast<llvm::AllocaInst>(pointer);
  const auto bytes =
      frame != nullptr ? frame->getAllocationSize(frame->getDataLayout()) : std::nullopt;
  return bytes && bytes->getFixedValue() <= kMostWords * kWordBytes;
}

void indexAccess(llvm::Instruction& access) {
  llvm::Value* const pointer = llvm::getLoadStorePointerOperand(&access);
  llvm::Value* start = pointer;
  llvm::SmallVector<llvm::GEPOperator*> steps;
  while (auto* step = llvm::dyn_cast<llvm::GEPOperator>(start)) {
    start = steps.emplace_back(step)->getPointerOperand();
  }
  if (!isSmallFrame(start) ||
      llvm::all_of(steps, [](auto* step) { return step->hasAllConstantIndices(); })) {
    return;
  }
  llvm::IRBuilder<> ir(&access);
  llvm::Value* offset = nullptr;
  for (llvm::GEPOperator* step : steps) {
    llvm::Value* term = llvm::emitGEPOffset(&ir, access.getDataLayout(), step, true);
    offset = offset != nullptr ? ir.CreateAdd(term, offset) : term;
  }
  pointerUse(access).set(ir.CreateGEP(ir.getInt32Ty(), start, ir.CreateLShr(offset, 2)));
  llvm::RecursivelyDeleteTriviallyDeadInstructions(pointer);
}

}  // namespace

void indexFrames(llvm::Function& function) {
  for (llvm::Instruction& access : llvm::instructions(function)) {
    if (llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) &&
        llvm::getLoadStoreAlignment(&access) >= kWordBytes) {
      indexAccess(access);
    }
  }
}

}  // namespace anywarp::compiler::amdgpu
