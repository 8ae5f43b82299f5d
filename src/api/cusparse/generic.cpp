// The operations of the generic API.
#include "api/cusparse/arguments.h"
#include "math/sparse/indexing.h"
#include "math/sparse/products.h"

namespace anywarp::math::cusparse {
namespace {

/// An empty matrix need not have offsets.
SparseMatrix complete(SparseMatrix matrix) {
  if (matrix.indices.size == 0 && matrix.starts.data == 0) {
    matrix.starts.size = 0;
  }
  for (const Vector& it : {matrix.starts, matrix.indices, matrix.values}) {
    array(it.type, reinterpret_cast<void*>(it.data), it.size);
  }
  return matrix;
}

void expectComputable(Type compute, std::initializer_list<Type> operands) {
  for (const Type type : operands) {
    if ((isComplex(type) && !isComplex(compute)) || (isInteger(compute) && !isInteger(type)) ||
        sizeOf(realOf(type)) > sizeOf(realOf(compute))) {
      fail(Status::NotSupported, "the data type {} cannot be computed in {}",
           static_cast<int>(encode(type)), static_cast<int>(encode(compute)));
    }
  }
}

void expectProduct(const auto& a, const auto& b, int64_t rows, int64_t columns) {
  expectSides("the second operand", b.rows(), a.columns());
  expectSides("the result", rows, a.rows());
  expectSides("the result", columns, b.columns());
}

/// One matrix serves all members of a batch.
Operand inBatch(const Dense& matrix, Transpose op, int64_t count) {
  expect(matrix.count == count || matrix.count == 1);
  Operand operand = matrix.after(op);
  operand.matrices.stride = matrix.count > 1 ? operand.matrices.stride : 0;
  return operand;
}

/// Waits for `make(destination)` to count the entries, and gives the matrix that many.
void countEntries(Sparse& matrix, const auto& make) {
  int64_t entries = 0;
  Destination destination{matrix.pattern(), {vector(Type::I64, &entries, 1), true}};
  destination.matrix.indices.size = 0;
  make(destination);
  matrix.setEntries(entries);
}

void expectConvertible(const Dense& dense, const Sparse& sparse) {
  expectSides("the dense matrix", dense.rows(), sparse.rows);
  expectSides("the dense matrix", dense.columns(), sparse.columns);
  expect(dense.type() == sparse.values.type, Status::NotSupported);
}

void expectPlainResult(const Dense& dense, const Sparse& sparse) {
  expectConvertible(dense, sparse);
  if (sparse.format > Format::Coo) {
    fail(Status::NotSupported, "the result must be in CSR, CSC or COO");
  }
}

void expectSparseProduct(const SparseOperand& a, const SparseOperand& b, const Sparse& c) {
  expectProduct(a, b, c.rows, c.columns);
  if (c.format != Format::Csr || a.matrix.values.type != c.values.type ||
      b.matrix.values.type != c.values.type) {
    fail(Status::NotSupported, "the result must be in CSR, and have the operands' type");
  }
}

/// A step is called once without its buffer, to ask for the size. Returns whether this is that.
bool asksForSize(size_t* bytes, const void* buffer) {
  if (buffer == nullptr) {
    reportWorkspace({}, bytes);
  }
  return buffer == nullptr;
}

}  // namespace

void spmm(Handle& handle, Transpose opA, Transpose opB, const void* alpha, Sparse& a, Dense& b,
          const void* beta, Dense& c, Type compute, Unused /*algorithm*/, Unused /*buffer*/) {
  const SparseOperand left{complete(a), opA};
  const Operand right = inBatch(b, opB, c.count);
  expect(a.count == c.count || a.count == 1);
  expectProduct(left, right, c.rows(), c.columns());
  expectComputable(compute, {a.values.type, b.type(), c.type()});
  multiplyByDense(handle.stream, handle.scalar(compute, alpha), left, right,
                  handle.scalar(compute, beta), c, c.count);
}
SERVE(cusparseSpMM, unlessNull(spmm, CUSPARSE_STATUS_INVALID_VALUE));

void spmv(Handle& handle, Transpose op, const void* alpha, Sparse& a, Vector& x, const void* beta,
          Vector& y, Type compute, Unused /*algorithm*/, Unused /*buffer*/) {
  Dense input{asColumn(x)};
  Dense output{asColumn(y)};
  spmm(handle, op, Transpose::No, alpha, a, input, beta, output, compute, {}, {});
}
SERVE(cusparseSpMV, unlessNull(spmv, CUSPARSE_STATUS_INVALID_VALUE));

void sddmm(Handle& handle, Transpose opA, Transpose opB, const void* alpha, Dense& a, Dense& b,
           const void* beta, Sparse& c, Type compute, Unused /*algorithm*/, Unused /*buffer*/) {
  const Operand left = inBatch(a, opA, c.count);
  const Operand right = inBatch(b, opB, c.count);
  expectProduct(left, right, c.rows, c.columns);
  expectComputable(compute, {a.type(), b.type(), c.values.type});
  multiplySampled(handle.stream, handle.scalar(compute, alpha), left, right,
                  handle.scalar(compute, beta), complete(c));
}
SERVE(cusparseSDDMM, unlessNull(sddmm, CUSPARSE_STATUS_INVALID_VALUE));

void preprocess(Handle& /*handle*/, Unused /*opA*/, Unused /*opB*/, Unused /*alpha*/,
                Unused /*matA*/, Unused /*matB*/, Unused /*beta*/, Unused /*matC*/,
                Unused /*compute*/, Unused /*algorithm*/, Unused /*buffer*/) {}
ACCEPT(cusparseSpMM_preprocess, unlessNull(preprocess, CUSPARSE_STATUS_INVALID_VALUE));
ACCEPT(cusparseSDDMM_preprocess, unlessNull(preprocess, CUSPARSE_STATUS_INVALID_VALUE));

void preprocessForVector(Handle& /*handle*/, Unused /*opA*/, Unused /*alpha*/, Unused /*matA*/,
                         Unused /*vecX*/, Unused /*beta*/, Unused /*vecY*/, Unused /*compute*/,
                         Unused /*algorithm*/, Unused /*buffer*/) {}
ACCEPT(cusparseSpMV_preprocess, unlessNull(preprocessForVector, CUSPARSE_STATUS_INVALID_VALUE));

/// A solve needs no schedule, and reads the values as they are then.
void analyzeSolve(Handle& /*handle*/, Transpose opA, Transpose opB, const void* /*alpha*/,
                  Sparse& a, Dense& b, Dense& x, Type compute, Unused /*algorithm*/,
                  ProgressHandle progress, Unused /*buffer*/) {
  expectSides("the triangle", a.columns, a.rows);
  expectProduct(SparseOperand{a, opA}, b.after(opB), x.rows(), x.columns());
  expectComputable(compute, {a.values.type, b.type(), x.type()});
  *progress.progress = {.analyzed = true};
}
SERVE(cusparseSpSM_analysis, unlessNull(analyzeSolve, CUSPARSE_STATUS_INVALID_VALUE));

void analyzeVectorSolve(Handle& handle, Transpose op, const void* alpha, Sparse& a, Vector& b,
                        Vector& x, Type compute, Unused /*algorithm*/, ProgressHandle progress,
                        Unused /*buffer*/) {
  Dense input{asColumn(b)};
  Dense output{asColumn(x)};
  analyzeSolve(handle, op, Transpose::No, alpha, a, input, output, compute, {}, progress, {});
}
SERVE(cusparseSpSV_analysis, unlessNull(analyzeVectorSolve, CUSPARSE_STATUS_INVALID_VALUE));

void solveForMatrix(Handle& handle, Transpose opA, Transpose opB, const void* alpha, Sparse& a,
                    Dense& b, Dense& x, Type compute, Unused /*algorithm*/,
                    ProgressHandle progress) {
  if (!progress->analyzed) {
    fail(Status::InvalidValue, "the analysis has not been run");
  }
  expectSides("the triangle", a.columns, a.rows);
  expectProduct(SparseOperand{a, opA}, b.after(opB), x.rows(), x.columns());
  SparseTriangle triangle{{complete(a), opA}, a.triangle, a.diagonal};
  if (progress->newValues != 0) {
    triangle.operand.matrix.values.data = progress->newValues;
  }
  if (progress->newDiagonal != 0) {
    triangle.newDiagonal = {a.values.type, progress->newDiagonal, a.rows};
  }
  solveSparse(handle.stream, handle.scalar(compute, alpha), triangle, b.after(opB), x, nullptr);
}
SERVE(cusparseSpSM_solve, unlessNull(solveForMatrix, CUSPARSE_STATUS_INVALID_VALUE));

void solveForVector(Handle& handle, Transpose op, const void* alpha, Sparse& a, Vector& b,
                    Vector& x, Type compute, Unused /*algorithm*/, ProgressHandle progress) {
  Dense input{asColumn(b)};
  Dense output{asColumn(x)};
  solveForMatrix(handle, op, Transpose::No, alpha, a, input, output, compute, {}, progress);
}
SERVE(cusparseSpSV_solve, unlessNull(solveForVector, CUSPARSE_STATUS_INVALID_VALUE));

void updateTriangle(Handle& /*handle*/, ProgressHandle progress, void* values, int part) {
  expect(values != nullptr && progress->analyzed);
  const bool onlyDiagonal = choose("part", part, {false, true});
  progress->newValues = onlyDiagonal ? progress->newValues : addressOf(values);
  progress->newDiagonal = onlyDiagonal ? addressOf(values) : 0;
}
SERVE(cusparseSpSV_updateMatrix, unlessNull(updateTriangle, CUSPARSE_STATUS_INVALID_VALUE));
SERVE(cusparseSpSM_updateMatrix, unlessNull(updateTriangle, CUSPARSE_STATUS_INVALID_VALUE));

void estimateProduct(Handle& /*handle*/, Transpose opA, Transpose opB, const void* /*alpha*/,
                     Sparse& a, Sparse& b, const void* /*beta*/, Sparse& c, Type /*compute*/,
                     Unused /*algorithm*/, ProgressHandle /*progress*/, size_t* bytes,
                     void* buffer) {
  expectSparseProduct({a, opA}, {b, opB}, c);
  asksForSize(bytes, buffer);
}
SERVE(cusparseSpGEMM_workEstimation, unlessNull(estimateProduct, CUSPARSE_STATUS_INVALID_VALUE));

void estimateMemory(Handle& handle, Transpose opA, Transpose opB, const void* alpha, Sparse& a,
                    Sparse& b, const void* beta, Sparse& c, Type compute, Unused /*algorithm*/,
                    ProgressHandle progress, float /*chunk*/, size_t* ownBytes, void* buffer,
                    size_t* nextBytes) {
  estimateProduct(handle, opA, opB, alpha, a, b, beta, c, compute, {}, progress, ownBytes, buffer);
  if (nextBytes != nullptr) {
    reportWorkspace({}, nextBytes);
  }
}
SERVE(cusparseSpGEMM_estimateMemory, unlessNull(estimateMemory, CUSPARSE_STATUS_INVALID_VALUE));

void estimateReusedProduct(Handle& handle, Transpose opA, Transpose opB, Sparse& a, Sparse& b,
                           Sparse& c, Unused /*algorithm*/, ProgressHandle progress, size_t* bytes,
                           void* buffer) {
  estimateProduct(handle, opA, opB, nullptr, a, b, nullptr, c, {}, {}, progress, bytes, buffer);
}
SERVE(cusparseSpGEMMreuse_workEstimation,
      unlessNull(estimateReusedProduct, CUSPARSE_STATUS_INVALID_VALUE));

void countProduct(Handle& handle, Transpose opA, Transpose opB, const void* /*alpha*/, Sparse& a,
                  Sparse& b, const void* /*beta*/, Sparse& c, Type /*compute*/,
                  Unused /*algorithm*/, ProgressHandle /*progress*/, size_t* bytes, void* buffer) {
  expectSparseProduct({a, opA}, {b, opB}, c);
  if (!asksForSize(bytes, buffer)) {
    countEntries(c, [&](const Destination& to) {
      multiplySparse(handle.stream, {}, {complete(a.pattern()), opA}, {complete(b.pattern()), opB},
                     {}, to);
    });
  }
}
SERVE(cusparseSpGEMM_compute, unlessNull(countProduct, CUSPARSE_STATUS_INVALID_VALUE));

void countReusedProduct(Handle& handle, Transpose opA, Transpose opB, Sparse& a, Sparse& b,
                        Sparse& c, Unused /*algorithm*/, ProgressHandle progress, size_t* bytes,
                        void* buffer, size_t* moreBytes, void* /*another*/, size_t* lastBytes,
                        void* /*last*/) {
  countProduct(handle, opA, opB, nullptr, a, b, nullptr, c, {}, {}, progress, bytes, buffer);
  if (buffer == nullptr) {
    reportWorkspace({}, moreBytes, lastBytes);
  }
}
SERVE(cusparseSpGEMMreuse_nnz, unlessNull(countReusedProduct, CUSPARSE_STATUS_INVALID_VALUE));

void storeProductPattern(Handle& handle, Transpose opA, Transpose opB, Sparse& a, Sparse& b,
                         Sparse& c, Unused /*algorithm*/, ProgressHandle /*progress*/,
                         size_t* bytes, void* buffer) {
  expectSparseProduct({a, opA}, {b, opB}, c);
  if (!asksForSize(bytes, buffer)) {
    multiplySparse(handle.stream, {}, {complete(a.pattern()), opA}, {complete(b.pattern()), opB},
                   {}, {complete(c.pattern())});
  }
}
SERVE(cusparseSpGEMMreuse_copy, unlessNull(storeProductPattern, CUSPARSE_STATUS_INVALID_VALUE));

void storeProduct(Handle& handle, Transpose opA, Transpose opB, const void* alpha, Sparse& a,
                  Sparse& b, const void* beta, Sparse& c, Type compute, Unused /*algorithm*/,
                  ProgressHandle /*progress*/) {
  expectSparseProduct({a, opA}, {b, opB}, c);
  multiplySparse(handle.stream, handle.scalar(compute, alpha), {complete(a), opA},
                 {complete(b), opB}, handle.scalar(compute, beta), {complete(c)});
}
SERVE(cusparseSpGEMM_copy, unlessNull(storeProduct, CUSPARSE_STATUS_INVALID_VALUE));
SERVE(cusparseSpGEMMreuse_compute, unlessNull(storeProduct, CUSPARSE_STATUS_INVALID_VALUE));

void toDense(Handle& handle, Sparse& from, Dense& to, Unused /*algorithm*/, Unused /*buffer*/) {
  expectConvertible(to, from);
  dispatch(handle.stream, SparseToDense{complete(from), to});
}
SERVE(cusparseSparseToDense, unlessNull(toDense, CUSPARSE_STATUS_INVALID_VALUE));

void countNonzeros(Handle& handle, Dense& from, Sparse& to, Unused /*algorithm*/,
                   Unused /*buffer*/) {
  expectPlainResult(from, to);
  countEntries(to,
               [&](const Destination& it) { dispatch(handle.stream, DenseToSparse{from, it}); });
}
SERVE(cusparseDenseToSparse_analysis, unlessNull(countNonzeros, CUSPARSE_STATUS_INVALID_VALUE));

void toSparse(Handle& handle, Dense& from, Sparse& to, Unused /*algorithm*/, Unused /*buffer*/) {
  expectPlainResult(from, to);
  dispatch(handle.stream, DenseToSparse{from, {complete(to)}});
}
SERVE(cusparseDenseToSparse_convert, unlessNull(toSparse, CUSPARSE_STATUS_INVALID_VALUE));

void gatherVector(Handle& handle, Vector& from, SparseVector& to) {
  expect(from.type == to.values.type && from.size >= to.size);
  dispatch(handle.stream, SparseMove{to, from, false});
}
SERVE(cusparseGather, unlessNull(gatherVector, CUSPARSE_STATUS_INVALID_VALUE));

void scatterVector(Handle& handle, SparseVector& from, Vector& to) {
  expect(from.values.type == to.type && to.size >= from.size);
  dispatch(handle.stream, SparseMove{from, to, true});
}
SERVE(cusparseScatter, unlessNull(scatterVector, CUSPARSE_STATUS_INVALID_VALUE));

void axpby(Handle& handle, const void* alpha, SparseVector& x, const void* beta, Vector& y) {
  expectSides("the dense vector", y.size, x.size);
  expect(x.values.type == y.type, Status::NotSupported);
  const Type type = arithmeticOf(y.type);
  addSparseVector(handle.stream, handle.scalar(type, alpha), x, handle.scalar(type, beta), y);
}
SERVE(cusparseAxpby, unlessNull(axpby, CUSPARSE_STATUS_INVALID_VALUE));

void spvv(Handle& handle, Transpose op, SparseVector& x, Vector& y, void* result, Type compute,
          Unused /*buffer*/) {
  expectSides("the dense vector", y.size, x.size);
  expectComputable(compute, {x.values.type, y.type});
  dotSparse(handle.stream, conjugates(op), x, y, handle.result(compute, result));
}
SERVE(cusparseSpVV, unlessNull(spvv, CUSPARSE_STATUS_INVALID_VALUE));

}  // namespace anywarp::math::cusparse
