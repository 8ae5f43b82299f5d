// One axis after another. A length with a large prime factor becomes a convolution, as Bluestein's
// algorithm has it. A real signal is transformed as a complex one.
#include <bit>
#include <memory>
#include <numeric>

#include "math/fft/kernels/parameters.h"
#include "math/fft/transform.h"
#include "math/kernels/launch.h"
#include "math/kernels/scratch.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kPassesPtx[]{
#embed "fft/passes.ptx" suffix(, 0)
};

using Pass = FourierPassParameters;

/// Those of the passes, or none if the length has too large a prime factor.
std::vector<int> radicesOf(int64_t length) {
  // Where several passes are needed anyway, a block takes more groups, which lie side by side.
  const int longest = length <= Pass::kLongestRadix ? Pass::kLongestRadix : 128;
  std::vector<int> radices{1};
  for (int prime = 2; prime <= Pass::kLargestPrime; ++prime) {
    for (; length % prime == 0; length /= prime) {
      if (radices.back() * prime > longest) {
        radices.push_back(1);
      }
      radices.back() *= prime;
    }
  }
  return length == 1 ? radices : std::vector<int>{};
}

/// A signal with the sides that it has in memory.
struct Volume {
  Signal signal;
  Axes sides{};
  std::shared_ptr<Scratch> room;

  static Volume temporary(const Stream& stream, Type type, const Axes& sides) {
    Volume volume{{type}, sides};
    std::exclusive_scan(sides.rbegin(), sides.rend(), volume.signal.steps.rbegin(), int64_t{1},
                        std::multiplies());
    volume.room =
        std::make_shared<Scratch>(stream, volume.signal.steps[0] * sides[0] * sizeOf(type));
    volume.signal.data = volume.room->address();
    return volume;
  }

  FourierLines along(size_t axis) const {
    FourierLines lines{{.data = signal.data, .rowStep = signal.steps.at(axis), .type = signal.type},
                       {},
                       sides.at(axis)};
    for (size_t other = 0; other < std::size(lines.steps); ++other) {
      lines.steps[other] = signal.steps.at(other < axis ? other : other + 1);
    }
    return lines;
  }
};

class AxisTransform {
 public:
  AxisTransform(const Stream& stream, const FourierTransform& whole, size_t axis)
      : stream_(stream),
        type_(realOf(arithmeticOf(whole.input.type)) == Type::F32 ? Type::C32 : Type::C64),
        axis_(axis),
        length_(whole.sides.at(axis)),
        forward_(isComplex(whole.output.type) && (whole.forward || !isComplex(whole.input.type))) {}

  Volume temporaryLike(const Volume& other, int64_t length) const {
    Axes sides = other.sides;
    sides.at(axis_) = length;
    return Volume::temporary(stream_, type_, sides);
  }

  bool isOnePass() const { return radicesOf(length_).size() == 1; }

  void run(const Volume& from, const Volume& to) const {
    const auto reading =
        from.sides.at(axis_) < length_ ? Pass::Reading::Mirrored : Pass::Reading::Plain;
    if (!radicesOf(length_).empty()) {
      runPasses(from, to, {.length = length_, .forward = forward_, .reading = reading});
      return;
    }
    const auto padded = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length_ - 1)));
    const Volume filter = temporaryLike({.sides = {1, 1, 1, 1}}, padded);
    const Volume spectrum = temporaryLike(from, padded);
    runPasses(
        filter, filter,
        {.length = padded, .forward = true, .reading = Pass::Reading::Chirp, .chirpsInput = true});
    runPasses(from, spectrum,
              {.length = padded, .forward = true, .reading = reading, .chirpsInput = true});
    runPasses(spectrum, to,
              {.length = padded,
               .filter = filter.signal.data,
               .reading = Pass::Reading::Filtered,
               .chirpsOutput = true});
  }

  void copy(const Volume& from, const Volume& to) const {
    launchPass(from, to, {.length = from.sides.at(axis_), .done = 1, .radix = 1});
  }

 private:
  /// Only the first pass reads as `all` says, and only the last writes so.
  void runPasses(Volume from, const Volume& to, const Pass& all) const {
    int64_t done = 1;
    for (const int radix : radicesOf(all.length)) {
      const bool isLast = done * radix == all.length;
      Pass pass = done == 1 ? all : Pass{.length = all.length, .forward = all.forward};
      pass.done = done;
      pass.radix = radix;
      pass.chirpsOutput = isLast && all.chirpsOutput;
      Volume next = isLast ? to : temporaryLike(from, all.length);
      launchPass(from, next, pass);
      from = std::move(next);
      done *= radix;
    }
  }

  void launchPass(const Volume& from, const Volume& to, Pass pass) const {
    pass.from = from.along(axis_);
    pass.to = to.along(axis_);
    pass.lines = pass.innerLines = 1;
    for (size_t other = 0; other < std::size(pass.sides); ++other) {
      pass.sides[other] = to.sides.at(other < axis_ ? other : other + 1);
      pass.lines *= pass.sides[other];
      pass.innerLines *= other < axis_ ? 1 : pass.sides[other];
    }
    pass.signalLength = length_;
    pass.signalForward = forward_;
    pass.groups = std::min(kBlockThreads, Pass::kElementsInBlock / (pass.radix | 1));
    launch(stream_, {kPassesPtx, "fourierPass", realOf(type_)},
           {piecesOf(pass.lines * (pass.length / pass.radix), pass.groups)}, pass);
  }

  Stream stream_;
  Type type_;
  size_t axis_;
  int64_t length_;
  bool forward_;
};

}  // namespace

Verdict FourierTransform::suitsKernels(const Capabilities& /*device*/) const {
  constexpr int64_t kLongestSide = int64_t{1} << 30;
  return std::max({sides[1], sides[2], sides[3]}) <= kLongestSide
             ? Verdict::yes()
             : Verdict::no("a side is too long for its kernels");
}

// The last axis is the real one, so it comes first, or last for a real output.
void FourierTransform::launchKernels(const Stream& stream) const {
  std::vector<size_t> axes{kLastAxis};
  for (size_t axis = kLastAxis - 1; axis > 0; --axis) {
    if (sides.at(axis) > 1) {
      axes.push_back(axis);
    }
  }
  if (!isComplex(output.type)) {
    std::ranges::reverse(axes);
  }
  Volume from{input, storedSides(input)};
  const Volume to{output, storedSides(output)};
  const bool replacesLines =
      input.data == output.data && input.type == output.type && input.steps == output.steps;
  for (const size_t axis : axes) {
    const AxisTransform step(stream, *this, axis);
    const bool isLast = axis == axes.back();
    // One block must not write what another has yet to read.
    if (axes.size() == 1 && step.isOnePass() && overlaps() && !replacesLines) {
      Volume copy = step.temporaryLike(from, from.sides.at(axis));
      step.copy(from, copy);
      from = std::move(copy);
    }
    Volume next = isLast ? to : step.temporaryLike(from, to.sides.at(axis));
    step.run(from, next);
    from = std::move(next);
  }
}

}  // namespace anywarp::math
