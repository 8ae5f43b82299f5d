#include "math/blas/host/epilogue.h"

#include <numbers>
#include <span>

#include "math/host/convert.h"

namespace anywarp::math {
namespace {

using Activation = Epilogue::Activation;

/// GELU in the form with tanh, as cuBLASLt documents it: x times the logistic function of a cubic.
template <typename T>
struct Gelu {
  static constexpr T kSlope = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr T kCubic = 0.044715;

  static T gate(T x) { return 1 / (1 + std::exp(-kSlope * x * (1 + kCubic * x * x))); }

  static T derivative(T x) {
    const T open = gate(x);
    return open + x * open * (1 - open) * kSlope * (1 + 3 * kCubic * x * x);
  }
};

/// One column of a tile, and room for another.
template <typename T>
class TileColumn {
 public:
  TileColumn(const HostVector& values, const HostVector& spare, int64_t top)
      : vector_(values), spare_(spare), values_(&values.at<T>(0), values.size), top_(top) {}

  void finish(const HostEpilogue& epilogue, int64_t column) {
    multiply(vector_, epilogue.alpha, epilogue.rowAlphas);
    if (epilogue.c.stored.data != nullptr) {
      convert(part(epilogue.c.column(column)), spare_);
      multiply(spare_, epilogue.beta, epilogue.rowBetas);
      add(spare_);
    }
    if (epilogue.bias.data != nullptr) {
      add(part(epilogue.bias));
    }
    if constexpr (std::is_floating_point_v<T>) {
      const bool auxiliary = epilogue.auxiliary.data != nullptr;
      storeActivationInput(epilogue, column);
      activate(epilogue.activation, auxiliary ? epilogue.auxiliary.column(column) : HostVector{});
    }
    if (epilogue.scaling != nullptr) {
      epilogue.scaling->d.scale(vector_, epilogue.d.stored.type, top_, column);
    }
    convert(vector_, part(epilogue.d.column(column)));
  }

 private:
  HostVector part(const HostVector& whole) const { return whole.slice(top_, vector_.size); }

  void multiply(const HostVector& vector, const Number& factor, const HostVector& byRow) const {
    const std::span values(&vector.at<T>(0), vector.size);
    if (const T uniform = factor.as<T>(); uniform != T{1}) {
      for (T& value : values) {
        value *= uniform;
      }
    }
    for (size_t row = 0; byRow.data != nullptr && row < values.size(); ++row) {
      values[row] *= byRow.at<T>(top_ + row);
    }
  }

  void add(const HostVector& addend) {
    const T* addends = &addend.at<T>(0);
    for (size_t row = 0; row < values_.size(); ++row) {
      values_[row] += addends[row];
    }
  }

  /// Only GELU keeps it, but its maximum can be had with any activation.
  void storeActivationInput(const HostEpilogue& epilogue, int64_t column) const {
    if (epilogue.scaling != nullptr) {
      convert(vector_, spare_);
      epilogue.scaling->auxiliary.scale(spare_, epilogue.auxiliary.type, top_, column);
    }
    if (epilogue.activation == Activation::Gelu && epilogue.auxiliary.data != nullptr) {
      convert(epilogue.scaling != nullptr ? spare_ : vector_,
              part(epilogue.auxiliary.column(column)));
    }
  }

  void activate(Activation activation, const HostVector& auxiliary) {
    switch (activation) {
      case Activation::None:
        break;
      case Activation::Relu:
        if (auxiliary.data != nullptr) {
          storeMask(auxiliary);
        }
        for (T& value : values_) {
          value = value < 0 ? 0 : value;
        }
        break;
      case Activation::ReluGradient:
        for (size_t row = 0; row < values_.size(); ++row) {
          const bool passed = ((auxiliary.at<uint8_t>((top_ + row) / 8) >> (row % 8)) & 1) != 0;
          values_[row] = passed ? values_[row] : 0;
        }
        break;
      case Activation::Gelu:
        for (T& value : values_) {
          value *= Gelu<T>::gate(value);
        }
        break;
      case Activation::GeluGradient:
        convert(part(auxiliary), spare_);
        for (size_t row = 0; row < values_.size(); ++row) {
          values_[row] *= Gelu<T>::derivative(spare_.at<T>(row));
        }
    }
  }

  void storeMask(const HostVector& mask) const {
    for (size_t row = 0; row < values_.size(); ++row) {
      auto& bits = mask.at<uint8_t>((top_ + row) / 8);
      bits = (row % 8 == 0 ? 0 : bits) | (values_[row] > 0 ? 1 << (row % 8) : 0);
    }
  }

  HostVector vector_;
  HostVector spare_;
  std::span<T> values_;
  int64_t top_;
};

}  // namespace

void finishTile(Host& host, const HostEpilogue& epilogue, const HostMatrix& tile, int64_t top,
                int64_t left) {
  const HostVector spare = host.temporary(tile.type, tile.rows);
  withBlasType(tile.type, [&]<typename T>(T) {
    for (int64_t column = 0; column < tile.columns; ++column) {
      TileColumn<T>(tile.column(column), spare, top).finish(epilogue, left + column);
    }
  });
}

}  // namespace anywarp::math
