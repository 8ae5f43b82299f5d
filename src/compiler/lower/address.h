#pragma once

#include "compiler/ir/expression.h"
#include "ptx/types.h"

namespace anywarp::compiler::lowering {

/// .param is a kernel's here. A function's parameters and a call's arguments are local.
Space spaceOf(ptx::StateSpace space);

/// A place in memory.
class Address {
 public:
  /// `base` is an integer, or a pointer into `space`.
  Address(Expr base, Space space);

  Space space() const { return space_; }
  llvm::IRBuilderBase& builder() const { return base_.builder(); }
  Address operator+(int64_t bytes) const;
  /// `bytes` is unsigned.
  Address operator+(Expr bytes) const;

  llvm::Value* pointer() const;
  /// The address within its space, of 32 bits if shared.
  Expr number() const;
  /// The same place, addressed in `space`. One of the two spaces is the generic one.
  Address in(Space space) const;

  /// Weak accesses, which are naturally aligned.
  Expr load(llvm::Type* type) const;
  Expr load(unsigned width) const;
  llvm::StoreInst* store(Expr value) const;

 private:
  unsigned width() const { return space_ == kSharedSpace ? 32 : 64; }

  Expr base_;
  Space space_;
  int64_t offset_ = 0;
};

/// Gives a load of global memory kReadOnlyMetadata.
Expr readOnly(Expr load);

}  // namespace anywarp::compiler::lowering
