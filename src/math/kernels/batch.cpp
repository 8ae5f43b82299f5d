#include "math/kernels/batch.h"

namespace anywarp::math {
namespace {

int64_t alignedRows(int64_t rows) { return piecesOf(rows, 4) * 4; }

int64_t bytesOfBatch(Type type, int64_t rows, int64_t columns, int64_t count) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(alignedRows(rows) * sizeOf(type), columns, &bytes) ||
      __builtin_mul_overflow(bytes, count, &bytes)) {
    fail(Status::OutOfMemory, "the operation needs more memory than there are addresses");
  }
  return bytes;
}

}  // namespace

Batch Batch::of(const Operand& operand, int64_t count) {
  return {elementsOf(operand), operand.rows(), operand.columns(), count};
}

Batch Batch::of(const Vector& vector, int64_t count) {
  Batch batch{elementsOf(vector), count == 0 ? 0 : vector.size / count, 1, count};
  batch.elements.stride = batch.rows * vector.step;
  return batch;
}

Batch Batch::block(int64_t row, int64_t column, int64_t height, int64_t width) const {
  Batch part{elements, height, width, count};
  part.elements.start += row * elements.rowStep + column * elements.columnStep;
  return part;
}

Batch Batch::diagonal() const {
  Batch line = block(0, 0, shorterSide(), 1);
  line.elements.rowStep += elements.columnStep;
  return line;
}

Batch Batch::transposed() const {
  Batch other{elements, columns, rows, count};
  std::swap(other.elements.rowStep, other.elements.columnStep);
  return other;
}

Batch Batch::conjugated() const {
  Batch other = *this;
  other.elements.conjugated = !elements.conjugated;
  return other;
}

Batch Batch::after(Transpose op) const {
  const Batch turned = swapsAxes(op) ? transposed() : *this;
  return conjugates(op) ? turned.conjugated() : turned;
}

Batch Batch::upsideDown() const {
  Batch other = block(rows - 1, 0, rows, columns);
  other.elements.rowStep = -elements.rowStep;
  return other;
}

Batch Batch::realParts() const {
  Batch parts = *this;
  Elements& own = parts.elements;
  for (int64_t* distance : {&own.rowStep, &own.columnStep, &own.stride, &own.start}) {
    *distance *= isComplex(type()) ? 2 : 1;
  }
  own.type = realOf(type());
  return parts;
}

Blocks Batch::blocks() const {
  return {piecesOf(rows, Shape::kBlockRows) * piecesOf(columns, Shape::kBlockColumns), count};
}

TemporaryBatch::TemporaryBatch(const Stream& stream, Type type, int64_t rows, int64_t columns,
                               int64_t count)
    : Batch{{}, rows, columns, count}, room_(stream, bytesOfBatch(type, rows, columns, count)) {
  elements = {.data = room_.address(),
              .rowStep = 1,
              .columnStep = alignedRows(rows),
              .stride = alignedRows(rows) * columns,
              .type = type};
}

}  // namespace anywarp::math
