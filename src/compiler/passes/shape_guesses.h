#pragma once

#include <unordered_map>

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// The shapes that varying values probably have: a clamped index is seldom clamped, `i % n` seldom
/// wraps inside a warp, and lanes that join again have usually done the same.
class ShapeGuesses {
 public:
  explicit ShapeGuesses(const LaneAnalysis& analysis);

  /// The proved shape if there is one, else the guess, which may be varying.
  const Shape& shape(const llvm::Value* value) const;

  /// Whether the guess is made at this value. Any other follows from those of its operands.
  bool isOrigin(const llvm::Value* value) const { return origins_.contains(value); }

 private:
  void visit(const llvm::Instruction& instruction);
  Shape guessPhi(const llvm::PHINode& phi) const;
  Shape guessArithmetic(const llvm::Instruction& instruction) const;

  const LaneAnalysis& analysis_;
  std::unordered_map<const llvm::Value*, Shape> guesses_;
  llvm::SmallPtrSet<const llvm::Value*, 16> origins_;
  bool seenAll_ = false;
};

}  // namespace anywarp::compiler
