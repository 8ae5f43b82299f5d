// The generic API's descriptors. Their arrays may be null until an operation needs them.
#include "api/cusparse/arguments.h"

namespace anywarp::math::cusparse {
namespace {

/// In the order of Format.
constexpr std::array kFormats{CUSPARSE_FORMAT_CSR,         CUSPARSE_FORMAT_CSC,
                              CUSPARSE_FORMAT_COO,         CUSPARSE_FORMAT_BSR,
                              CUSPARSE_FORMAT_BLOCKED_ELL, CUSPARSE_FORMAT_SLICED_ELLPACK};

void reportAddress(void* place, const Vector& vector) {
  expect(place != nullptr);
  std::memcpy(place, &vector.data, sizeof vector.data);
}

void reportIndexType(cusparseIndexType_t* place, const Vector& indices) {
  pointee(place) = indices.type == Type::I32 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
}

void expectCountable(Type indexType, std::initializer_list<int64_t> sizes) {
  expectSizes(sizes);
  if (indexType == Type::I32 && std::max(sizes) >= INT32_MAX) {
    fail(Status::InvalidValue, "a size of {} needs indices of 64 bits", std::max(sizes));
  }
}

void expectPattern(Type startType, Type indexType, int64_t rows, int64_t columns, int64_t entries) {
  if (startType != indexType) {
    fail(Status::NotSupported, "the offsets and the indices have different types");
  }
  expectCountable(indexType, {rows, columns, entries});
  if (entries > __int128{rows} * columns) {
    fail(Status::InvalidValue, "{} entries do not fit {} by {} places", entries, rows, columns);
  }
}

/// Zero makes the members of a batch share an array.
void expectStride(int64_t stride, int64_t size) {
  if (stride != 0 && stride < size) {
    fail(Status::InvalidValue, "a batch's stride of {} is less than an array of {}", stride, size);
  }
}

void expectFormat(const Sparse& matrix, Format format) {
  if (matrix.format != format) {
    fail(Status::InvalidValue, "the matrix has another format");
  }
}

}  // namespace

void createDenseVector(NewHandle output, int64_t size, const void* values, Type type) {
  expectSizes({size});
  output.hold(vector(type, values, size));
}
SERVE(cusparseCreateDnVec, createDenseVector);
SERVE(cusparseCreateConstDnVec, createDenseVector);

void destroyDenseVector(Vector& vector) { handles<Vector>().remove(&vector); }
SERVE(cusparseDestroyDnVec, unlessNull(destroyDenseVector, CUSPARSE_STATUS_SUCCESS));

void getDenseVector(Vector& vector, int64_t* size, void* values, cudaDataType* type) {
  pointee(size) = vector.size;
  reportAddress(values, vector);
  pointee(type) = encode(vector.type);
}
SERVE(cusparseDnVecGet, getDenseVector);
SERVE(cusparseConstDnVecGet, getDenseVector);

void getDenseVectorValues(Vector& vector, void* values) { reportAddress(values, vector); }
SERVE(cusparseDnVecGetValues, getDenseVectorValues);
SERVE(cusparseConstDnVecGetValues, getDenseVectorValues);

void setDenseVectorValues(Vector& vector, void* values) { vector.data = addressOf(values); }
SERVE(cusparseDnVecSetValues, setDenseVectorValues);

void createSparseVector(NewHandle output, int64_t size, int64_t entries, const void* indices,
                        const void* values, Type indexType, int64_t base, Type type) {
  expectPattern(indexType, indexType, size, 1, entries);
  output.hold(
      SparseVector{size, vector(indexType, indices, entries), vector(type, values, entries), base});
}
SERVE(cusparseCreateSpVec, createSparseVector);
SERVE(cusparseCreateConstSpVec, createSparseVector);

void destroySparseVector(SparseVector& vector) { handles<SparseVector>().remove(&vector); }
SERVE(cusparseDestroySpVec, unlessNull(destroySparseVector, CUSPARSE_STATUS_SUCCESS));

void getSparseVectorBase(SparseVector& vector, cusparseIndexBase_t* base) {
  pointee(base) = static_cast<cusparseIndexBase_t>(vector.base);
}
SERVE(cusparseSpVecGetIndexBase, getSparseVectorBase);

void getSparseVector(SparseVector& vector, int64_t* size, int64_t* entries, void* indices,
                     void* values, cusparseIndexType_t* indexType, cusparseIndexBase_t* base,
                     cudaDataType* type) {
  pointee(size) = vector.size;
  reportAddress(indices, vector.indices);
  reportIndexType(indexType, vector.indices);
  getSparseVectorBase(vector, base);
  getDenseVector(vector.values, entries, values, type);
}
SERVE(cusparseSpVecGet, getSparseVector);
SERVE(cusparseConstSpVecGet, getSparseVector);

void getSparseVectorValues(SparseVector& vector, void* values) {
  reportAddress(values, vector.values);
}
SERVE(cusparseSpVecGetValues, getSparseVectorValues);
SERVE(cusparseConstSpVecGetValues, getSparseVectorValues);

void setSparseVectorValues(SparseVector& vector, void* values) {
  vector.values.data = addressOf(values);
}
SERVE(cusparseSpVecSetValues, setSparseVectorValues);

void createDense(NewHandle output, int64_t rows, int64_t columns, int64_t leading,
                 const void* values, Type type, bool byRows) {
  if (byRows) {
    std::swap(rows, columns);
  }
  expectSizes({rows, columns});
  if (leading < rows) {
    fail(Status::InvalidValue, "a leading dimension of {} is too small for {}", leading, rows);
  }
  output.hold(Dense{{{{type, addressOf(values), rows, columns, leading}},
                     byRows ? Transpose::Yes : Transpose::No}});
}
SERVE(cusparseCreateDnMat, createDense);
SERVE(cusparseCreateConstDnMat, createDense);

void destroyDense(Dense& matrix) { handles<Dense>().remove(&matrix); }
SERVE(cusparseDestroyDnMat, unlessNull(destroyDense, CUSPARSE_STATUS_SUCCESS));

void getDenseValues(Dense& matrix, void* values) {
  reportAddress(values, matrix.matrices.first.column(0));
}
SERVE(cusparseDnMatGetValues, getDenseValues);
SERVE(cusparseConstDnMatGetValues, getDenseValues);

void getDense(Dense& matrix, int64_t* rows, int64_t* columns, int64_t* leading, void* values,
              cudaDataType* type, cusparseOrder_t* order) {
  pointee(rows) = matrix.rows();
  pointee(columns) = matrix.columns();
  pointee(leading) = matrix.matrices.first.leading;
  getDenseValues(matrix, values);
  pointee(type) = encode(matrix.type());
  pointee(order) = swapsAxes(matrix.op) ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
}
SERVE(cusparseDnMatGet, getDense);
SERVE(cusparseConstDnMatGet, getDense);

void setDenseValues(Dense& matrix, void* values) { matrix.matrices.first.data = addressOf(values); }
SERVE(cusparseDnMatSetValues, setDenseValues);

void setDenseBatch(Dense& matrix, int count, int64_t stride) {
  expectSizes({count - 1, stride});
  const Matrix& first = matrix.matrices.first;
  expectStride(stride, count > 1 ? first.leading * first.columns : 0);
  matrix.count = count;
  matrix.matrices.stride = stride;
}
SERVE(cusparseDnMatSetStridedBatch, setDenseBatch);

void getDenseBatch(Dense& matrix, int* count, int64_t* stride) {
  pointee(count) = static_cast<int>(matrix.count);
  pointee(stride) = matrix.matrices.stride;
}
SERVE(cusparseDnMatGetStridedBatch, getDenseBatch);

void createCompressed(Format format, NewHandle output, int64_t rows, int64_t columns,
                      int64_t entries, const void* starts, const void* indices, const void* values,
                      Type startType, Type indexType, int64_t base, Type type) {
  expectPattern(startType, indexType, rows, columns, entries);
  Sparse matrix{{format, rows, columns,
                 vector(startType, starts, (format == Format::Csc ? columns : rows) + 1),
                 vector(indexType, indices, 0), vector(type, values, 0), base}};
  matrix.setEntries(entries);
  output.hold(matrix);
}
SERVE(cusparseCreateCsr, createCompressed, Format::Csr);
SERVE(cusparseCreateConstCsr, createCompressed, Format::Csr);
SERVE(cusparseCreateCsc, createCompressed, Format::Csc);
SERVE(cusparseCreateConstCsc, createCompressed, Format::Csc);

void createCoo(NewHandle output, int64_t rows, int64_t columns, int64_t entries,
               const void* rowsOfEntries, const void* columnsOfEntries, const void* values,
               Type indexType, int64_t base, Type type) {
  createCompressed(Format::Coo, output, rows, columns, entries, rowsOfEntries, columnsOfEntries,
                   values, indexType, indexType, base, type);
}
SERVE(cusparseCreateCoo, createCoo);
SERVE(cusparseCreateConstCoo, createCoo);

void createBsr(NewHandle output, int64_t rows, int64_t columns, int64_t blocks, int64_t height,
               int64_t width, const void* starts, const void* indices, const void* values,
               Type startType, Type indexType, int64_t base, Type type, bool byRows) {
  expectPattern(startType, indexType, rows, columns, blocks);
  expectCountable(Type::I32, {height - 1});
  if (height != width) {
    fail(Status::InvalidValue, "blocks of {} by {} are not square", height, width);
  }
  output.hold(Sparse{{Format::Bsr, rows * height, columns * width,
                      vector(startType, starts, rows + 1), vector(indexType, indices, blocks),
                      vector(type, values, blocks * height * width), base, height, width, byRows},
                     blocks});
}
SERVE(cusparseCreateBsr, createBsr);
SERVE(cusparseCreateConstBsr, createBsr);

void createBlockedEll(NewHandle output, int64_t rows, int64_t columns, int64_t side, int64_t width,
                      const void* indices, const void* values, Type indexType, int64_t base,
                      Type type) {
  expectCountable(indexType, {rows - 1, columns - 1, side - 1, width});
  expect(width <= columns && rows % side == 0 && columns % side == 0 && width % side == 0);
  output.hold(Sparse{{Format::BlockedEll, rows, columns, vector(indexType, nullptr, 0),
                      vector(indexType, indices, rows / side * (width / side)),
                      vector(type, values, rows * width), base, side, side},
                     rows * width});
}
SERVE(cusparseCreateBlockedEll, createBlockedEll);
SERVE(cusparseCreateConstBlockedEll, createBlockedEll);

void createSlicedEll(NewHandle output, int64_t rows, int64_t columns, int64_t entries,
                     int64_t stored, int64_t height, const void* starts, const void* indices,
                     const void* values, Type startType, Type indexType, int64_t base, Type type) {
  expectPattern(startType, indexType, rows, columns, 0);
  expectSizes({entries, stored - entries, height - 1});
  output.hold(
      Sparse{{Format::SlicedEll, rows, columns,
              vector(startType, starts, (rows + height - 1) / height + 1),
              vector(indexType, indices, stored), vector(type, values, stored), base, height},
             entries});
}
SERVE(cusparseCreateSlicedEll, createSlicedEll);
SERVE(cusparseCreateConstSlicedEll, createSlicedEll);

void destroySparse(Sparse& matrix) { handles<Sparse>().remove(&matrix); }
SERVE(cusparseDestroySpMat, unlessNull(destroySparse, CUSPARSE_STATUS_SUCCESS));

void getFormat(Sparse& matrix, cusparseFormat_t* format) {
  pointee(format) = kFormats[static_cast<size_t>(matrix.format)];
}
SERVE(cusparseSpMatGetFormat, getFormat);

void getBase(Sparse& matrix, cusparseIndexBase_t* base) {
  pointee(base) = static_cast<cusparseIndexBase_t>(matrix.base);
}
SERVE(cusparseSpMatGetIndexBase, getBase);

void getSparseValues(Sparse& matrix, void* values) { reportAddress(values, matrix.values); }
SERVE(cusparseSpMatGetValues, getSparseValues);
SERVE(cusparseConstSpMatGetValues, getSparseValues);

void setSparseValues(Sparse& matrix, void* values) { matrix.values.data = addressOf(values); }
SERVE(cusparseSpMatSetValues, setSparseValues);

/// It counts elements, even of a matrix of blocks.
void getSize(Sparse& matrix, int64_t* rows, int64_t* columns, int64_t* entries) {
  pointee(rows) = matrix.rows;
  pointee(columns) = matrix.columns;
  pointee(entries) = matrix.format == Format::Bsr ? matrix.values.size : matrix.entries;
}
SERVE(cusparseSpMatGetSize, getSize);

void getCompressed(Format format, Sparse& matrix, int64_t* rows, int64_t* columns, int64_t* entries,
                   void* starts, void* indices, void* values, cusparseIndexType_t* startType,
                   cusparseIndexType_t* indexType, cusparseIndexBase_t* base, cudaDataType* type) {
  expectFormat(matrix, format);
  getSize(matrix, rows, columns, entries);
  reportAddress(starts, matrix.starts);
  reportAddress(indices, matrix.indices);
  reportIndexType(startType, matrix.starts);
  reportIndexType(indexType, matrix.indices);
  getBase(matrix, base);
  reportAddress(values, matrix.values);
  pointee(type) = encode(matrix.values.type);
}
SERVE(cusparseCsrGet, getCompressed, Format::Csr);
SERVE(cusparseConstCsrGet, getCompressed, Format::Csr);
SERVE(cusparseCscGet, getCompressed, Format::Csc);
SERVE(cusparseConstCscGet, getCompressed, Format::Csc);

void getCoo(Sparse& matrix, int64_t* rows, int64_t* columns, int64_t* entries, void* rowsOfEntries,
            void* columnsOfEntries, void* values, cusparseIndexType_t* indexType,
            cusparseIndexBase_t* base, cudaDataType* type) {
  getCompressed(Format::Coo, matrix, rows, columns, entries, rowsOfEntries, columnsOfEntries,
                values, indexType, indexType, base, type);
}
SERVE(cusparseCooGet, getCoo);
SERVE(cusparseConstCooGet, getCoo);

void getBlockedEll(Sparse& matrix, int64_t* rows, int64_t* columns, int64_t* side, int64_t* width,
                   void* indices, void* values, cusparseIndexType_t* indexType,
                   cusparseIndexBase_t* base, cudaDataType* type) {
  // It has no offsets, and its width takes the place of the entries.
  getCompressed(Format::BlockedEll, matrix, rows, columns, width, indices, indices, values,
                indexType, indexType, base, type);
  pointee(side) = matrix.blockRows;
  pointee(width) = matrix.entries / std::max<int64_t>(matrix.rows, 1);
}
SERVE(cusparseBlockedEllGet, getBlockedEll);
SERVE(cusparseConstBlockedEllGet, getBlockedEll);

void setArrays(Format format, Sparse& matrix, void* starts, void* indices, void* values) {
  expectFormat(matrix, format);
  matrix.starts.data = addressOf(starts);
  matrix.indices.data = addressOf(indices);
  matrix.values.data = addressOf(values);
}
SERVE(cusparseCsrSetPointers, setArrays, Format::Csr);
SERVE(cusparseCscSetPointers, setArrays, Format::Csc);
SERVE(cusparseCooSetPointers, setArrays, Format::Coo);

void setBatch(Format format, Sparse& matrix, int count, int64_t starts, int64_t indices,
              int64_t values) {
  expectFormat(matrix, format);
  expectSizes({count - 1, starts, indices, values});
  expectStride(starts, format == Format::Csc ? matrix.rows + 1 : matrix.starts.size);
  expectStride(indices, matrix.indices.size);
  expectStride(values, matrix.values.size);
  matrix.count = count;
  matrix.strides = {starts, indices, values};
}
SERVE(cusparseBsrSetStridedBatch, setBatch, Format::Bsr);

void setCsrBatch(Sparse& matrix, int count, int64_t starts, int64_t entries) {
  setBatch(matrix.format == Format::Csc ? Format::Csc : Format::Csr, matrix, count, starts, entries,
           entries);
}
SERVE(cusparseCsrSetStridedBatch, setCsrBatch);

void setCooBatch(Sparse& matrix, int count, int64_t stride) {
  setBatch(Format::Coo, matrix, count, stride, stride, stride);
}
SERVE(cusparseCooSetStridedBatch, setCooBatch);

void getBatch(Sparse& matrix, int* count) { pointee(count) = static_cast<int>(matrix.count); }
SERVE(cusparseSpMatGetStridedBatch, getBatch);

void setAttribute(Sparse& matrix, cusparseSpMatAttribute_t attribute, void* value, size_t size) {
  expect(size == sizeof(int));
  if (choose("attribute", attribute, {true, false})) {
    matrix.triangle = decode(pointee(static_cast<cusparseFillMode_t*>(value)));
  } else {
    matrix.diagonal = decode(pointee(static_cast<cusparseDiagType_t*>(value)));
  }
}
SERVE(cusparseSpMatSetAttribute, setAttribute);

void getAttribute(Sparse& matrix, cusparseSpMatAttribute_t attribute, void* value, size_t size) {
  expect(size == sizeof(int));
  pointee(static_cast<int*>(value)) = static_cast<int>(
      choose("attribute", attribute,
             {matrix.triangle == Triangle::Upper, matrix.diagonal == Diagonal::Unit}));
}
SERVE(cusparseSpMatGetAttribute, getAttribute);

}  // namespace anywarp::math::cusparse
