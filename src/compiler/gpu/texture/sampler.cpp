#include "compiler/gpu/texture/sampler.h"

#include <llvm/ADT/SmallVectorExtras.h>

#include "compiler/gpu/texture/texel.h"
#include "compiler/ir/numeric/approximations.h"

namespace anywarp::compiler {
namespace {

using Level = Descriptor::Level;

/// A filter's weights have eight bits of fraction.
constexpr unsigned kWeightBits = 8;
constexpr uint32_t kWeightOne = 1 << kWeightBits;
/// A coordinate beyond this, in texels or in a filter's steps, counts as this.
constexpr int64_t kFarthest = int64_t{1} << 48;

Expr floatOf(Expr number, bool isSigned = false) {
  llvm::IRBuilderBase& ir = number.builder();
  return {ir, isSigned ? ir.CreateSIToFP(number.get(), ir.getFloatTy())
                       : ir.CreateUIToFP(number.get(), ir.getFloatTy())};
}

/// A NaN becomes `low`.
Expr clamped(Expr x, const Term& low, const Term& high) {
  return apply(llvm::Intrinsic::minnum, apply(llvm::Intrinsic::maxnum, x, low), high);
}

/// `x` in halves of a weight's last bit, rounded down. With that bit, rounding needs no doubles.
Expr halfStepsIn(Expr x, unsigned width) {
  const Expr whole = apply(llvm::Intrinsic::floor, x * (2 * kWeightOne));
  return x.with(x.builder().CreateFPToSI(whole.get(), x.builder().getIntNTy(width)));
}

Expr weightOf(Expr fraction) { return floatOf(fraction) * (1.0 / kWeightOne); }

/// Adds a texel with its weight, or unless `blends` takes it as it is.
void mix(const Texel& sum, Expr blends, Exprs texel, Expr weight) {
  for (auto [channel, before] : llvm::zip(texel, sum.get())) {
    const Expr term = weight * channel.asFloat();
    channel = select(blends, (before.asFloat() + term).bits(), channel);
  }
  sum.set(texel);
}

/// One fetch. A cubemap's is first turned into a fetch from a layer.
class Sampler {
 public:
  Sampler(const Descriptor& texture, TextureAccess access, Expr fetch)
      : texture_(texture),
        access_(access),
        fetch_(fetch),
        ir_(fetch.builder()),
        dimensions_(access.cubemap ? 2 : access.dimensions),
        normalized_(integer(ir_, 1, access.cubemap)) {
    if (!access.cubemap && !access.integerCoordinates) {
      normalized_ = texture.flag(offsetof(TextureDescriptor, normalizedCoordinates));
      normalized_ = normalized_ & ~texture.isLinearMemory();
    }
    for (uint32_t axis = 0; axis < access.dimensions; ++axis) {
      coordinates_.push_back(operand(offsetof(TextureFetch, coordinates) + 4 * axis).asFloat());
    }
    point_ = coordinates_;
    const uint32_t faces = access.cubemap ? kCubeFaces : 1;
    if (access.layered) {
      const Expr last = maximum(quotient(texture.base().size(2), faces), 1, false) - 1;
      slice_ = minimum(operand(offsetof(TextureFetch, layer)), last, false) * faces;
    }
    if (access.cubemap) {
      projectOntoFace();
    }
  }

  Exprs sample() const {
    if (access_.gatheredChannel != TextureAccess::kNoGather) {
      return gather();
    }
    return access_.level == TextureAccess::Level::Base ? sampleLevel(texture_.base())
                                                       : sampleLevels();
  }

 private:
  /// The texels that are read start at `first`; the weights are those of the others.
  struct Footprint {
    Exprs first;
    Exprs weights;
  };

  Expr word(uint32_t value) const { return integer(ir_, 32, value); }
  Expr operand(size_t offset) const { return load(fetch_ + offset, kGenericSpace); }
  Expr number(size_t offset) const { return texture_.word(offset).asFloat(); }

  Expr onMajorAxis(const Exprs& vector) const {
    return select(majorIsZ_, vector[2], select(majorIsY_, vector[1], vector[0]));
  }

  void projectOntoFace() {
    const Exprs sizes = llvm::map_to_vector<4>(coordinates_, magnitude);
    majorIsZ_ = sizes[2] >= select(sizes[0] < sizes[1], sizes[1], sizes[0]);
    majorIsY_ = sizes[1] >= sizes[0];
    const Expr isBehind = onMajorAxis(coordinates_) < 0.0;
    const auto turned = [&](Expr x) { return select(isBehind, -x, x); };
    const Expr x = coordinates_[0];
    const Expr down = -coordinates_[1];
    const Expr z = turned(coordinates_[2]);
    point_ = {onMajorAxis({-z, x, turned(x)}), onMajorAxis({down, z, down})};
    const Expr major = onMajorAxis(sizes);
    for (Expr& coordinate : point_) {
      coordinate = (coordinate / major + 1.0) * 0.5;
    }
    const Expr pair = onMajorAxis({word(0), word(2), word(4)});
    const Expr face = pair + isBehind.resized(32);
    slice_ = slice_ ? *slice_ + face : face;
  }

