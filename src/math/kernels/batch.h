// Matrices as kernels see them. Any block, transposition or reversal of a batch is another batch.
#pragma once

#include "math/kernels/launch.h"
#include "math/kernels/scratch.h"

namespace anywarp::math {

struct Batch {
  Elements elements;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t count = 0;

  static Batch of(const Operand& operand, int64_t count);
  static Batch of(const Matrices& matrices, int64_t count) { return of(Operand{matrices}, count); }
  static Batch of(const Matrix& matrix) { return of(Matrices{matrix}, 1); }
  /// A vector cut into `count` columns, one for each member.
  static Batch of(const Vector& vector, int64_t count);

  Type type() const { return elements.type; }
  int64_t shorterSide() const { return std::min(rows, columns); }
  bool isEmpty() const { return rows == 0 || columns == 0 || count == 0; }

  Batch block(int64_t row, int64_t column, int64_t height, int64_t width) const;
  /// All from that element on.
  Batch from(int64_t row, int64_t column) const {
    return block(row, column, rows - row, columns - column);
  }
  Batch top(int64_t height) const { return block(0, 0, height, columns); }
  Batch left(int64_t width) const { return block(0, 0, rows, width); }
  /// A column.
  Batch diagonal() const;

  Batch transposed() const;
  Batch conjugated() const;
  Batch adjoint() const { return transposed().conjugated(); }
  Batch after(Transpose op) const;
  Batch upsideDown() const;
  /// Of a batch that is not listed.
  Batch realParts() const;
  /// The transposition that has this triangle below its diagonal.
  Batch withLower(Triangle triangle) const {
    return triangle == Triangle::Lower ? *this : transposed();
  }

  /// For a kernel that calls forEachElement().
  Blocks blocks() const;
  Shape shape() const { return {rows, columns, count}; }
};

/// Not initialized. Its columns are aligned for the widest loads.
class TemporaryBatch : public Batch {
 public:
  TemporaryBatch(const Stream& stream, Type type, int64_t rows, int64_t columns, int64_t count);
  /// With the type and the count of another.
  TemporaryBatch(const Stream& stream, const Batch& like, int64_t rows, int64_t columns)
      : TemporaryBatch(stream, like.type(), rows, columns, like.count) {}
  TemporaryBatch(const Stream& stream, const Batch& like)
      : TemporaryBatch(stream, like, like.rows, like.columns) {}

 private:
  Scratch room_;
};

}  // namespace anywarp::math
