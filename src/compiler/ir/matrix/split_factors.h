// A product of floats on tensor cores that take TF32. Each factor is split into a head, which is
// the factor as TF32, and a tail, which is the remainder as TF32. Tails meet heads, and heads each
// other. Since a head and its tail add up exactly, those three products are two:
//
//   tail(A) * head(B) + head(A) * (head(B) + tail(B))
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>

namespace anywarp::compiler {

/// Each part is rounded to nearest with ties away from zero, or else truncated.
struct FactorSplit {
  bool roundsHead = false;
  bool roundsTail = false;

  bool operator==(const FactorSplit&) const = default;
};

/// What a float, or a vector of them, brings to each of the two products. If it is not finite, one
/// of them is NaN.
using SplitTerms = std::array<llvm::Value*, 2>;
SplitTerms splitTermsOfA(llvm::IRBuilderBase& ir, llvm::Value* factor, FactorSplit split);
SplitTerms splitTermsOfB(llvm::IRBuilderBase& ir, llvm::Value* factor, FactorSplit split);

}  // namespace anywarp::compiler
