#include "compiler/ir/validate.h"

#include <llvm/IR/Verifier.h>

#include "compiler/ir/matrix/product.h"
#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

bool isThreadType(const llvm::Type* type) {
  if (type->isStructTy()) {
    return llvm::all_of(type->subtypes(), isThreadType);
  }
  return !type->isVectorTy() && !type->isArrayTy() && !type->isBFloatTy();
}

/// Whether the test holds of the value or of an operand, within constant expressions too.
bool involves(const llvm::User& user, llvm::function_ref<bool(const llvm::Value*)> test) {
  return test(&user) || llvm::any_of(user.operand_values(), [&](const llvm::Value* operand) {
           const auto* expression = llvm::dyn_cast<llvm::ConstantExpr>(operand);
           return expression != nullptr ? involves(*expression, test)
                                        : llvm::isa<llvm::Constant>(operand) && test(operand);
         });
}

bool isNoScalar(const Instruction& instruction) {
  return involves(instruction,
                  [](const llvm::Value* value) { return !isThreadType(value->getType()); });
}

bool needsLibrary(const Instruction& instruction) {
  const bool makesHalfOfDouble = llvm::isa<llvm::FPTruncInst>(instruction) &&
                                 instruction.getType()->isHalfTy() &&
                                 instruction.getOperand(0)->getType()->isDoubleTy();
  return makesHalfOfDouble || instruction.getOpcode() == Instruction::FRem ||
         llvm::isa<llvm::MemIntrinsic>(instruction);
}

bool allocatesLate(const Instruction& instruction) {
  const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction);
  return local != nullptr && !local->isStaticAlloca();
}

bool usesGlobalVariable(const Instruction& instruction) {
  return involves(instruction, llvm::IsaPred<llvm::GlobalVariable>);
}

bool callsIndirectly(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->getCalledFunction() == nullptr;
}

bool callsUnknown(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call == nullptr || intrinsicOf(*call)) {
    return false;
  }
  const llvm::Function& callee = *call->getCalledFunction();
  return callee.isDeclaration() && !callee.isIntrinsic() && !isMatrixOperation(callee) &&
         !callee.getName().starts_with(kOperationPrefix) && !callee.hasFnAttribute(kTargetCall);
}

bool hasWrongSignature(const Instruction& instruction) {
  llvm::FunctionType* wanted = nullptr;
  if (const auto intrinsic = intrinsicOf(instruction)) {
    wanted = signatureOf(*intrinsic, instruction.getContext());
  } else if (const auto product = matrixProductOf(instruction)) {
    wanted = product->functionType(instruction.getContext());
  }
  return wanted != nullptr && llvm::cast<llvm::CallInst>(instruction).getFunctionType() != wanted;
}

bool lacksConstant(const Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic && llvm::any_of(llvm::cast<llvm::CallInst>(instruction).args(),
                                   [&](const llvm::Use& operand) {
                                     return takesConstant(*intrinsic, operand.getOperandNo()) &&
                                            !llvm::isa<llvm::ConstantInt>(operand);
                                   });
}

constexpr std::array kThreadRules{
    forbid<isNoScalar>("every value is a scalar"),
    forbid<needsLibrary>("nothing needs a library call"),
    forbid<allocatesLate>("locals are allocated in the entry block"),
    forbid<usesGlobalVariable>("there are no global variables"),
    forbid<callsIndirectly>("calls are direct"),
    forbid<callsUnknown>("every callee is defined"),
    forbid<hasWrongSignature>("an intrinsic or a matrix product has its own signature"),
    forbid<lacksConstant>("an intrinsic's constant operands are constants"),
};

bool computesPointer(const Instruction& instruction) {
  return involves(instruction, llvm::IsaPred<llvm::GEPOperator, llvm::AddrSpaceCastOperator>);
}

bool asksForSpace(const Instruction& instruction) {
  const auto intrinsic = intrinsicOf(instruction);
  return intrinsic == Intrinsic::IsShared || intrinsic == Intrinsic::IsLocal;
}

constexpr std::array kAddressRules{
    forbid<computesPointer>("no pointer is computed from another"),
    forbid<asksForSpace>("no intrinsic asks for a pointer's space"),
};

}  // namespace

const Form kThreadIr{"thread IR", kThreadRules};
const Form kFlatAddresses{"flat addresses", kAddressRules};

void validate(const llvm::Module& module, std::string_view pass,
              llvm::ArrayRef<const Form*> forms) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    throw InternalError(formatted("invalid IR after {}: {}", pass, problems.substr(0, 1000)));
  }
  for (const llvm::Function& function : module) {
    if (function.isDeclaration()) {
      continue;
    }
    for (const Form* form : forms) {
      for (const Rule& rule : form->rules) {
        if (const llvm::Value* breach = rule.findBreach(function)) {
          throw InternalError(formatted("after {}, '{}' in {} breaks the rule of {} that {}", pass,
                                        describe(*breach), function.getName().str(), form->name,
                                        rule.statement));
        }
      }
    }
  }
}

const Instruction* findInstruction(const llvm::Function& function,
                                   llvm::function_ref<bool(const Instruction&)> test) {
  const auto all = llvm::instructions(function);
  const auto found = llvm::find_if(all, test);
  return found != all.end() ? &*found : nullptr;
}

std::string describe(const llvm::Value& value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return llvm::StringRef(text).trim().str();
}

}  // namespace anywarp::compiler
