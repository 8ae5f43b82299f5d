// The functions that kOperationPrefix describes.
#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// An internal function with the attributes that thread IR asks for, and no body yet.
llvm::Function* createThreadFunction(llvm::Module& module, llvm::FunctionType* type,
                                     const llvm::Twine& name);
void makeThreadFunction(llvm::Function& function);

Exprs parametersOf(llvm::IRBuilderBase& builder, llvm::Function& function);

/// The type that carries these results: void, a scalar or a struct.
llvm::Type* resultType(llvm::LLVMContext& context, llvm::ArrayRef<llvm::Type*> results);
void emitReturn(llvm::IRBuilderBase& builder, llvm::ArrayRef<Expr> results);
Exprs emitCall(llvm::IRBuilderBase& builder, llvm::Function* callee,
               llvm::ArrayRef<Expr> arguments);

/// Calls "anywarp.op.NAME", a function of its arguments alone. `body` defines it on first use, and
/// must not use the caller's values.
Expr callOperation(const llvm::Twine& name, llvm::ArrayRef<Expr> arguments,
                   llvm::function_ref<Expr(const Exprs&)> body);

/// The same for an operation that is too large to inline, and may touch memory or other lanes.
Exprs callRoutine(const llvm::Twine& name, llvm::ArrayRef<Expr> arguments,
                  llvm::function_ref<Exprs(const Exprs&)> body);

/// An operation that gives false, unless a target runs lanes as vectors, and so wants filters
/// and other kinds of fetch in line, beside the service.
inline constexpr llvm::StringLiteral kInlinesFilters = "tex.inlines-filters";

/// An operation on a texture and an integer coordinate. It gives whether it has fetched the texel,
/// and then the four channels. Unless a target replaces it, it has not.
inline constexpr llvm::StringLiteral kPlainFetch = "tex.plain";

/// A target's own way to do the operation of that name, which is without kOperationPrefix.
struct NativeOperation {
  llvm::StringLiteral name;
  Expr (*lower)(const Exprs&);
};

void replaceOperations(llvm::Module& module, llvm::ArrayRef<NativeOperation> operations);

}  // namespace anywarp::compiler
