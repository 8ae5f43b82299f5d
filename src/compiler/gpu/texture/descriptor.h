#pragma once

#include "compiler/gpu/gpu_ir.h"
#include "protocol/texture.h"

namespace anywarp::compiler {

inline constexpr uint32_t kCubeFaces = 6;

/// Reads a TextureDescriptor, which no kernel changes. Each field is loaded where it is asked for.
class Descriptor {
 public:
  /// One of its TextureLevels.
  class Level {
   public:
    explicit Level(Expr start) : start_(start) {}

    Expr size(uint32_t axis) const {
      return load(start_ + (offsetof(TextureLevel, width) + 4 * axis), kConstantSpace);
    }
    /// Of a byte of a row. What is missing of `place` counts as 0.
    Expr addressOf(llvm::ArrayRef<Expr> place) const;

   private:
    Expr start_;
  };

  explicit Descriptor(Expr handle) : handle_(handle) {}

  Expr word(size_t offset) const { return load(handle_ + offset, kConstantSpace); }
  Expr flag(size_t offset) const { return word(offset / 4 * 4).field(offset % 4 * 8, 8) != 0; }
  template <typename Enum>
  Expr is(size_t offset, Enum value) const {
    return word(offset) == static_cast<uint32_t>(value);
  }

  Expr hasKind(ChannelKind kind) const {
    return is(offsetof(TextureDescriptor, format.kind), kind);
  }
  Expr holdsFloats() const;
  Expr channelBytes() const { return word(offsetof(TextureDescriptor, format.channelBytes)); }
  Expr channels() const { return word(offsetof(TextureDescriptor, format.channels)); }
  Expr texelBytes() const;
  Expr isLinearMemory() const { return flag(offsetof(TextureDescriptor, linearMemory)); }
  Expr levelCount() const { return word(offsetof(TextureDescriptor, levelCount)); }
  Expr addressMode(uint32_t axis) const {
    return word(offsetof(TextureDescriptor, addressModes) + axis * sizeof(AddressMode));
  }

  Level level(Expr index) const;
  Level base() const { return Level(handle_ + offsetof(TextureDescriptor, levels)); }

 private:
  Expr handle_;
};

}  // namespace anywarp::compiler
