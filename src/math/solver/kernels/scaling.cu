// A matrix's `exponent` is the upper word of its largest magnitude, in which NaN is the greatest.
#include "math/kernels/elements.cuh"
#include "math/solver/kernels/parameters.h"
#include "math/solver/lanewise/scaling.h"

namespace anywarp::math {
namespace {

ANYWARP_LANES int upperWordOf(float x) { return __float_as_int(x) & INT32_MAX; }
ANYWARP_LANES int upperWordOf(double x) {
  return (__double2hiint(x) & INT32_MAX) | (__double2loint(x) != 0 ? 1 : 0);
}

template <typename R>
class MatrixScale {
 public:
  ANYWARP_LANES MatrixScale(const ScalingParameters& given, int64_t member)
      : word_(Typed<int>(given.exponents, member)(0, 0)) {}

  ANYWARP_LANES bool isFinite() const { return isfinite(largest()); }
  ANYWARP_LANES bool isOfZeros() const { return word_ == 0; }
  ANYWARP_LANES R power() const {
    constexpr R kLeast = lanewise::Levels<R>::kLeastNormal;
    return lanewise::powerOfTwoBelow(fmin(fmax(largest(), kLeast), 1 / kLeast));
  }

 private:
  ANYWARP_LANES R largest() const {
    if constexpr (std::is_same_v<R, float>) {
      return __int_as_float(word_);
    } else {
      return __hiloint2double(word_, 0);
    }
  }

  int word_;
};

template <typename T>
ANYWARP_LANES void measure(const ScalingParameters& given) {
  forEachElement(given.shape, [&](int64_t member, int64_t row, int64_t column) {
    const auto [real, imaginary] = partsOf(Typed<T>(given.from, member)(row, column));
    const int word = max(upperWordOf(real), upperWordOf(imaginary));
    int& greatest = Typed<int>(given.exponents, member)(0, 0);
    if (word > static_cast<volatile int&>(greatest)) {
      atomicMax(&greatest, word);
    }
  });
}

template <typename T>
ANYWARP_LANES void rescale(const ScalingParameters& given) {
  forEachElement(given.shape, [&](int64_t member, int64_t row, int64_t column) {
    const MatrixScale<RealOf<T>> scale(given, member);
    T& element = Typed<T>(given.from, member)(row, column);
    element = scale.isFinite() ? element * (1 / scale.power()) : T{};
  });
}

template <typename T>
ANYWARP_LANES void deliver(const ScalingParameters& given) {
  using R = RealOf<T>;
  forEachElement(given.shape, [&](int64_t member, int64_t row, int64_t column) {
    const MatrixScale<R> scale(given, member);
    const bool failed = !scale.isFinite() || isnan(Typed<R>(given.values, member)(0, 0));
    const R power = scale.isOfZeros() ? 0 : scale.power();
    const R wanted = given.scales ? power : 1;
    const R factor = failed ? nan<R>() : wanted;
    store(memberOf(given.to, member), row, column,
          load<T>(memberOf(given.from, member), row, column) * factor);
    if (row == 0 && given.info.data != 0) {
      store(memberOf(given.info, member), 0, 0, failed ? given.failureCode : 0);
    }
  });
}

}  // namespace

ANYWARP_KERNELS(measure, ScalingParameters, kBlockThreads)
ANYWARP_KERNELS(rescale, ScalingParameters, kBlockThreads)
ANYWARP_KERNELS(deliver, ScalingParameters, kBlockThreads)

}  // namespace anywarp::math
