#include "compiler/gpu/flatten_pointers.h"

#include <llvm/Analysis/Utils/Local.h>
#include <llvm/IR/ReplaceConstant.h>

#include "compiler/ir/pipeline.h"
#include "compiler/passes/lane_analysis.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

Expr recordAddress(llvm::IRBuilderBase& ir) {
  return launchWord(ir, offsetof(gpu::LaunchHeader, record), 64);
}

/// With calls, each call of each function has an array of its own.
uint32_t placeInOneArray(llvm::Function& function, bool hasCalls) {
  const auto locals = localVariables(function);
  llvm::SmallVector<uint64_t> offsets;
  llvm::Align strictest = kFrameAlignment;
  uint64_t bytes = 0;
  for (const llvm::AllocaInst* local : locals) {
    offsets.push_back(llvm::alignTo(bytes, std::max(local->getAlign(), llvm::Align(8))));
    bytes = offsets.back() + *local->getAllocationSize(function.getDataLayout());
    strictest = std::max(strictest, local->getAlign());
  }
  bytes = llvm::alignTo(bytes, 8);
  llvm::IRBuilder<> ir(&*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Expr start = integer(ir, 64, kFirstLocalAddress);
  if (hasCalls && !locals.empty()) {
    const uint64_t slack = strictest.value() - kFrameAlignment.value();
    bytes += slack;
    start = (emit(ir, Intrinsic::LocalBase, {integer(ir, 32, bytes)}) + slack) & -strictest.value();
  }
  for (const auto [local, offset] : llvm::zip(locals, offsets)) {
    local->replaceAllUsesWith(pointerTo(start + offset, kLocalSpace));
    local->eraseFromParent();
  }
  return bytes;
}

void expandConstants(llvm::Function& kernel) {
  llvm::SetVector<llvm::Constant*> found;
  const auto search = [&](llvm::User& user) {
    for (llvm::Value* operand : user.operands()) {
      if (auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(operand)) {
        found.insert(expression);
      }
    }
  };
  llvm::for_each(llvm::instructions(kernel), search);
  for (size_t i = 0; i < found.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    search(*found[i]);
  }
  llvm::convertUsersOfConstantsToInstructions(found.getArrayRef(), &kernel,
                                              /*RemoveDeadConstants=*/false, /*IncludeSelf=*/true);
}

class PointerFlattener {
 public:
  explicit PointerFlattener(MemoryUse& use) : use_(use) {}

  llvm::Value* flatten(llvm::IRBuilderBase& ir, llvm::Instruction& instruction) {
    const auto pointer = [&](Expr address) {
      return pointerTo(address, instruction.getType()->getPointerAddressSpace());
    };
    if (auto* step = llvm::dyn_cast<llvm::GetElementPtrInst>(&instruction)) {
      const Expr offset(ir, llvm::emitGEPOffset(&ir, step->getDataLayout(), step, true));
      return pointer(addressOf(ir, step->getPointerOperand()) + offset);
    }
    if (auto* cast = llvm::dyn_cast<llvm::AddrSpaceCastInst>(&instruction)) {
      return pointer(convert(addressOf(ir, cast->getPointerOperand()), cast->getSrcAddressSpace(),
                             cast->getDestAddressSpace()));
    }
    if (auto* cast = llvm::dyn_cast<llvm::PtrToIntInst>(&instruction)) {
      return addressOf(ir, cast->getOperand(0))
          .resized(cast->getType()->getIntegerBitWidth())
          .get();
    }
    if (auto* read = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      return readParameter(ir, *read);
    }
    switch (intrinsicOf(instruction).value_or(Intrinsic::Exit)) {
      case Intrinsic::IsShared:
        return liesAt(addressOf(ir, instruction.getOperand(0)), gpu::kSharedBase).get();
      case Intrinsic::IsLocal:
        return liesAt(addressOf(ir, instruction.getOperand(0)), gpu::kLocalBase).get();
      case Intrinsic::Parameters:
        return pointer(recordAddress(ir) + gpu::parameterOffset(use_.variables));
      case Intrinsic::Variable:
        return pointer(launchWord(
            ir, sizeof(gpu::LaunchHeader) + constantOperand(instruction, 0) * sizeof(uint64_t),
            64));
      default:
        return nullptr;
    }
  }

 private:
  Expr convert(Expr address, unsigned from, unsigned to) {
    if (from == kSharedSpace) {
      use_.genericShared = true;
      address = address.resized(64, true) + gpu::kSharedBase;
    } else if (from == kLocalSpace) {
      use_.genericLocal = true;
      address = address + gpu::kLocalBase;
    }
    if (to == kLocalSpace) {
      return address - gpu::kLocalBase;
    }
    return to == kSharedSpace ? address.resized(32) : address;
  }

  static llvm::Value* readParameter(llvm::IRBuilderBase& ir, llvm::LoadInst& read) {
    if (read.getPointerAddressSpace() != kConstantSpace) {
      return nullptr;
    }
    const auto [base, offset] = splitOffset(addressOf(ir, read.getPointerOperand()).get());
    const unsigned width = read.getDataLayout().getTypeSizeInBits(read.getType());
    if (launchWordOf(*base) != offsetof(gpu::LaunchHeader, record) || offset < 0 ||
        offset % (width / 8) != 0 || width > 64) {
      return nullptr;
    }
    const Expr word = launchWord(ir, offset / 4 * 4, std::max(width, 32U));
    return ir.CreateBitOrPointerCast((word >> (offset % 4 * 8)).resized(width).get(),
                                     read.getType());
  }

  MemoryUse& use_;
};

void flattenFunction(llvm::Function& function, MemoryUse& use) {
  expandConstants(function);
  PointerFlattener flattener(use);
  // Definitions first, so that each step can see through the one before it.
  for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(*block)) {
      llvm::IRBuilder<> ir(&instruction);
      if (llvm::Value* flat = flattener.flatten(ir, instruction)) {
        instruction.replaceAllUsesWith(flat);
        instruction.eraseFromParent();
      }
    }
  }
}

}  // namespace

MemoryUse flattenPointers(llvm::Function& kernel) {
  const auto functions = definedFunctions(*kernel.getParent());
  MemoryUse use{.hasCalls = functions.size() > 1};
  for (llvm::Function* function : functions) {
    use.localBytes += placeInOneArray(*function, use.hasCalls);
    for (const llvm::CallInst* variable : callsTo(*function, Intrinsic::Variable)) {
      use.variables = std::max(use.variables, constantOperand(*variable, 0) + 1);
    }
  }
  for (llvm::Function* function : functions) {
    flattenFunction(*function, use);
  }
  if (use.localBytes != 0) {
    kernel.getParent()->setModuleFlag(llvm::Module::Error, kSameLocalAddresses,
                                      use.genericLocal ? 1U : 0U);
  }
  return use;
}

Expr liesAt(Expr address, uint64_t base) { return (address >> 32).resized(32) == (base >> 32); }

}  // namespace anywarp::compiler
