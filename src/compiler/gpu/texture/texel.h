// One texel, by its indices.
#pragma once

#include "compiler/gpu/texture/descriptor.h"
#include "compiler/gpu/variable.h"

namespace anywarp::compiler {

/// Four channels: the bits of floats, or integers if the format's are not normalized.
class Texel {
 public:
  explicit Texel(llvm::IRBuilderBase& ir);

  Exprs get() const;
  void set(llvm::ArrayRef<Expr> channels) const;
  /// Drops the first channel. Four rounds of a loop fill it so.
  void shiftIn(Expr channel) const;

 private:
  llvm::SmallVector<Variable, 4> channels_;
};

/// Brings a 64-bit index into [0, size) by an AddressMode, or gives -1 for the border. Wrap and
/// Mirror act as Clamp unless the coordinates were `normalized`.
Expr resolveIndex(Expr index, Expr size, Expr mode, Expr normalized);

/// Decodes the texel at `address`.
void readTexel(const Descriptor& texture, Expr address, const Texel& texel);

}  // namespace anywarp::compiler
