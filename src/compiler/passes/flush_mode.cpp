#include "compiler/passes/flush_mode.h"

namespace anywarp::compiler {
namespace {

using namespace llvm::PatternMatch;
using llvm::Instruction;
using llvm::Value;

constexpr const char* kFlushingFlag = "anywarp.flushes";
constexpr uint32_t kExponentBits = 0x7f800000;
constexpr uint32_t kSignBit = 0x80000000;

bool flushes(const llvm::Module& module) { return module.getModuleFlag(kFlushingFlag) != nullptr; }

bool isFma(const Value& value) { return match(&value, m_Intrinsic<llvm::Intrinsic::fma>()); }

/// Whether instruction selection could still find that the operation only passes an operand on.
bool mayBeIdentity(const Instruction& operation) {
  const bool hasOne = llvm::any_of(operation.operand_values(), [](const Value* operand) {
    return match(operand, m_FPOne()) || match(operand, m_SpecificFP(-1));
  });
  const bool hasZero = llvm::any_of(operation.operand_values(), [](const Value* operand) {
    return match(operand, m_AnyZeroFP());
  });
  if (isFma(operation)) {
    return hasOne && hasZero;
  }
  return operation.getOpcode() == Instruction::FMul ? hasOne : hasZero;
}

bool isSurelyFlushed(const Value& value) {
  return isFlushedByProcessor(value) && !mayBeIdentity(llvm::cast<Instruction>(value));
}

constexpr unsigned kMostMoves = 3;

bool isMove(const Value& value) {
  return llvm::isa<llvm::ShuffleVectorInst, llvm::ExtractElementInst, llvm::FreezeInst>(value);
}

/// Whether the value, or what it only moves between lanes, has been flushed.
bool comesFlushed(const Value& value, unsigned moves = 0) {
  if (moves == kMostMoves || !isMove(value)) {
    return isSurelyFlushed(value);
  }
  return llvm::all_of(llvm::cast<Instruction>(value).operand_values(), [&](const Value* source) {
    return !source->getType()->isFPOrFPVectorTy() || llvm::isa<llvm::UndefValue>(source) ||
           comesFlushed(*source, moves + 1);
  });
}

/// Whether all that see the value flush it themselves.
bool goesIntoFlushes(const Value& value, unsigned moves = 0) {
  return llvm::all_of(value.users(), [&](const llvm::User* user) {
    return moves < kMostMoves && isMove(*user)
               ? goesIntoFlushes(*user, moves + 1)
               : isSurelyFlushed(*user) && !llvm::isa<llvm::FCmpInst>(user);
  });
}

Value* flushByBits(llvm::IRBuilderBase& ir, Value* real) {
  Value* bits = ir.CreateBitCast(real, real->getType()->getWithNewType(ir.getInt32Ty()));
  Value* vanishes = ir.CreateIsNull(ir.CreateAnd(bits, kExponentBits));
  return ir.CreateBitCast(ir.CreateSelect(vanishes, ir.CreateAnd(bits, kSignBit), bits),
                          real->getType());
}

}  // namespace

void assumeFlushingProcessor(llvm::Module& module) {
  module.addModuleFlag(llvm::Module::Error, kFlushingFlag, 1);
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) {
      adoptFlushMode(function);
    }
  }
}

void adoptFlushMode(llvm::Function& function) {
  if (flushes(*function.getParent())) {
    function.addFnAttr("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    // The processor flushes doubles too, but not halves, so LLVM may assume neither.
    function.addFnAttr("denormal-fp-math", "dynamic,dynamic");
  }
}

bool isFlushedByProcessor(const Value& value) {
  const auto* instruction = llvm::dyn_cast<Instruction>(&value);
  const bool isPlain = instruction != nullptr &&
                       (llvm::is_contained<unsigned>({Instruction::FAdd, Instruction::FSub,
                                                      Instruction::FMul, Instruction::FCmp},
                                                     instruction->getOpcode()) ||
                        isFma(value));
  return isPlain && flushes(*instruction->getModule());
}

Value* deferFlush(Instruction& flush) {
  return llvm::IRBuilder<>(&flush).CreateUnaryIntrinsic(llvm::Intrinsic::canonicalize,
                                                        flush.getOperand(0));
}

bool isDeferredFlush(const Value& value) {
  return match(&value, m_Intrinsic<llvm::Intrinsic::canonicalize>());
}

void settleFlushes(llvm::Function& function) {
  for (Instruction& flush : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (isDeferredFlush(flush)) {
      llvm::IRBuilder<> ir(&flush);
      Value* result = flush.getOperand(0);
      flush.replaceAllUsesWith(
          comesFlushed(*result) || goesIntoFlushes(flush) ? result : flushByBits(ir, result));
      flush.eraseFromParent();
    }
  }
}

void keepSelectsExact(llvm::Function& function, llvm::Intrinsic::ID veil) {
  if (!flushes(*function.getParent())) {
    return;
  }
  for (Instruction& comparison : llvm::instructions(function)) {
    if (!llvm::isa<llvm::FCmpInst>(comparison)) {
      continue;
    }
    for (llvm::Use& operand : comparison.operands()) {
      const llvm::APFloat* constant = nullptr;
      const bool mayBeSubnormal = match(operand.get(), m_APFloat(constant))
                                      ? constant->isDenormal()
                                      : !isSurelyFlushed(*operand);
      if (mayBeSubnormal) {
        // It hides that the operand is also one of the select's.
        operand.set(llvm::IRBuilder<>(&comparison).CreateUnaryIntrinsic(veil, operand));
      }
    }
  }
}

}  // namespace anywarp::compiler
