#include "compiler/lower/builtins.h"

#include <array>

#include "compiler/ir/operation.h"
#include "compiler/lower/address.h"
#include "protocol/device_runtime.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr uint32_t kMallocAlignment = 16;

/// Emits the body. Its result is cut to the declared width, or dropped if none is declared.
using Body = Expr (*)(llvm::IRBuilderBase& builder, const Exprs& words);

struct Builtin {
  std::string_view name;
  size_t words;  // as the calling convention cuts its parameters
  Body body;
};

template <Service kService>
Expr forward(llvm::IRBuilderBase& builder, const Exprs& words) {
  return emit(builder, kService, words);
}

Expr allocate(llvm::IRBuilderBase& builder, const Exprs& words) {
  return emit(builder, Service::Malloc, {words[0], integer(builder, 64, kMallocAlignment)});
}

Expr failAssertion(llvm::IRBuilderBase& builder, const Exprs& words) {
  emit(builder, Service::AssertFail, llvm::ArrayRef(words).take_front(4));
  emitTrap(builder, Trap::Assertion);
  return {};
}

Expr callPureVirtual(llvm::IRBuilderBase& builder, const Exprs& /*words*/) {
  emitTrap(builder, Trap::BadFunctionPointer);
  return {};
}

constexpr std::array kBuiltins = std::to_array<Builtin>({
    {"vprintf", 2, forward<Service::Print>},
    {"__assertfail", 5, failAssertion},
    {"malloc", 1, allocate},
    {"__nv_aligned_device_malloc", 2, forward<Service::Malloc>},
    {"free", 1, forward<Service::Free>},
    {"__cxa_pure_virtual", 0, callPureVirtual},
});

const Builtin* builtinNamed(std::string_view name) {
  const auto* found = std::ranges::find(kBuiltins, name, &Builtin::name);
  return found != kBuiltins.end() ? found : nullptr;
}

const RuntimeFunction* runtimeFunctionNamed(llvm::StringRef name) {
  name.consume_back(kPerThreadSuffix);
  if (!name.consume_front(kRuntimePrefix)) {
    return nullptr;
  }
  const auto* found =
      std::ranges::find(kRuntimeFunctions, std::string_view(name), &RuntimeFunction::name);
  return found != kRuntimeFunctions.end() ? found : nullptr;
}

Expr callRuntime(llvm::IRBuilderBase& builder, RuntimeCall call, const Exprs& words) {
  llvm::AllocaInst* memory =
      builder.CreateAlloca(llvm::ArrayType::get(builder.getInt64Ty(), words.size() + 1));
  const Address arguments(Expr(builder, memory), kLocalSpace);
  for (size_t index = 0; index < words.size(); ++index) {
    (arguments + 8 * index).store(words[index].resized(64));
  }
  return emit(
      builder, Service::CallRuntime,
      {integer(builder, 32, static_cast<uint32_t>(call)), arguments.in(kGenericSpace).number()});
}

}  // namespace

bool isBuiltin(std::string_view name) {
  return builtinNamed(name) != nullptr || runtimeFunctionNamed(name) != nullptr;
}

void defineBuiltin(const ptx::Function& declaration, llvm::Function& function) {
  const Builtin* builtin = builtinNamed(declaration.name);
  const RuntimeFunction* runtime = runtimeFunctionNamed(declaration.name);
  require(builtin != nullptr || runtime != nullptr,
          "only a builtin is called without a definition");
  llvm::Type* resultType = function.getReturnType();
  if (function.arg_size() != (builtin != nullptr ? builtin->words : runtime->words) ||
      resultType->isStructTy()) {
    ptx::failAtLine(declaration.line,
                    formatted("{} is declared with the wrong parameters", declaration.name));
  }
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  Exprs words;
  for (llvm::Argument& argument : function.args()) {
    words.emplace_back(builder, &argument);
  }
  const Expr result = builtin != nullptr ? builtin->body(builder, words)
                                         : callRuntime(builder, runtime->call, words);
  if (builder.GetInsertBlock()->getTerminator() == nullptr) {
    emitReturn(builder, resultType->isVoidTy()
                            ? Exprs()
                            : Exprs{result.resized(resultType->getIntegerBitWidth())});
  }
}

}  // namespace anywarp::compiler::lowering
