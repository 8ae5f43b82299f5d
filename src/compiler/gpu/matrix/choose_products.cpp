#include "compiler/gpu/matrix/choose_products.h"

#include "compiler/ir/results.h"
#include "compiler/passes/expand_matrix_products.h"

namespace anywarp::compiler {
namespace {

MatrixProduct withPlainSums(MatrixProduct product) {
  product.c = product.d = sumFormatOf(product.a);
  product.saturates = false;
  return product;
}

void useProductWithPlainSums(llvm::CallInst& call, const MatrixProduct& product) {
  llvm::IRBuilder<> ir(&call);
  Exprs operands = operandsOf(ir, call);
  const uint32_t factors = operands.size() - product.registerCount(MatrixRole::C);
  const Exprs initial = unpackAccumulators(llvm::ArrayRef(operands).drop_front(factors), product.c);
  operands.truncate(factors);
  // The products alone cannot overflow.
  operands.append(product.saturates ? Exprs(initial.size(), initial[0].like(0)) : initial);
  Exprs sums = emitMatrixProduct(withPlainSums(product), operands);
  for (size_t i = 0; product.saturates && i < sums.size(); ++i) {
    sums[i] = apply(llvm::Intrinsic::sadd_sat, sums[i], initial[i]);
  }
  replaceResults(call, packAccumulators(sums, product.d));
}

}  // namespace

void chooseMatrixProducts(llvm::Module& module, const MatrixCores& cores) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    const std::optional<MatrixProduct> product = matrixProductOf(function);
    if (product && cores.unitFor(*product) == nullptr &&
        cores.unitFor(withPlainSums(*product)) != nullptr) {
      for (llvm::User* call : llvm::to_vector(function.users())) {
        useProductWithPlainSums(llvm::cast<llvm::CallInst>(*call), *product);
      }
      function.eraseFromParent();
    }
  }
  expandMatrixProductsIf(
      module, [&](const MatrixProduct& product) { return cores.unitFor(product) == nullptr; });
  if (llvm::none_of(module, [](const auto& each) { return matrixProductOf(each).has_value(); })) {
    expandRowLoads(module);
  }
}

}  // namespace anywarp::compiler
