#pragma once

#include <cusparse.h>

#include "api/math/binding.h"
#include "api/math/dense_arguments.h"
#include "math/sparse/assemble.h"
#include "math/sparse/triangular.h"

namespace anywarp::math::cusparse {

extern const StatusCodes kStatusCodes;
extern const Version kVersionInCuda11;
extern const Version kVersionInCuda12;
extern const Version kVersionInCuda13;

using Format = SparseMatrix::Format;
using Handle = StreamAndPointerMode;

/// What the functions from before the generic API take to describe a matrix.
struct Properties {
  cusparseMatrixType_t kind = CUSPARSE_MATRIX_TYPE_GENERAL;
  Triangle triangle = Triangle::Lower;
  Diagonal diagonal = Diagonal::Stored;
  int64_t base = 0;
};

struct Sparse : SparseMatrix {
  int64_t entries = 0;  // as the program counts them
  Triangle triangle = Triangle::Lower;
  Diagonal diagonal = Diagonal::Stored;

  /// For a result, once that is known.
  void setEntries(int64_t size);
};

struct Dense : Operand {
  int64_t count = 1;

  Operand after(Transpose operation) const {
    return {matrices, swapsAxes(op) ? transposed(operation) : operation};
  }
};

/// What the program keeps between the steps of an operation.
struct Progress {
  ZeroPivot pivot = std::make_shared<std::atomic<int64_t>>(-1);
  std::optional<Boost> boost;
  bool analyzed = false;
  Address newValues = 0;
  Address newDiagonal = 0;
};

/// Any of the program's handles to a Progress.
struct ProgressHandle {
  ProgressHandle(const void* handle);  // NOLINT(google-explicit-constructor)
  Progress* operator->() const { return progress; }

  Progress* progress;
};

/// A real or complex number that the program passes by value. Only its real part counts.
struct Tolerance {
  // NOLINTBEGIN(google-explicit-constructor)
  Tolerance(double given) : value(given) {}
  Tolerance(cuComplex given) : value(given.x) {}
  Tolerance(cuDoubleComplex given) : value(given.x) {}
  // NOLINTEND(google-explicit-constructor)

  double value;
};

template <typename T>
T decode(T argument) {
  return argument;
}
/// Fewer are valid than in the other libraries.
Type decode(cudaDataType type);
Handle& decode(cusparseHandle_t handle);
Properties& decode(cusparseMatDescr_t properties);
Sparse& decode(cusparseConstSpMatDescr_t matrix);
Dense& decode(cusparseConstDnMatDescr_t matrix);
SparseVector& decode(cusparseConstSpVecDescr_t vector);
Vector& decode(cusparseConstDnVecDescr_t vector);
inline Sparse& decode(cusparseSpMatDescr_t it) { return decode(cusparseConstSpMatDescr_t{it}); }
inline Dense& decode(cusparseDnMatDescr_t it) { return decode(cusparseConstDnMatDescr_t{it}); }
inline Vector& decode(cusparseDnVecDescr_t it) { return decode(cusparseConstDnVecDescr_t{it}); }
inline SparseVector& decode(cusparseSpVecDescr_t it) {
  return decode(cusparseConstSpVecDescr_t{it});
}

Transpose decode(cusparseOperation_t op);
Triangle decode(cusparseFillMode_t mode);
Diagonal decode(cusparseDiagType_t diagonal);
int64_t decode(cusparseIndexBase_t base);
Type decode(cusparseIndexType_t type);
/// Whether it is by rows.
bool decode(cusparseDirection_t direction);
bool decode(cusparseOrder_t order);

struct Decoder {
  static decltype(auto) decode(int /*position*/, auto argument) {
    return cusparse::decode(argument);
  }
};

/// Throws if it has elements and no address.
Vector array(Type type, const void* data, int64_t size);
inline Vector integers(const int* data, int64_t size) { return array(Type::I32, data, size); }
Operand asColumn(const Vector& vector);

/// The arrays of an older function's matrix, in CSR or in square blocks.
struct Arrays {
  const void* values;  // null for the pattern alone
  const int* starts;
  const int* indices;
  int64_t entries;
};

struct Blocks {
  int64_t side;
  bool byRows;
};

/// With blocks, the sides count those.
SparseMatrix legacyMatrix(Type type, const Properties& properties, int64_t rows, int64_t columns,
                          const Arrays& arrays, std::optional<Blocks> blocks = {});

void expectSides(const char* name, int64_t given, int64_t needed);

}  // namespace anywarp::math::cusparse
