#include "compiler/ir/matrix/row_load.h"

#include <llvm/ADT/StringExtras.h>

#include "compiler/ir/operation.h"

namespace anywarp::compiler {
namespace {

constexpr llvm::StringLiteral kRowLoadPrefix = "anywarp.matrix.load.x";
constexpr llvm::StringLiteral kTransposingSuffix = ".trans";

}  // namespace

Exprs emitRowLoad(RowLoad load, Expr rows) {
  llvm::IRBuilderBase& builder = rows.builder();
  const std::string name =
      (kRowLoadPrefix + llvm::Twine(load.count) + (load.transposes ? kTransposingSuffix : ""))
          .str();
  const llvm::SmallVector<llvm::Type*> tiles(load.count, builder.getInt32Ty());
  auto* function = llvm::cast<llvm::Function>(
      builder.GetInsertBlock()
          ->getModule()
          ->getOrInsertFunction(name, llvm::StructType::get(builder.getContext(), tiles),
                                rows.type())
          .getCallee());
  function->setConvergent();
  function->setDoesNotThrow();
  return emitCall(builder, function, rows);
}

std::optional<RowLoad> rowLoadOf(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const auto* function =
      llvm::dyn_cast<llvm::Function>(call != nullptr ? call->getCalledOperand() : &value);
  llvm::StringRef name = function != nullptr ? function->getName() : "";
  if (!name.consume_front(kRowLoadPrefix)) {
    return std::nullopt;
  }
  RowLoad load{.transposes = name.consume_back(kTransposingSuffix)};
  return llvm::to_integer(name, load.count, 10) ? std::optional(load) : std::nullopt;
}

}  // namespace anywarp::compiler