  Expr scaleOf(const Level& level, uint32_t axis) const {
    return select(normalized_, floatOf(level.size(axis)), 1.0);
  }

  /// The square of how many texels of level 0 one step along a gradient covers.
  Expr squaredLengthOf(uint32_t which) const {
    Exprs gradient;
    for (uint32_t axis = 0; axis < access_.dimensions; ++axis) {
      gradient.push_back(operand(offsetof(TextureFetch, gradients) +
                                 which * sizeof TextureFetch::gradients[0] + 4 * axis)
                             .asFloat());
    }
    Expr squares = gradient[0].like(0);
    for (uint32_t axis = 0; axis < access_.dimensions; ++axis) {
      const Expr texels = access_.cubemap ? projectedGradient(gradient, axis)
                                          : gradient[axis] * scaleOf(texture_.base(), axis);
      squares = squares + texels * texels;
    }
    return squares;
  }

  /// The derivative of the projection, in texels.
  Expr projectedGradient(const Exprs& gradient, uint32_t axis) const {
    const Expr major = onMajorAxis(coordinates_);
    const Expr slope = coordinates_[axis] / major;
    const Expr change = gradient[axis] - slope * onMajorAxis(gradient);
    const Expr share = change / (magnitude(major) * 2.0);
    return share * floatOf(texture_.base().size(0));
  }

  Expr levelOfDetail() const {
    Expr level;
    if (access_.level == TextureAccess::Level::Gradient) {
      const Expr first = squaredLengthOf(0);
      const Expr second = squaredLengthOf(1);
      level = approximateLog2(select(first < second, second, first)) * 0.5;
    } else {
      const Expr given = operand(offsetof(TextureFetch, level));
      level = access_.integerCoordinates ? floatOf(given, true) : given.asFloat();
    }
    level = level + number(offsetof(TextureDescriptor, levelBias));
    const Expr least = number(offsetof(TextureDescriptor, minLevel));
    level = clamped(level, least, number(offsetof(TextureDescriptor, maxLevel)));
    return clamped(level, 0.0, floatOf(texture_.levelCount() - 1));
  }

  Exprs sampleLevels() const {
    const Expr level = (halfStepsIn(levelOfDetail(), 32) + 1) >> 1;
    const Expr fraction = level & (kWeightOne - 1);
    Expr blends = texture_.is(offsetof(TextureDescriptor, levelFilter), FilterMode::Linear);
    blends = blends & texture_.holdsFloats();
    blends = blends & (fraction != 0);
    const Expr first = select(blends, level, level + kWeightOne / 2) >> kWeightBits;
    const Texel sum(ir_);
    repeat(first, [&](Expr index) {
      const Exprs texel = sampleLevel(texture_.level(index));
      const Expr isFirst = index == first;
      mix(sum, blends, texel, weightOf(select(isFirst, kWeightOne - fraction, fraction)));
      return Step{index + 1, blends & isFirst};
    });
    return sum.get();
  }

  Expr offsetOf(uint32_t axis) const {
    return operand(offsetof(TextureFetch, offsets)).field(8 * axis, 8, true).resized(64, true);
  }

  /// Unless it `filters`, that is one texel.
  Footprint footprintOn(const Level& level, Expr filters) const {
    Footprint footprint;
    for (uint32_t axis = 0; axis < dimensions_; ++axis) {
      const Expr position = point_[axis] * scaleOf(level, axis);
      const Expr halfSteps = halfStepsIn(clamped(position, -kFarthest, kFarthest), 64);
      const Expr fromCentre = shiftRight(halfSteps - (kWeightOne - 1), 1, true);
      const Expr filtered = minimum(maximum(fromCentre, -kFarthest, true), kFarthest, true);
      const Expr known = select(filters, filtered, shiftRight(halfSteps, 1, true));
      const Expr steps = select(isNan(position), 0, known);
      const Expr index = shiftRight(steps, kWeightBits, true);
      footprint.first.push_back(index + offsetOf(axis));
      footprint.weights.push_back(
          weightOf(select(filters, steps.resized(32) & (kWeightOne - 1), 0)));
    }
    return footprint;
  }

