// What the kernels of products share: which tile a block has, and what becomes of a sum.
#pragma once

#include "math/blas/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {

/// A member of an operand.
struct ProductMatrix {
  ANYWARP_LANES ProductMatrix from(int64_t row, int64_t column) const {
    ProductMatrix rest = *this;
    rest.elements.start = indexOf(elements, row, column);
    if (gather.hasTables()) {
      rest.gather.rows += row * sizeof(GatherEntry);
      rest.gather.columns += column * sizeof(GatherEntry);
    }
    return rest;
  }

  ANYWARP_LANES bool liesDownwards() const { return elements.rowStep == 1 || gather.downwards; }

  /// Makes `place` start at an element. False if that is a zero which is not stored.
  ANYWARP_LANES bool find(int64_t row, int64_t column, Elements& place) const {
    constexpr int64_t kGuard = int64_t{1} << (Gather::kBits - 1);
    constexpr uint64_t kGuards =
        Gather::packed(0, kGuard) | Gather::packed(1, kGuard) | Gather::packed(2, kGuard);
    place = elements;
    if (!gather.hasTables()) {
      place.start = indexOf(elements, row, column);
      return true;
    }
    const GatherEntry down = storedAt<GatherEntry>(gather.rows, row);
    const GatherEntry across = storedAt<GatherEntry>(gather.columns, column);
    const uint64_t sum = down.coordinates + across.coordinates;
    place.start += down.offset + across.offset;
    return ((kGuards + sum) & (kGuards + gather.limits - sum) & kGuards) == kGuards;
  }

  Elements elements;
  Gather gather;
};

/// Blocks go down the tiles of D, then across, and then on to the next piece.
template <int kRows, int kColumns>
struct ProductTile {
  ANYWARP_LANES ProductTile(const ProductParameters& given, int rowsOfElement = 1) {
    const unsigned down = (given.rows * rowsOfElement + kRows - 1) / kRows;
    const unsigned across = (given.columns + kColumns - 1) / kColumns;
    top = int64_t{blockIdx.x % down} * (kRows / rowsOfElement);
    left = int64_t{blockIdx.x / down % across} * kColumns;
    piece = blockIdx.x / down / across;
    depth = min(given.depth, given.wholeDepth - piece * given.pieces.depthStep);
    const int64_t bottom = top + kRows / rowsOfElement;
    isWanted = given.part == ProductPart::Whole ||
               (given.part == ProductPart::Lower ? left < bottom : top < left + kColumns);
  }

  /// The tile's rows of A, and its columns of B as rows.
  ANYWARP_LANES ProductMatrix rowsOf(const ProductParameters& given, int64_t member) const {
    return linesOf(given, {memberOf(given.a, member), given.gathers.a}, given.pieces.aStep, top);
  }
  ANYWARP_LANES ProductMatrix columnsOf(const ProductParameters& given, int64_t member) const {
    return linesOf(given, {memberOf(given.b, member), given.gathers.b}, given.pieces.bStep, left);
  }

  ANYWARP_LANES ProductMatrix linesOf(const ProductParameters& given, ProductMatrix whole,
                                      int64_t step, int64_t first) const {
    whole.elements.start += piece * step;
    return whole.from(first, piece * given.pieces.depthStep);
  }

  int64_t top;
  int64_t left;
  int64_t piece;
  int64_t depth;
  bool isWanted;
};

/// Of one member and piece.
template <typename T>
class ProductEpilogue {
 public:
  ANYWARP_LANES ProductEpilogue(const ProductParameters& given, int64_t member, int64_t piece)
      : given_(given),
        member_(member),
        alpha_(valueOf<T>(given.alpha)),
        beta_(valueOf<T>(given.beta)),
        c_(isZero(beta_) ? given.c : memberOf(given.c, member)),
        d_(memberOf(given.d, member)) {
    c_.start += piece * given.pieces.dStep;
    d_.start += piece * given.pieces.dStep;
  }

  /// Stores an element of D, if there is one there. Returns its bit of ReLU's mask.
  ANYWARP_LANES bool finish(int64_t row, int64_t column, T sum) const {
    if (row >= given_.rows || column >= given_.columns ||
        (given_.part == ProductPart::Lower && row < column) ||
        (given_.part == ProductPart::Upper && row > column)) {
      return false;
    }
    const auto cleaned = [&](T value) {
      return given_.realDiagonal && row == column ? T{partsOf(value).real} : value;
    };
    const auto placeIn = [&](const Elements& matrix) {
      Elements place;
      ProductMatrix{matrix, given_.gathers.d}.find(row, column, place);
      return place;
    };
    T value = byRow(alpha_ * sum, given_.rowAlphas, row);
    if (!isZero(beta_)) {
      value = value + byRow(beta_ * cleaned(load<T>(placeIn(c_), 0)), given_.rowBetas, row);
    }
    value = biased(value, row);
    const bool isPositive = partsOf(value).real > 0;
    if constexpr (std::is_floating_point_v<T>) {
      if (keepsInput()) {
        store(memberOf(given_.auxiliary, member_), row, column, value);
      }
      value = activated(row, column, value);
    }
    store(placeIn(d_), 0, 0, cleaned(value));
    return isPositive;
  }

