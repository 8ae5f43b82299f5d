#include "compiler/lower/families/direct_filter.h"

#include "compiler/ir/numeric/formats.h"

namespace anywarp::compiler::lowering {
namespace {

/// A filter's weights have eight bits of fraction.
constexpr int kWeightBits = 8;
constexpr int kWeightOne = 1 << kWeightBits;

Expr floatOf(Expr integer) {
  return integer.with(
      integer.builder().CreateSIToFP(integer.get(), integer.builder().getFloatTy()));
}

/// The position less a half, in 256ths, rounded half up. Each step is exact.
Expr fixedPointOf(Expr position) {
  const Expr scaled = position * kWeightOne;
  const Expr whole = apply(llvm::Intrinsic::floor, scaled);
  llvm::IRBuilderBase& ir = position.builder();
  return whole.with(ir.CreateFPToSI(whole.get(), ir.getInt32Ty())) +
         (scaled - whole >= 0.5).resized(32) - kWeightOne / 2;
}

}  // namespace

DirectFilter::DirectFilter(Expr texture, std::optional<Expr> layer, const Exprs& coordinates)
    : descriptor_(texture, kGlobalSpace),
      channelBytes_(field(offsetof(TextureDescriptor, format.channelBytes))),
      channels_(field(offsetof(TextureDescriptor, format.channels))),
      start_(levelField(offsetof(TextureLevel, address), 64)) {
  const Expr rowPitch = levelField(offsetof(TextureLevel, rowPitch), 64);
  const Expr slicePitch = levelField(offsetof(TextureLevel, slicePitch), 64);
  const Expr depth = levelField(offsetof(TextureLevel, depth));
  const Expr extent = (depth - 1).resized(64) * slicePitch +
                      levelField(offsetof(TextureLevel, height)).resized(64) * rowPitch;
  applies_ =
      (field(offsetof(TextureDescriptor, filter)) == static_cast<uint32_t>(FilterMode::Linear)) &
      ~(hasKind(ChannelKind::Unsigned) | hasKind(ChannelKind::Signed) |
        flag(offsetof(TextureDescriptor, linearMemory)) | flag(offsetof(TextureDescriptor, srgb))) &
      below(extent, INT32_MAX) & ((start_ & 3) == 0);

  const std::array pitches{channelBytes_ * channels_, rowPitch.resized(32), slicePitch.resized(32)};
  for (uint32_t axis = 0; axis < coordinates.size(); ++axis) {
    const std::array<Corner, 2> sides = neighboursAlong(axis, coordinates[axis], pitches.at(axis));
    const auto earlier = std::exchange(corners_, {});
    for (const Corner& side : sides) {
      for (const Corner& corner : earlier) {
        corners_.push_back({corner.offset + side.offset, corner.weight * side.weight,
                            corner.isBorder | side.isBorder});
      }
      corners_.append(earlier.empty() ? 1 : 0, side);
    }
  }
  for (Corner& corner : corners_) {
    corner.offset =
        layer ? corner.offset + minimum(*layer, depth - 1, false) * pitches[2] : corner.offset;
  }
}

Expr DirectFilter::hasKind(ChannelKind kind) const {
  return field(offsetof(TextureDescriptor, format.kind)) == static_cast<uint32_t>(kind);
}

/// Also notes whether it can tell where they are.
std::array<DirectFilter::Corner, 2> DirectFilter::neighboursAlong(uint32_t axis, Expr coordinate,
                                                                  Expr pitch) {
  const Expr size = levelField(offsetof(TextureLevel, width) + axis * sizeof(uint32_t));
  const Expr normalized = flag(offsetof(TextureDescriptor, normalizedCoordinates));
  const Expr mode = field(offsetof(TextureDescriptor, addressModes) + axis * sizeof(AddressMode));
  const Expr hasBorder = mode == static_cast<uint32_t>(AddressMode::Border);
  const Expr repeats =
      normalized & ~hasBorder & (mode != static_cast<uint32_t>(AddressMode::Clamp));

  const Expr position = coordinate.asFloat() * select(normalized, floatOf(size), 1.0);
  const Expr isNear = magnitude(position) < 0x1p22;
  const Expr fixed = fixedPointOf(select(isNear, position, 0.0));
  const Expr first = shiftRight(fixed, kWeightBits, true);
  const Expr weight = floatOf(fixed & (kWeightOne - 1)) * (1.0 / kWeightOne);
  applies_ = applies_ & isNear & (~repeats | below(first, size - 1));
  const auto side = [&](Expr index, Expr share) {
    return Corner{maximum(minimum(index, size - 1, true), 0, true) * pitch, share,
                  hasBorder & ~below(index, size)};
  };
  return {side(first, 1.0 - weight), side(first + 1, weight)};
}

Expr DirectFilter::channelAt(Expr offset, bool isWide) const {
  const auto wordAt = [&](Expr aligned) {
    return readOnly(Address(start_ + aligned.resized(64, true), kGlobalSpace).load(32));
  };
  if (isWide) {
    return wordAt(offset).asFloat();
  }
  const Expr unused = (32 - 8 * channelBytes_) & 31;
  const Expr raised = wordAt(offset & ~3) >> (offset & 3) * 8 << unused;
  const Expr isSigned = hasKind(ChannelKind::SignedNormalized);
  const Expr greatest = offset.like(~0U) >> ((unused + isSigned.resized(32)) & 31);
  const Expr share = floatOf(select(isSigned, shiftRight(raised, unused, true), raised >> unused)) /
                     floatOf(greatest);
  return select(hasKind(ChannelKind::Float), widen((raised >> 16).resized(16), Format::F16),
                select(share < -1.0, -1.0, share));
}

Exprs DirectFilter::read(bool wideChannels) const {
  Exprs texel;
  for (uint32_t channel = 0; channel < 4; ++channel) {
    const Expr present = channels_ > channel;
    const Expr border =
        field(offsetof(TextureDescriptor, borderColor) + channel * sizeof(float)).asFloat();
    Expr sum = border.like(0.0);
    for (const Corner& corner : corners_) {
      const Expr stored =
          channelAt(corner.offset + select(present, channelBytes_ * channel, 0), wideChannels);
      const Expr value =
          select(corner.isBorder, border, select(present, stored, channel == 3 ? 1.0 : 0.0));
      // A neighbour that has no weight must not spread its NaN or infinity.
      sum = select(corner.weight != 0.0, sum + corner.weight * value, sum);
    }
    texel.push_back(sum.bits());
  }
  return texel;
}

}  // namespace anywarp::compiler::lowering
