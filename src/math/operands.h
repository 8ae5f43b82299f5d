// Vectors, matrices and scalars. Those of a device have an Address, and Host turns them into ones
// with a pointer.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "device/command.h"
#include "math/type.h"

namespace anywarp::math {

constexpr int64_t piecesOf(int64_t count, int64_t piece) { return (count + piece - 1) / piece; }

// Their values are the letters that BLAS takes.
enum class Transpose : char { No = 'N', Yes = 'T', Adjoint = 'C', OnlyConjugate = 'R' };
enum class Triangle : char { Lower = 'L', Upper = 'U' };
enum class Diagonal : char { Stored = 'N', Unit = 'U' };
enum class Side : char { Left = 'L', Right = 'R' };

constexpr bool swapsAxes(Transpose op) { return op == Transpose::Yes || op == Transpose::Adjoint; }
constexpr bool conjugates(Transpose op) {
  return op == Transpose::Adjoint || op == Transpose::OnlyConjugate;
}

/// What gives the transpose of what `op` gives.
constexpr Transpose transposed(Transpose op) {
  if (conjugates(op)) {
    return swapsAxes(op) ? Transpose::OnlyConjugate : Transpose::Adjoint;
  }
  return swapsAxes(op) ? Transpose::No : Transpose::Yes;
}

template <typename Pointer>
struct BasicVector {
  Type type{};
  Pointer data{};  // element 0, which lies last if the step is negative
  int64_t size = 0;
  int64_t step = 1;

  Pointer address(int64_t index) const { return data + index * step * sizeOf(type); }
  /// What BLAS takes for the vector's address.
  Pointer lowest() const { return step < 0 && size > 0 ? address(size - 1) : data; }
  BasicVector slice(int64_t first, int64_t count) const {
    return {type, address(first), count, step};
  }

  template <typename T>
  T& at(int64_t index) const {
    return reinterpret_cast<T*>(data)[index * step];
  }
};

/// By columns, which lie `leading` elements apart.
template <typename Pointer>
struct BasicMatrix {
  Type type{};
  Pointer data{};
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t leading = 1;

  int64_t size() const { return rows * columns; }
  int64_t shorterSide() const { return std::min(rows, columns); }
  Pointer address(int64_t row, int64_t column) const {
    return data + (row + column * leading) * sizeOf(type);
  }

  BasicMatrix block(int64_t row, int64_t column, int64_t height, int64_t width) const {
    return {type, address(row, column), height, width, leading};
  }
  BasicVector<Pointer> column(int64_t index) const { return {type, address(0, index), rows}; }
  BasicVector<Pointer> row(int64_t index) const {
    return {type, address(index, 0), columns, leading};
  }
  BasicVector<Pointer> diagonal() const { return {type, data, shorterSide(), leading + 1}; }

  template <typename T>
  T& at(int64_t row, int64_t column) const {
    return reinterpret_cast<T*>(data)[row + column * leading];
  }
};

using Vector = BasicVector<Address>;
using Matrix = BasicMatrix<Address>;
using HostVector = BasicVector<std::byte*>;
using HostMatrix = BasicMatrix<std::byte*>;

/// Matrices of one shape. They lie `stride` elements apart, or else `first.data` is the address of
/// an array of their addresses.
struct Matrices {
  Matrix first;
  int64_t stride = 0;
  bool listed = false;
};

/// A value of any type, on the host.
class Number {
 public:
  Number() = default;
  Number(Type type, const void* value) : type_(type) {
    std::memcpy(bytes_.data(), value, sizeOf(type));
  }
  /// A real type takes the real part.
  static Number of(Type type, std::complex<double> value);

  Type type() const { return type_; }
  const std::byte* data() const { return bytes_.data(); }
  std::complex<double> value() const;
  Number to(Type type) const { return type == type_ ? *this : of(type, value()); }
  bool isZero() const { return value() == 0.0; }

  template <typename T>
  T as() const {
    T result;
    std::memcpy(&result, bytes_.data(), sizeof result);
    return result;
  }

 private:
  alignas(double) std::array<std::byte, sizeof(std::complex<double>)> bytes_{};
  Type type_{};
};

/// A value that is known now, or else is read from the device in the operation's turn.
struct Scalar {
  Number known;  // gives the type in either case
  Address address = 0;

  static Scalar of(Type type, double value) { return {Number::of(type, value)}; }
};

/// Where a few values go. If that is on the host, the caller waits for them.
struct Result {
  Vector place;
  bool onHost = false;
};

}  // namespace anywarp::math
