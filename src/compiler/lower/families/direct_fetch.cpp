#include "compiler/lower/families/direct_fetch.h"

#include <bit>

namespace anywarp::compiler::lowering {
namespace {

Expr toFloat(Expr integer) {
  return integer.with(
      integer.builder().CreateSIToFP(integer.get(), integer.builder().getFloatTy()));
}

}  // namespace

DirectFetch::DirectFetch(Expr texture, const TextureAccess& access, std::optional<Expr> layer,
                         const Exprs& coordinates)
    : descriptor_(texture, kGlobalSpace),
      channelBytes_(field(offsetof(TextureDescriptor, format.channelBytes))),
      channels_(field(offsetof(TextureDescriptor, format.channels))) {
  applies_ = (channelBytes_ == 4) | hasKind(ChannelKind::Unsigned) |
             (hasKind(ChannelKind::UnsignedNormalized) & ~flag(offsetof(TextureDescriptor, srgb)));
  if (!access.integerCoordinates) {
    applies_ =
        applies_ & ~flag(offsetof(TextureDescriptor, linearMemory)) &
        (field(offsetof(TextureDescriptor, filter)) == static_cast<uint32_t>(FilterMode::Point));
  }
  const std::array sizes{levelField(offsetof(TextureLevel, width)),
                         levelField(offsetof(TextureLevel, height)),
                         levelField(offsetof(TextureLevel, depth))};
  const std::array pitches{(channelBytes_ * channels_).resized(64),
                           levelField(offsetof(TextureLevel, rowPitch), 64),
                           levelField(offsetof(TextureLevel, slicePitch), 64)};
  for (size_t axis = 0; axis < coordinates.size(); ++axis) {
    steps_.push_back({indexOf(coordinates[axis], sizes[axis], access.integerCoordinates),
                      sizes[axis], pitches[axis]});
  }
  if (layer) {
    steps_.push_back({indexOf(*layer, sizes[2], true), sizes[2], pitches[2]});
  }
}

Expr DirectFetch::offset(unsigned width) const {
  Expr sum = integer(channels_.builder(), width, 0);
  for (const Step& step : steps_) {
    sum = sum + step.index.resized(width) * step.pitch.resized(width);
  }
  return sum;
}

Expr DirectFetch::absentChannel(uint32_t channel) const {
  const Expr integral = hasKind(ChannelKind::Unsigned) | hasKind(ChannelKind::Signed);
  return channel == 3 ? select(integral, channels_.like(1), std::bit_cast<uint32_t>(1.0F))
                      : channels_.like(0);
}

Expr DirectFetch::hasNearWords() const {
  const Step& outermost = steps_.back();
  return (channelBytes_ == 4) & below(outermost.size.resized(64) * outermost.pitch, INT32_MAX);
}

Exprs DirectFetch::readNearWords() const {
  const Expr start = levelField(offsetof(TextureLevel, address), 64);
  const Expr fromStart = offset(32).resized(64, true);
  Exprs texel;
  for (uint32_t channel = 0; channel < 4; ++channel) {
    const Expr present = channels_ > channel;
    const Expr first = start + select(present, start.like(4 * channel), 0);
    texel.push_back(select(present, readOnly(Address(first + fromStart, kGlobalSpace).load(32)),
                           absentChannel(channel)));
  }
  return texel;
}

Exprs DirectFetch::read() const {
  const Expr address = levelField(offsetof(TextureLevel, address), 64) + offset(64);
  const Expr mask = channelBytes_.like(~0U) >> ((32 - 8 * channelBytes_) & 31);
  const Expr normalized = hasKind(ChannelKind::UnsignedNormalized) & (channelBytes_ != 4);
  Exprs texel;
  for (uint32_t channel = 0; channel < 4; ++channel) {
    // A channel is cut from the aligned word that holds it.
    const Expr present = channels_ > channel;
    const Expr place = address + select(present, channelBytes_ * channel, 0).resized(64);
    const Expr word = readOnly(Address(place & ~uint64_t{3}, kGlobalSpace).load(32));
    const Expr bits = word >> (place.resized(32) & 3) * 8 & mask;
    const Expr value = select(normalized, (toFloat(bits) / toFloat(mask)).bits(), bits);
    texel.push_back(select(present, value, absentChannel(channel)));
  }
  return texel;
}

Expr DirectFetch::levelField(size_t offset, unsigned width) const {
  return field(offsetof(TextureDescriptor, levels) + offset, width);
}

Expr DirectFetch::hasKind(ChannelKind kind) const {
  return field(offsetof(TextureDescriptor, format.kind)) == static_cast<uint32_t>(kind);
}

/// Also notes whether it is in range.
Expr DirectFetch::indexOf(Expr coordinate, Expr size, bool isInteger) {
  if (isInteger) {
    applies_ = applies_ & below(coordinate, size);
    return coordinate;
  }
  const Expr scale =
      select(flag(offsetof(TextureDescriptor, normalizedCoordinates)), toFloat(size), 1.0);
  const Expr position = coordinate.asFloat() * scale;
  const Expr inside = (position >= 0.0) & (position < toFloat(size));
  applies_ = applies_ & inside;
  return size.with(size.builder().CreateFPToSI(select(inside, position, 0.0).get(), size.type()));
}

}  // namespace anywarp::compiler::lowering
