#pragma once

#include "compiler/ir/matrix/product.h"
#include "compiler/ir/validate.h"

namespace anywarp::compiler {

/// The portable expansion: turns each matrix product into an operation (see kOperationPrefix) whose
/// body is shuffles and multiply-adds. Each sum runs along k in order, in single precision at
/// least. It expands the loads of rows too. Few passes know of either, so it comes first.
void expandMatrixProducts(llvm::Module& module);

/// Of the function that a product becomes.
std::string expandedNameOf(const MatrixProduct& product);
/// That function, for a product that a later pass makes.
llvm::Function* expandedProduct(llvm::Module& module, const MatrixProduct& product);

/// Its two halves, for a target that has some of the products. Loads of rows are expanded in place,
/// without a branch.
void expandMatrixProductsIf(llvm::Module& module,
                            llvm::function_ref<bool(const MatrixProduct&)> wanted);
void expandRowLoads(llvm::Module& module);

/// Another first half, with the same results from less code, as a dense product is a loop along k.
void expandMatrixProductsInLoops(llvm::Module& module);

extern const Form kExpandedMatrixProducts;

}  // namespace anywarp::compiler
