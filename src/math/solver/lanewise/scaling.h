// Each matrix is scaled, exactly, so that its largest element is as large as sums of squares allow.
// Then nothing overflows, and whatever underflows is far too small to matter.
#pragma once

#include "math/solver/lanewise/grid.h"

namespace anywarp::math::lanewise {

template <typename R>
struct Levels {
  using Scalar = ScalarOf<R>;
  static constexpr bool kSingle = std::is_same_v<Scalar, float>;

  static constexpr Scalar kEpsilon = kSingle ? 0x1p-23 : 0x1p-52;
  static constexpr Scalar kLeastNormal = kSingle ? 0x1p-126 : 0x1p-1022;
  /// The largest element, within a factor of four.
  static constexpr Scalar kTop = kSingle ? 0x1p51 : 0x1p499;
  /// An element off the diagonal that is below this is dropped, however small its neighbours are.
  static constexpr Scalar kNegligible = kTop * kEpsilon * kEpsilon;
  /// A sum of squares that is below this may have lost bits.
  static constexpr Scalar kLeastSquare = kLeastNormal / kEpsilon;
};

template <typename R>
class Scaling {
 public:
  /// A matrix with an infinity or a NaN becomes all NaN.
  template <typename E>
  ANYWARP_LANES Scaling(Grid<E> matrix, bool onlyLower) {
    const Grid<R> a = matrix.parts();
    const int skipped = onlyLower ? a.rows / matrix.rows : 0;
    R largest = everyLane<R>(Levels<R>::kLeastNormal);
    R poison{};
    for (int column = 0; column < a.columns; ++column) {
      for (int row = column * skipped; row < a.rows; ++row) {
        largest = larger(magnitude(a(row, column)), largest);
        poison += a(row, column) * R{};
      }
    }
    setPower(largest, poison);
    for (int column = 0; column < a.columns; ++column) {
      for (int row = column * skipped; row < a.rows; ++row) {
        a(row, column) = apply(a(row, column));
      }
    }
  }

  /// For a matrix that the caller scales, from the largest magnitude of each of its parts.
  ANYWARP_LANES Scaling(const R* magnitudes, int count) {
    R largest = everyLane<R>(Levels<R>::kLeastNormal);
    R poison{};
    for (int index = 0; index < count; ++index) {
      largest = larger(magnitudes[index], largest);
      poison += magnitudes[index] * R{};
    }
    setPower(largest, poison);
  }

  // The whole factor may not be a number of this type.
  template <typename E>
  ANYWARP_LANES E apply(E element) const {
    return element * inverse_ * everyLane<R>(Levels<R>::kTop);
  }
  ANYWARP_LANES R undo(R value) const { return value * (1 / Levels<R>::kTop) * power_; }

 private:
  ANYWARP_LANES void setPower(R largest, R poison) {
    power_ = poison + powerOfTwoBelow(smaller(largest, everyLane<R>(1 / Levels<R>::kLeastNormal)));
    inverse_ = 1 / power_;
  }

  R power_;
  R inverse_;
};

}  // namespace anywarp::math::lanewise
