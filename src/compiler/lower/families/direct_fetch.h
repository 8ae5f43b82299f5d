#pragma once

#include "compiler/lower/address.h"
#include "protocol/texture.h"

namespace anywarp::compiler::lowering {

/// The commonest fetch, done without the device's help so that it can be vectorized: one texel of
/// level 0, inside the texture, whose channels are unsigned or have 32 bits.
class DirectFetch {
 public:
  /// `coordinates` are bits, as in a TextureFetch.
  DirectFetch(Expr texture, const TextureAccess& access, std::optional<Expr> layer,
              const Exprs& coordinates);

  /// Whether this fetch is of that kind.
  Expr applies() const { return applies_; }
  /// The four channels. Only where applies() holds.
  Exprs read() const;

  /// Whether channels have 32 bits, and so have the offsets of all texels.
  Expr hasNearWords() const;
  /// The same as read(), where that holds too. It is a third of the work for vectors.
  Exprs readNearWords() const;

 private:
  struct Step {
    Expr index;
    Expr size;
    Expr pitch;
  };

  Expr field(size_t offset, unsigned width = 32) const {
    return readOnly((descriptor_ + offset).load(width));
  }
  Expr levelField(size_t offset, unsigned width = 32) const;
  Expr flag(size_t offset) const { return field(offset, 8) != 0; }
  Expr hasKind(ChannelKind kind) const;
  Expr offset(unsigned width) const;
  Expr absentChannel(uint32_t channel) const;
  Expr indexOf(Expr coordinate, Expr size, bool isInteger);

  Address descriptor_;
  Expr applies_;
  Expr channelBytes_;
  Expr channels_;
  llvm::SmallVector<Step, 4> steps_;
};

}  // namespace anywarp::compiler::lowering
