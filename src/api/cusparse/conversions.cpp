// The older functions that make a matrix or move its indices. They are not told how large a result
// is: the program has asked for that first.
#include "api/cusparse/arguments.h"
#include "math/sparse/indexing.h"

namespace anywarp::math::cusparse {
namespace {

constexpr int64_t kAsManyAsNeeded = INT32_MAX;

Destination counted(const Handle& handle, const SparseMatrix& matrix, int* count) {
  return {matrix, count != nullptr ? handle.result(Type::I32, count) : Result{}};
}

int64_t blocksOf(int64_t size, int64_t side) {
  expectSizes({size, side - 1});
  return (size + side - 1) / side;
}

/// Waits to read it from the last offset.
int64_t entriesOf(const Handle& handle, const Properties& properties, int64_t rows,
                  const int* starts) {
  expectSizes({rows});
  int end = 0;
  handle.stream.copyToHost(integers(starts, rows + 1).slice(rows, 1), &end);
  return end - properties.base;
}

}  // namespace

void identityPermutation(Handle& handle, int size, int* permutation) {
  dispatch(handle.stream, IdentityPermutation{integers(permutation, size)});
}
SERVE(cusparseCreateIdentityPermutation, identityPermutation);

void coo2csr(Handle& handle, const int* indices, int entries, int64_t rows, int* starts,
             int64_t base) {
  expectSizes({rows});
  dispatch(handle.stream,
           IndexCompression{integers(indices, entries), integers(starts, rows + 1), base});
}
SERVE(cusparseXcoo2csr, coo2csr);

void csr2coo(Handle& handle, const int* starts, int entries, int64_t rows, int* indices,
             int64_t base) {
  expectSizes({rows});
  dispatch(handle.stream,
           IndexExpansion{integers(starts, rows + 1), integers(indices, entries), base});
}
SERVE(cusparseXcsr2coo, csr2coo);

void sortCoo(bool byRows, Handle& handle, int m, int n, int entries, int* rows, int* columns,
             int* permutation, Unused /*buffer*/) {
  expectSizes({m, n});
  dispatch(handle.stream, PairSort{integers(byRows ? rows : columns, entries),
                                   integers(byRows ? columns : rows, entries),
                                   vector(Type::I32, permutation, entries)});
}
SERVE(cusparseXcoosortByRow, sortCoo, true);
SERVE(cusparseXcoosortByColumn, sortCoo, false);

void sortCompressed(bool byRows, Handle& handle, int64_t m, int64_t n, int entries,
                    Properties& properties, const int* starts, int* indices, int* permutation,
                    Unused /*buffer*/) {
  expectSizes({m, n});
  dispatch(handle.stream,
           RowSort{integers(starts, (byRows ? m : n) + 1), properties.base,
                   integers(indices, entries), vector(Type::I32, permutation, entries)});
}
SERVE(cusparseXcsrsort, sortCompressed, true);
SERVE(cusparseXcscsort, sortCompressed, false);

void csr2csc(Handle& handle, int m, int n, int entries, const void* values, const int* starts,
             const int* indices, void* cscValues, const int* cscStarts, const int* cscIndices,
             Type type, cusparseAction_t action, int64_t base, Unused /*algorithm*/,
             Unused /*buffer*/) {
  const bool numeric = choose("action", action, {false, true});
  SparseMatrix to = legacyMatrix(type, {.base = base}, n, m,
                                 {numeric ? cscValues : nullptr, cscStarts, cscIndices, entries});
  to.format = Format::Csc;
  std::swap(to.rows, to.columns);
  dispatch(handle.stream,
           SparseConversion{legacyMatrix(type, {.base = base}, m, n,
                                         {numeric ? values : nullptr, starts, indices, entries}),
                            {to}});
}
SERVE(cusparseCsr2cscEx2, unlessNull(csr2csc, CUSPARSE_STATUS_INVALID_VALUE));

void countDense(Type type, Handle& handle, bool byRows, int m, int n, Properties& /*properties*/,
                const void* a, int leading, int* counts, int* total) {
  Destination to = counted(handle, {byRows ? Format::Csr : Format::Csc}, total);
  to.rowCounts = integers(counts, byRows ? m : n);
  dispatch(handle.stream, DenseToSparse{{{matrix(type, a, m, n, leading)}}, to});
}
SERVE_SDCZ(cusparseSnnz, cusparseDnnz, cusparseCnnz, cusparseZnnz, countDense);

void countKept(Type type, Handle& handle, int m, Properties& properties, const void* values,
               const int* starts, int* counts, int* total, Tolerance tolerance) {
  expect(tolerance.value >= 0);
  countLarger(handle.stream,
              legacyMatrix(type, properties, m, 0,
                           {values, starts, nullptr, entriesOf(handle, properties, m, starts)}),
              tolerance.value, integers(counts, m), handle.result(Type::I32, total));
}
SERVE_SDCZ(cusparseSnnz_compress, cusparseDnnz_compress, cusparseCnnz_compress,
           cusparseZnnz_compress, countKept);

void compress(Type type, Handle& handle, int m, int n, Properties& properties, const void* values,
              const int* indices, const int* starts, int entries, const int* /*counts*/,
              void* keptValues, const int* keptIndices, const int* keptStarts,
              Tolerance tolerance) {
  expect(tolerance.value >= 0);
  dropEntries(
      handle.stream, legacyMatrix(type, properties, m, n, {values, starts, indices, entries}),
      {legacyMatrix(type, properties, m, n, {keptValues, keptStarts, keptIndices, entries})},
      tolerance.value);
}
SERVE_SDCZ(cusparseScsr2csr_compress, cusparseDcsr2csr_compress, cusparseCcsr2csr_compress,
           cusparseZcsr2csr_compress, compress);

void countBlocks(Handle& handle, bool byRows, int m, int n, Properties& from, const int* starts,
                 const int* indices, int side, Properties& to, const int* blockStarts, int* total) {
  dispatch(
      handle.stream,
      SparseConversion{legacyMatrix(Type::F32, from, m, n,
                                    {nullptr, starts, indices, entriesOf(handle, from, m, starts)}),
                       counted(handle,
                               legacyMatrix(Type::F32, to, blocksOf(m, side), blocksOf(n, side),
                                            {nullptr, blockStarts, nullptr, 0}, {{side, byRows}}),
                               total)});
}
SERVE(cusparseXcsr2bsrNnz, countBlocks);

void csr2bsr(Type type, Handle& handle, bool byRows, int m, int n, Properties& from,
             const void* values, const int* starts, const int* indices, int side, Properties& to,
             void* blockValues, const int* blockStarts, const int* blockIndices) {
  const int64_t entries = entriesOf(handle, from, m, starts);
  dispatch(handle.stream,
           SparseConversion{legacyMatrix(type, from, m, n, {values, starts, indices, entries}),
                            {legacyMatrix(type, to, blocksOf(m, side), blocksOf(n, side),
                                          {blockValues, blockStarts, blockIndices, entries},
                                          {{side, byRows}})}});
}
SERVE_SDCZ(cusparseScsr2bsr, cusparseDcsr2bsr, cusparseCcsr2bsr, cusparseZcsr2bsr, csr2bsr);

void bsr2csr(Type type, Handle& handle, bool byRows, int m, int n, Properties& from,
             const void* blockValues, const int* blockStarts, const int* blockIndices, int side,
             Properties& to, void* values, const int* starts, const int* indices) {
  const SparseMatrix blocks = legacyMatrix(
      type, from, m, n,
      {blockValues, blockStarts, blockIndices, entriesOf(handle, from, m, blockStarts)},
      {{side, byRows}});
  dispatch(handle.stream,
           SparseConversion{blocks,
                            {legacyMatrix(type, to, blocks.rows, blocks.columns,
                                          {values, starts, indices, kAsManyAsNeeded})}});
}
SERVE_SDCZ(cusparseSbsr2csr, cusparseDbsr2csr, cusparseCbsr2csr, cusparseZbsr2csr, bsr2csr);

void countSum(Handle& handle, int m, int n, Properties& a, int aEntries, const int* aStarts,
              const int* aIndices, Properties& b, int bEntries, const int* bStarts,
              const int* bIndices, Properties& c, const int* starts, int* total,
              Unused /*workspace*/) {
  addSparse(handle.stream, {}, legacyMatrix(Type::F32, a, m, n, {{}, aStarts, aIndices, aEntries}),
            {}, legacyMatrix(Type::F32, b, m, n, {{}, bStarts, bIndices, bEntries}),
            counted(handle, legacyMatrix(Type::F32, c, m, n, {{}, starts, {}, 0}), total));
}
SERVE(cusparseXcsrgeam2Nnz, countSum);

void storeSum(Type type, Handle& handle, int m, int n, const void* alpha, Properties& a,
              int aEntries, const void* aValues, const int* aStarts, const int* aIndices,
              const void* beta, Properties& b, int bEntries, const void* bValues,
              const int* bStarts, const int* bIndices, Properties& c, void* values,
              const int* starts, const int* indices, Unused /*buffer*/) {
  addSparse(handle.stream, handle.scalar(type, alpha),
            legacyMatrix(type, a, m, n, {aValues, aStarts, aIndices, aEntries}),
            handle.scalar(type, beta),
            legacyMatrix(type, b, m, n, {bValues, bStarts, bIndices, bEntries}),
            {legacyMatrix(type, c, m, n, {values, starts, indices, kAsManyAsNeeded})});
}
SERVE_SDCZ(cusparseScsrgeam2, cusparseDcsrgeam2, cusparseCcsrgeam2, cusparseZcsrgeam2, storeSum);

}  // namespace anywarp::math::cusparse
