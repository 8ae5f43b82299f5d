// Direct and indirect calls (ISA 9.7.12.5).
#include "compiler/ir/operation.h"
#include "compiler/lower/builtins.h"
#include "compiler/lower/calling_convention.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

struct CallOperands {
  llvm::ArrayRef<Operand> results;
  const Operand* target = nullptr;
  llvm::ArrayRef<Operand> arguments;
  const Operand* targets = nullptr;  // of an indirect call: a prototype, a list or a table
};

CallOperands takeOperands(Site& site) {
  size_t next = 0;
  const auto takeList = [&]() -> llvm::ArrayRef<Operand> {
    if (next < site.operandCount() && site.operand(next).kind == Operand::Kind::List) {
      return site.operand(next++).elements;
    }
    return {};
  };
  CallOperands operands;
  operands.results = takeList();
  operands.target = &site.operand(next++);
  operands.arguments = takeList();
  operands.targets = next < site.operandCount() ? &site.operand(next) : nullptr;
  return operands;
}

/// The size of a vector or .b128 register, or else 0.
uint64_t wideRegisterBytes(const Binding& binding) {
  const Register* const* held = std::get_if<Register*>(&binding);
  if (held == nullptr || (*held)->cells.size() == 1) {
    return 0;
  }
  const auto& cells = (*held)->cells;
  return cells.size() * cells[0].home->getAllocatedType()->getScalarSizeInBits() / 8;
}

/// The .param variable or wide register that `actual` names, or nothing if it is a scalar.
std::optional<Binding> parameterVariable(Site& site, const Operand& actual,
                                         const ptx::Variable& formal) {
  const Binding binding =
      actual.kind == Operand::Kind::Name ? site.function().find(actual.name) : Binding();
  const auto* storage = std::get_if<Storage>(&binding);
  const bool inMemory = storage != nullptr && storage->variable->space == StateSpace::Param;
  const uint64_t bytes = formal.bytes();
  const uint64_t registerBytes = actual.selector.empty() ? wideRegisterBytes(binding) : 0;
  bool fits = bytes <= 8 && llvm::has_single_bit(bytes);
  if (inMemory || registerBytes != 0) {
    fits = inMemory ? storage->variable->bytes() >= bytes : registerBytes == bytes;
  }
  if (!fits) {
    site.invalid(
        formatted("an operand does not have the {} bytes of the parameter {}", bytes, formal.name));
  }
  return inMemory || registerBytes != 0 ? std::optional(binding) : std::nullopt;
}

Type scalarTypeOf(const ptx::Variable& formal) {
  return formal.bytes() == ptx::bytesOf(formal.type) ? formal.type
                                                     : unsignedType(formal.bytes() * 8);
}

void emitDirectCall(Site& site, const CallOperands& operands, Global& callee) {
  const ptx::Signature& signature = callee.asFunction()->signature;
  if (operands.arguments.size() != signature.parameters.size() ||
      operands.results.size() != signature.results.size()) {
    site.invalid(
        formatted("the operands do not match the declaration of {}", callee.asFunction()->name));
  }
  FunctionScope& function = site.function();
  Exprs arguments;
  for (const auto& [actual, formal] : llvm::zip(operands.arguments, signature.parameters)) {
    const std::optional<Binding> variable = parameterVariable(site, actual, formal);
    arguments.append(
        variable ? function.readWords(*variable, formal)
                 : split(site.read(actual, scalarTypeOf(formal)), wordsOf(formal).front().width));
  }
  const Exprs results = emitCall(site.builder(), function.module().functionOf(callee), arguments);
  llvm::ArrayRef<Expr> rest = results;
  for (const auto& [actual, formal] : llvm::zip(operands.results, signature.results)) {
    if (const std::optional<Binding> variable = parameterVariable(site, actual, formal)) {
      function.writeWords(*variable, formal, rest);
    } else {
      const size_t count = wordsOf(formal).size();
      site.write(actual, join(rest.take_front(count)));
      rest = rest.drop_front(count);
    }
  }
}

bool isCallable(const ptx::Function& function) {
  return !function.isKernel && (function.body || isBuiltin(function.name));
}

/// The signature that a call's operands have, for a call that names no prototype.
ptx::Signature signatureOf(Site& site, const CallOperands& operands) {
  const auto describe = [&](const Operand& actual) {
    const Binding binding =
        actual.kind == Operand::Kind::Name ? site.resolve(actual.name) : Binding();
    if (const auto* storage = std::get_if<Storage>(&binding)) {
      return *storage->variable;
    }
    if (const uint64_t bytes = wideRegisterBytes(binding)) {
      return ptx::Variable{.dimensions = {bytes}};
    }
    return ptx::Variable{.type = unsignedType(site.readAddressValue(actual).width())};
  };
  ptx::Signature signature;
  llvm::transform(operands.results, std::back_inserter(signature.results), describe);
  llvm::transform(operands.arguments, std::back_inserter(signature.parameters), describe);
  return signature;
}

void emitIndirectCall(Site& site, const CallOperands& operands) {
  const Binding targets = site.resolve(operands.targets->name);
  const auto* prototype = std::get_if<const ptx::Prototype*>(&targets);
  const ptx::Signature signature =
      prototype != nullptr ? (*prototype)->signature : signatureOf(site, operands);

  llvm::IRBuilderBase& builder = site.builder();
  llvm::BasicBlock* unknown = newBlock(builder);
  llvm::BasicBlock* after = newBlock(builder);
  llvm::SwitchInst* choice =
      builder.CreateSwitch(site.readAddressValue(*operands.target).resized(64).get(), unknown);
  for (Global& callee : site.function().module().globals()) {
    const ptx::Function* function = callee.asFunction();
    if (function != nullptr && callee.id != 0 && isCallable(*function) &&
        function->signature.matches(signature)) {
      builder.SetInsertPoint(newBlock(builder));
      choice->addCase(builder.getInt64(callee.id), builder.GetInsertBlock());
      emitDirectCall(site, operands, callee);
      builder.CreateBr(after);
    }
  }
  builder.SetInsertPoint(unknown);
  emitTrap(builder, Trap::BadFunctionPointer);
  builder.SetInsertPoint(after);
}

void lowerCall(Site& site) {
  site.take("uni");
  const CallOperands operands = takeOperands(site);
  if (operands.targets != nullptr) {
    emitIndirectCall(site, operands);
    return;
  }
  Global& callee = *site.expectBinding<Global*>(operands.target->name, "a function");
  if (callee.asFunction()->isKernel) {
    site.invalid(formatted("{} is a kernel, which cannot be called", operands.target->name));
  }
  if (!isCallable(*callee.asFunction())) {
    site.invalid(formatted("no module defines the function {}, and anywarp does not supply it",
                           operands.target->name),
                 Status::UnresolvedSymbol);
  }
  emitDirectCall(site, operands, callee);
}

constexpr std::array kCallForms =
    std::to_array<InstructionForm>({{"call", lowerCall, Guarding::Branch}});

}  // namespace

Family callInstructions() { return kCallForms; }

}  // namespace anywarp::compiler::lowering
