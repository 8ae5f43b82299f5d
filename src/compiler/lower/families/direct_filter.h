#pragma once

#include "compiler/lower/address.h"
#include "protocol/texture.h"

namespace anywarp::compiler::lowering {

/// A linear filter on level 0, done without the device's help so that it can be vectorized. It has
/// the bits of the device's own, and leaves to that sRGB, textures of 2 GiB, coordinates past 2^22
/// texels, and texels that wrap round or are mirrored.
class DirectFilter {
 public:
  /// `coordinates` are the bits of floats.
  DirectFilter(Expr texture, std::optional<Expr> layer, const Exprs& coordinates);

  Expr applies() const { return applies_; }
  Expr hasWideChannels() const { return channelBytes_ == 4; }
  /// The four channels. Only where applies() holds, and hasWideChannels() is as given.
  Exprs read(bool wideChannels) const;

 private:
  /// A texel's place along one axis, or along several.
  struct Corner {
    Expr offset;
    Expr weight;
    Expr isBorder;
  };

  Expr field(size_t offset, unsigned width = 32) const {
    return readOnly((descriptor_ + offset).load(width));
  }
  Expr levelField(size_t offset, unsigned width = 32) const {
    return field(offsetof(TextureDescriptor, levels) + offset, width);
  }
  Expr flag(size_t offset) const { return field(offset, 8) != 0; }
  Expr hasKind(ChannelKind kind) const;
  std::array<Corner, 2> neighboursAlong(uint32_t axis, Expr coordinate, Expr pitch);
  Expr channelAt(Expr offset, bool isWide) const;

  Address descriptor_;
  Expr channelBytes_;
  Expr channels_;
  Expr start_;
  Expr applies_;
  llvm::SmallVector<Corner, 8> corners_;  // the first axis changes fastest
};

}  // namespace anywarp::compiler::lowering
