#include "compiler/ir/operation.h"

#include "compiler/ir/rewrite.h"

namespace anywarp::compiler {
namespace {

llvm::SmallVector<llvm::Type*> typesOf(llvm::ArrayRef<Expr> expressions) {
  llvm::SmallVector<llvm::Type*> types;
  for (const Expr expression : expressions) {
    types.push_back(expression.type());
  }
  return types;
}

llvm::Function* findOrDefine(const llvm::Twine& name, llvm::ArrayRef<Expr> arguments,
                             llvm::function_ref<Exprs(const Exprs&)> body) {
  llvm::Module& module = *arguments.front().builder().GetInsertBlock()->getModule();
  const std::string fullName = (kOperationPrefix + name).str();
  if (llvm::Function* known = module.getFunction(fullName)) {
    return known;
  }
  // The body decides the result's type, so it is built in a draft and then moved.
  llvm::IRBuilder<> builder(module.getContext());
  const llvm::SmallVector<llvm::Type*> types = typesOf(arguments);
  llvm::Function* draft =
      createThreadFunction(module, llvm::FunctionType::get(builder.getVoidTy(), types, false), "");
  builder.SetInsertPoint(llvm::BasicBlock::Create(module.getContext(), "", draft));
  const Exprs results = body(parametersOf(builder, *draft));
  emitReturn(builder, results);

  llvm::Type* result = resultType(module.getContext(), typesOf(results));
  llvm::Function* function =
      createThreadFunction(module, llvm::FunctionType::get(result, types, false), fullName);
  function->splice(function->end(), draft);
  for (auto [from, to] : llvm::zip(draft->args(), function->args())) {
    from.replaceAllUsesWith(&to);
  }
  draft->eraseFromParent();
  return function;
}

}  // namespace

llvm::Function* createThreadFunction(llvm::Module& module, llvm::FunctionType* type,
                                     const llvm::Twine& name) {
  auto* function = llvm::Function::Create(type, llvm::Function::InternalLinkage, name, module);
  makeThreadFunction(*function);
  return function;
}

void makeThreadFunction(llvm::Function& function) {
  function.setLinkage(llvm::Function::InternalLinkage);
  function.setConvergent();
  function.setDoesNotThrow();
  function.addFnAttr(llvm::Attribute::NullPointerIsValid);
}

Exprs parametersOf(llvm::IRBuilderBase& builder, llvm::Function& function) {
  Exprs parameters;
  for (llvm::Argument& parameter : function.args()) {
    parameters.emplace_back(builder, &parameter);
  }
  return parameters;
}

llvm::Type* resultType(llvm::LLVMContext& context, llvm::ArrayRef<llvm::Type*> results) {
  if (results.empty()) {
    return llvm::Type::getVoidTy(context);
  }
  return results.size() == 1 ? results.front() : llvm::StructType::get(context, results);
}

void emitReturn(llvm::IRBuilderBase& builder, llvm::ArrayRef<Expr> results) {
  if (results.size() <= 1) {
    builder.Insert(llvm::ReturnInst::Create(builder.getContext(),
                                            results.empty() ? nullptr : results.front().get()));
    return;
  }
  llvm::Value* all = llvm::PoisonValue::get(resultType(builder.getContext(), typesOf(results)));
  for (unsigned i = 0; i < results.size(); ++i) {
    all = builder.CreateInsertValue(all, results[i].get(), i);
  }
  builder.CreateRet(all);
}

Exprs emitCall(llvm::IRBuilderBase& builder, llvm::Function* callee,
               llvm::ArrayRef<Expr> arguments) {
  llvm::Value* call = builder.CreateCall(callee, valuesOf(arguments));
  Exprs results;
  if (call->getType()->isStructTy()) {
    for (unsigned i = 0; i < call->getType()->getStructNumElements(); ++i) {
      results.emplace_back(builder, builder.CreateExtractValue(call, i));
    }
  } else if (!call->getType()->isVoidTy()) {
    results.emplace_back(builder, call);
  }
  return results;
}

Expr callOperation(const llvm::Twine& name, llvm::ArrayRef<Expr> arguments,
                   llvm::function_ref<Expr(const Exprs&)> body) {
  llvm::Function* function =
      findOrDefine(name, arguments, [&](const Exprs& in) { return Exprs{body(in)}; });
  if (function->use_empty()) {
    function->setDoesNotAccessMemory();
    function->setWillReturn();
  }
  return emitCall(arguments.front().builder(), function, arguments).front();
}

Exprs callRoutine(const llvm::Twine& name, llvm::ArrayRef<Expr> arguments,
                  llvm::function_ref<Exprs(const Exprs&)> body) {
  llvm::Function* function = findOrDefine(name, arguments, body);
  function->addFnAttr(llvm::Attribute::NoInline);
  return emitCall(arguments.front().builder(), function, arguments);
}

void replaceOperations(llvm::Module& module, llvm::ArrayRef<NativeOperation> operations) {
  for (const NativeOperation& operation : operations) {
    llvm::Function* function = module.getFunction((kOperationPrefix + operation.name).str());
    if (function == nullptr) {
      continue;
    }
    for (llvm::User* user : llvm::to_vector(function->users())) {
      auto* call = llvm::cast<llvm::CallInst>(user);
      llvm::IRBuilder<> ir(call);
      call->replaceAllUsesWith(operation.lower(operandsOf(ir, *call)).get());
      call->eraseFromParent();
    }
  }
}

}  // namespace anywarp::compiler
