// PocketFFT transforms lines, several at a time in SIMD lanes. We take one axis after another, and
// share out each one's lines.
#include "math/fft/transform.h"

#define POCKETFFT_NO_MULTITHREADING
#define POCKETFFT_CACHE_SIZE 16
#include <pocketfft_hdronly.h>

#include <numeric>

#include "math/host/convert.h"

namespace anywarp::math {
namespace {

struct Box : BasicSignal<std::byte*> {
  Axes sides;

  int64_t size() const {
    return std::reduce(sides.begin(), sides.end(), int64_t{1}, std::multiplies());
  }

  Box slice(size_t axis, int64_t first, int64_t count) const {
    Box part = *this;
    part.data += first * steps[axis] * sizeOf(type);
    part.sides[axis] = count;
    return part;
  }

  pocketfft::stride_t byteSteps() const {
    pocketfft::stride_t bytes;
    for (size_t axis = 0; axis < steps.size(); ++axis) {
      bytes.push_back(sides[axis] == 1 ? 0 : steps[axis] * sizeOf(type));
    }
    return bytes;
  }
};

Box temporaryBox(Host& host, Type type, const Axes& sides) {
  Box box{{type}, sides};
  std::exclusive_scan(sides.rbegin(), sides.rend(), box.steps.rbegin(), int64_t{1},
                      std::multiplies());
  box.data = host.temporary(type, box.size()).data;
  return box;
}

void convert(const Box& from, const Box& to) {
  const auto lineOf = [](const Box& box, int64_t line) {
    int64_t offset = 0;
    for (size_t axis = kLastAxis; axis-- > 0; line /= box.sides[axis]) {
      offset += line % box.sides[axis] * box.steps[axis];
    }
    return HostVector{box.type, box.data + offset * sizeOf(box.type), box.sides[kLastAxis],
                      box.steps[kLastAxis]};
  };
  for (int64_t line = 0; line < to.size() / to.sides[kLastAxis]; ++line) {
    convert(lineOf(from, line), lineOf(to, line));
  }
}

template <typename R>
void transformLines(size_t axis, bool forward, const Box& from, const Box& to) {
  using C = std::complex<R>;
  const Axes& sides = isComplex(from.type) ? to.sides : from.sides;
  const pocketfft::shape_t shape(sides.begin(), sides.end());
  if (!isComplex(from.type)) {
    pocketfft::r2c(shape, from.byteSteps(), to.byteSteps(), axis, true,
                   reinterpret_cast<R*>(from.data), reinterpret_cast<C*>(to.data), R{1});
  } else if (!isComplex(to.type)) {
    pocketfft::c2r(shape, from.byteSteps(), to.byteSteps(), axis, false,
                   reinterpret_cast<C*>(from.data), reinterpret_cast<R*>(to.data), R{1});
  } else {
    pocketfft::c2c(shape, from.byteSteps(), to.byteSteps(), {axis}, forward,
                   reinterpret_cast<C*>(from.data), reinterpret_cast<C*>(to.data), R{1});
  }
}

void transformAxis(Host& host, size_t axis, bool forward, const Box& from, const Box& to) {
  Axes others = to.sides;
  others[axis] = 0;
  const size_t shared = std::ranges::max_element(others) - others.begin();
  // Whole vectors of lines, so that the same ones share a vector for any number of threads.
  constexpr int64_t kLanes = 8;
  const int64_t lines = to.size() / to.sides[axis] / others[shared];
  const int64_t unit = kLanes / std::gcd(kLanes, lines);
  const int64_t run = piecesOf(others[shared], 4 * host.threads() * unit) * unit;
  host.forEach(piecesOf(others[shared], run), [&](Host& /*task*/, int64_t piece) {
    const int64_t count = std::min(run, others[shared] - piece * run);
    (realOf(to.type) == Type::F32 ? transformLines<float>
                                  : transformLines<double>)(axis, forward,
                                                            from.slice(shared, piece * run, count),
                                                            to.slice(shared, piece * run, count));
  });
}

/// The last axis is the real one, so it comes first, or last for a real output.
void transformBox(Host& host, bool forward, Box from, const Box& to) {
  if (isComplex(to.type)) {
    transformAxis(host, kLastAxis, forward, from, to);
    from = to;
  }
  std::optional<Box> middle = isComplex(to.type) ? std::optional(to) : std::nullopt;
  for (size_t axis = 1; axis < kLastAxis; ++axis) {
    if (to.sides[axis] > 1) {
      middle = middle ? middle : temporaryBox(host, from.type, from.sides);
      transformAxis(host, axis, forward, from, *middle);
      from = *middle;
    }
  }
  if (!isComplex(to.type)) {
    transformAxis(host, kLastAxis, forward, from, to);
  }
}

/// Whether each line of the output takes the place of its own input, and of no other line's.
bool replacesLines(const Box& from, const Box& to) {
  pocketfft::stride_t before = from.byteSteps();
  pocketfft::stride_t after = to.byteSteps();
  if (from.steps[kLastAxis] == 1 && to.steps[kLastAxis] == 1) {
    before.pop_back();
    after.pop_back();
  } else if (from.type != to.type) {
    return false;
  }
  return from.data == to.data && before == after;
}

void transformOnHost(Host& host, const FourierTransform& transform) {
  const auto& [sides, input, output, forward] = transform;
  Box from{{input.type, host.read(transform.spanOf(input)).data, input.steps},
           transform.storedSides(input)};
  const Box to{{output.type, host.write(transform.spanOf(output)).data, output.steps},
               transform.storedSides(output)};
  if (!isBlasType(from.type) || (transform.overlaps() && !replacesLines(from, to))) {
    const Box copy = temporaryBox(host, arithmeticOf(from.type), from.sides);
    convert(from, copy);
    from = copy;
  }
  if (isBlasType(to.type)) {
    transformBox(host, transform.forward, from, to);
  } else {
    const Box wide = temporaryBox(host, arithmeticOf(to.type), to.sides);
    transformBox(host, transform.forward, from, wide);
    convert(wide, to);
  }
}

}  // namespace

double FourierTransform::cost() const { return 10.0 * Box{{}, sides}.size(); }

void FourierTransform::computeOnHost(Host& host) const { transformOnHost(host, *this); }

}  // namespace anywarp::math
