#pragma once

#include "compiler/cpu/vectorize/warp_types.h"
#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// What stands for each value of thread IR in warp code: a vector if it is varying, and otherwise
/// a scalar for each group of its shape. Other forms are built on demand, at the insertion point.
class LaneValues {
 public:
  using Parts = llvm::SmallVector<llvm::Value*, 2>;

  LaneValues(llvm::IRBuilderBase& ir, const LaneAnalysis& analysis)
      : ir_(ir), analysis_(analysis) {}

  const Shape& shape(const llvm::Value* value) const { return analysis_.shape(value); }
  bool isUniform(const llvm::Value* value) const { return shape(value).isUniform(); }

  /// The parts are: the vector; or the groups' bases, followed by their headrooms if it wraps.
  void define(const llvm::Value* value, Parts parts) { parts_[value] = std::move(parts); }
  static llvm::SmallVector<llvm::Type*, 2> partTypes(llvm::Type* type, const Shape& shape);

  /// The parts of a view of the value. Any value can be viewed as varying.
  Parts parts(llvm::Value* value, const Shape& view);

  llvm::Value* vector(llvm::Value* value);
  llvm::Value* scalar(llvm::Value* uniform);

  /// The base, in a view of the value, of the group that holds `lane`.
  llvm::Value* base(llvm::Value* value, const Shape& view, unsigned lane);
  llvm::Value* headroom(llvm::Value* value, unsigned lane);

  /// Whether no lane of a value whose shape has a Wrap lies past it.
  llvm::Value* staysBelowWrap(llvm::Value* value);

  llvm::Value* splat(llvm::Value* scalar);

 private:
  llvm::Value* ownBase(llvm::Value* value, unsigned lane);
  llvm::Value* spread(llvm::ArrayRef<llvm::Value*> groups);
  llvm::Value* build(llvm::Value* value);

  llvm::IRBuilderBase& ir_;
  const LaneAnalysis& analysis_;
  llvm::DenseMap<const llvm::Value*, Parts> parts_;
  llvm::DenseMap<std::pair<const llvm::Value*, llvm::BasicBlock*>, llvm::Value*> built_;
};

}  // namespace anywarp::compiler