  /// Whether finishPlainly() will do for these rows, in the columns from `left` to `right`.
  ANYWARP_LANES bool isPlain(int64_t top, int64_t bottom, int64_t left, int64_t right) const {
    const bool isInPart = given_.part == ProductPart::Whole ||
                          (given_.part == ProductPart::Lower ? top >= right : bottom <= left);
    return isInPart && bottom <= given_.rows && c_.rowStep == 1 && d_.rowStep == 1 &&
           !d_.conjugated && given_.activation == EpilogueActivation::None &&
           (given_.rowAlphas.data | given_.rowBetas.data) == 0;
  }

  /// For kCount elements of a column that lie kStep apart, as their sums do.
  template <int kCount, int kStep, typename Sum>
  ANYWARP_LANES void finishPlainly(int64_t row, int64_t column, const Sum* sums) const {
    const auto from = [&](Elements matrix) {
      matrix.rowStep = 1;
      matrix.start = indexOf(matrix, row, column);
      return matrix;
    };
    T values[kCount];
    const auto forEach = [&](const auto& visit) {
#pragma unroll
      for (int own = 0; own < kCount; ++own) {
        visit(values[own], own * kStep);
      }
    };
    forEach([&](T& value, int at) { value = alpha_ * static_cast<T>(sums[at]); });
    if (!isZero(beta_)) {
      forEach([&](T& value, int at) { value = value + beta_ * load<T>(from(c_), at); });
    }
    if (given_.bias.data != 0) {
      const Elements bias = memberOf(given_.bias, member_);
      forEach([&](T& value, int at) { value = value + load<T>(bias, row + at); });
    }
    forEach([&](T& value, int at) { store(from(d_), at, 0, value); });
  }

  ANYWARP_LANES bool hasMask() const {
    return given_.activation == EpilogueActivation::Relu && given_.auxiliary.data != 0;
  }

  /// Of the eight rows from `top`.
  ANYWARP_LANES void storeMask(int64_t top, int64_t column, uint32_t bits) const {
    if (top < given_.rows && column < given_.columns) {
      const Elements mask = memberOf(given_.auxiliary, member_);
      storedAt<uint8_t>(mask.data, indexOf(mask, top / 8, column)) = bits;
    }
  }

  /// Whether the auxiliary matrix gets what the activation is given.
  ANYWARP_LANES bool keepsInput() const {
    return given_.activation == EpilogueActivation::Gelu && given_.auxiliary.data != 0;
  }

  ANYWARP_LANES T biased(T value, int64_t row) const {
    return given_.bias.data != 0 ? value + load<T>(memberOf(given_.bias, member_), row) : value;
  }

  ANYWARP_LANES T byRow(T value, const Elements& factors, int64_t row) const {
    return factors.data != 0 ? value * load<T>(memberOf(factors, member_), row) : value;
  }

  /// GELU's gate is the logistic function of this cubic.
  ANYWARP_LANES T activated(int64_t row, int64_t column, T value) const {
    constexpr T kSlope = 1.5957691216057308;
    constexpr T kCubic = 0.044715;
    const auto gateOf = [](T x) { return 1 / (1 + exp(-kSlope * x * (1 + kCubic * x * x))); };
    if (given_.activation == EpilogueActivation::None) {
      return value;
    }
    if (given_.activation == EpilogueActivation::Relu) {
      return value < 0 ? 0 : value;
    }
    const Elements auxiliary = memberOf(given_.auxiliary, member_);
    if (given_.activation == EpilogueActivation::ReluGradient) {
      const int bits = storedAt<uint8_t>(auxiliary.data, indexOf(auxiliary, row / 8, column));
      return (bits >> row % 8 & 1) != 0 ? value : 0;
    }
    if (given_.activation == EpilogueActivation::Gelu) {
      return value * gateOf(value);
    }
    const T x = load<T>(auxiliary, row, column);
    const T gate = gateOf(x);
    return value * (gate + x * gate * (1 - gate) * kSlope * (1 + 3 * kCubic * x * x));
  }

 private:
  const ProductParameters& given_;
  int64_t member_;
  T alpha_;
  T beta_;
  Elements c_;
  Elements d_;
};

}  // namespace anywarp::math
