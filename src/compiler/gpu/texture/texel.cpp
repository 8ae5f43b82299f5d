#include "compiler/gpu/texture/texel.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include <bit>

#include "compiler/ir/numeric/approximations.h"
#include "compiler/ir/numeric/formats.h"

namespace anywarp::compiler {
namespace {

constexpr uint32_t kChannels = 4;

Expr isMode(Expr mode, AddressMode which) { return mode == static_cast<uint32_t>(which); }

/// A GPU's division of 64 bits is long, and few indices have over 32. So each round reduces the
/// highest 32 bits that are in use.
Expr remainderByWord(Expr number, Expr divisor) {
  return repeat(number,
                [&](Expr rest) {
                  const Expr shift = (32 - leadingZeros((rest >> 32).resized(32))).resized(64);
                  const Expr top = (rest >> shift).resized(32);
                  const Expr taken = top - remainderOf(top, divisor);
                  const Expr next = rest - (taken.resized(64) << shift);
                  return Step{next, shift != 0};
                })
      .resized(32);
}

Expr wrapOrMirror(Expr index, Expr size, Expr mode) {
  const Expr period = select(isMode(mode, AddressMode::Wrap), size, size << 1);
  const Expr isNegative = index < 0;
  const Expr distance = remainderByWord(select(isNegative, ~index, index), period);
  const Expr within = select(isNegative, period - 1 - distance, distance);
  const Expr mirrored = period - 1 - within;
  return select(within < size, within, mirrored);
}

Expr linearFromSrgb(Expr value) {
  const Expr isDark = value <= 0.04045F;
  const Expr numerator = select(isDark, value, value + 0.055F);
  const Expr base = numerator / select(isDark, value.like(12.92F), 1.055F);
  // The exponent is 2.4. Only its fraction is approximated.
  const Expr root = approximateExp2(approximateLog2(base) * (2.4F - 2));
  return select(isDark, base, base * base * root);
}

Expr decodeNormalized(const Descriptor& texture, Expr number, Expr largest, Expr channel) {
  llvm::IRBuilderBase& ir = number.builder();
  const auto toFloat = [&](Expr x) { return x.with(ir.CreateSIToFP(x.get(), ir.getFloatTy())); };
  const Expr numerator = toFloat(number);
  const Expr ratio = numerator / toFloat(largest);
  const Expr value = select(ratio < -1.0, -1.0, ratio);
  Expr isSrgb = texture.flag(offsetof(TextureDescriptor, srgb));
  isSrgb = isSrgb & texture.hasKind(ChannelKind::UnsignedNormalized);
  return choose(
             isSrgb & (channel < 3), [&] { return linearFromSrgb(value); }, [&] { return value; })
      .bits();
}

/// Of 8 or 16 bits, which are the lowest of `bits`.
Expr decodeNarrow(const Descriptor& texture, Expr bits, Expr channel) {
  const Expr kind = texture.word(offsetof(TextureDescriptor, format.kind));
  const auto isKind = [&](ChannelKind which) { return kind == static_cast<uint32_t>(which); };
  Expr isSigned = isKind(ChannelKind::Signed);
  isSigned = isSigned | isKind(ChannelKind::SignedNormalized);
  const Expr spare = 32 - (texture.channelBytes() << 3);
  const Expr mask = bits.like(UINT32_MAX) >> spare;
  const Expr extended = shiftRight(bits << spare, spare, true);
  const Expr number = select(isSigned, extended, bits & mask);
  return choose(
      kind > static_cast<uint32_t>(ChannelKind::Float),
      [&] { return decodeNormalized(texture, number, select(isSigned, mask >> 1, mask), channel); },
      [&] {
        const Expr half = widen(bits.resized(16), Format::F16).bits();
        return select(isKind(ChannelKind::Float), half, number);
      });
}

/// A channel is cut from the aligned word that holds it.
Expr readChannel(const Descriptor& texture, Expr texel, Expr channel) {
  const Expr bytes = texture.channelBytes();
  const Expr place = texel + (bytes * channel).resized(64);
  const Expr word = load(place & ~uint64_t{3}, kConstantSpace);
  return choose(
      bytes == 4, [&] { return word; },
      [&] { return decodeNarrow(texture, word >> ((place.resized(32) & 3) << 3), channel); });
}

}  // namespace

Texel::Texel(llvm::IRBuilderBase& ir) {
  for (uint32_t channel = 0; channel < kChannels; ++channel) {
    channels_.emplace_back(integer(ir, 32, 0));
  }
}

Exprs Texel::get() const { return llvm::map_to_vector<4>(channels_, std::mem_fn(&Variable::get)); }

void Texel::set(llvm::ArrayRef<Expr> channels) const {
  for (const auto [variable, value] : llvm::zip_equal(channels_, channels)) {
    variable.set(value);
  }
}

void Texel::shiftIn(Expr channel) const {
  const Exprs old = get();
  set({old[1], old[2], old[3], channel});
}

Expr resolveIndex(Expr index, Expr size, Expr mode, Expr normalized) {
  const auto clampOrBorder = [&] {
    const Expr last = size - 1;
    const Expr nearest = select(index < 0, 0, last);
    return select(isMode(mode, AddressMode::Border), -1, nearest);
  };
  const auto outside = [&] {
    static_assert(static_cast<uint32_t>(AddressMode::Wrap) == 0 &&
                  static_cast<uint32_t>(AddressMode::Mirror) == 2);
    const Expr repeats = normalized.constant() == 0 ? normalized : normalized & ((mode & 1) == 0);
    return choose(repeats, [&] { return wrapOrMirror(index, size, mode); }, clampOrBorder);
  };
  return choose(below(index, size.resized(64)), [&] { return index.resized(32); }, outside);
}

void readTexel(const Descriptor& texture, Expr address, const Texel& texel) {
  repeat(integer(address.builder(), 32, 0), [&](Expr channel) {
    const auto absent = [&] {
      const Expr one =
          select(texture.holdsFloats(), channel.like(std::bit_cast<uint32_t>(1.0F)), 1);
      return select(channel == kChannels - 1, one, 0);
    };
    texel.shiftIn(choose(
        channel < texture.channels(), [&] { return readChannel(texture, address, channel); },
        absent));
    const Expr next = channel + 1;
    return Step{next, next < kChannels};
  });
}

}  // namespace anywarp::compiler