  Exprs sampleLevel(const Level& level) const {
    if (!access_.integerCoordinates) {
      return filter(level);
    }
    Exprs indices;
    for (uint32_t axis = 0; axis < dimensions_; ++axis) {
      const Expr index = coordinates_[axis].bits().resized(64, true);
      indices.push_back(index + offsetOf(axis));
    }
    return texelAt(level, indices);
  }

  Exprs filter(const Level& level) const {
    Expr filters = texture_.is(offsetof(TextureDescriptor, filter), FilterMode::Linear);
    filters = filters & texture_.holdsFloats();
    filters = filters & ~texture_.isLinearMemory();
    const Footprint footprint = footprintOn(level, filters);
    const Texel sum(ir_);
    repeat(word(0), [&](Expr corner) {
      Exprs indices = footprint.first;
      Expr weight = footprint.weights[0].like(1);
      for (uint32_t axis = 0; axis < dimensions_; ++axis) {
        const Expr isFar = corner.field(axis, 1).resized(1);
        const Expr ofNear = 1.0 - footprint.weights[axis];
        indices[axis] = indices[axis] + isFar.resized(64);
        weight = weight * select(isFar, footprint.weights[axis], ofNear);
      }
      // A neighbour that has no weight must not spread its NaN or infinity.
      runIf(weight != 0.0, [&] { mix(sum, filters, texelAt(level, indices), weight); });
      const Expr next = corner + 1;
      return Step{next, filters & (next < (1U << dimensions_))};
    });
    return sum.get();
  }

  /// Counter-clockwise from the lower left, where y grows downwards.
  Exprs gather() const {
    const Exprs first = footprintOn(texture_.base(), integer(ir_, 1, 1)).first;
    const Texel gathered(ir_);
    repeat(word(0), [&](Expr corner) {
      const Expr next = corner + 1;
      Exprs indices = first;
      indices[0] = indices[0] + next.field(1, 1).resized(64);
      if (dimensions_ > 1) {
        indices[1] = indices[1] + (corner < 2).resized(64);
      }
      gathered.shiftIn(
          texelAt(texture_.base(), indices)[access_.compares ? 0 : access_.gatheredChannel]);
      return Step{next, next < 4};
    });
    return gathered.get();
  }

  Expr addressModeOf(uint32_t axis) const {
    const Expr given = access_.cubemap ? word(static_cast<uint32_t>(AddressMode::Clamp))
                                       : texture_.addressMode(axis);
    return select(texture_.isLinearMemory(), static_cast<uint32_t>(AddressMode::Border), given);
  }

  Exprs texelAt(const Level& level, const Exprs& indices) const {
    Exprs place;
    Expr signs = word(0);
    for (uint32_t axis = 0; axis < dimensions_; ++axis) {
      const Expr size = level.size(axis);
      place.push_back(resolveIndex(indices[axis], size, addressModeOf(axis), normalized_));
      signs = signs | place.back();
    }
    const Texel texel(ir_);
    const auto inside = [&] {
      const Expr bytes = texture_.texelBytes().resized(64);
      place[0] = place[0].resized(64) * bytes;
      if (slice_) {
        place.resize(3, word(0));
        place[2] = *slice_;
      }
      readTexel(texture_, level.addressOf(place), texel);
      return Expr();
    };
    choose(signs >= 0, inside, [&] {
      texel.set(border());
      return Expr();
    });
    if (!access_.compares) {
      return texel.get();
    }
    const Expr reference = operand(offsetof(TextureFetch, reference)).asFloat();
    return Exprs(4, floatOf(reference <= texel.get()[0].asFloat()).bits());
  }

  Exprs border() const {
    const Expr isZero = texture_.isLinearMemory();
    Exprs color;
    for (size_t offset = 0; offset < sizeof TextureDescriptor::borderColor; offset += 4) {
      color.push_back(
          select(isZero, 0, texture_.word(offsetof(TextureDescriptor, borderColor) + offset)));
    }
    return color;
  }

  const Descriptor& texture_;
  TextureAccess access_;
  Expr fetch_;
  llvm::IRBuilderBase& ir_;
  uint32_t dimensions_;
  Expr normalized_;
  Exprs coordinates_;
  Exprs point_;  // on a cubemap's face
  std::optional<Expr> slice_;
  Expr majorIsZ_;
  Expr majorIsY_;  // unless it is z
};

}  // namespace

void emitTextureFetch(const Descriptor& texture, TextureAccess access, Expr fetch) {
  for (const auto [channel, value] : llvm::enumerate(Sampler(texture, access, fetch).sample())) {
    store(fetch + (offsetof(TextureFetch, result) + 4 * channel), kGenericSpace, value);
  }
}

}  // namespace anywarp::compiler
