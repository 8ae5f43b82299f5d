// We need no workspace from the program, so a query for one only checks its handle and sizes.
#include "api/cusparse/arguments.h"

namespace anywarp::math::cusparse {

void coosortWorkspace(Handle& /*handle*/, int64_t m, int64_t n, int64_t nnz, Unused /*cooRowsA*/,
                      Unused /*cooColsA*/, size_t* bytes) {
  reportWorkspace({m, n, nnz}, bytes);
}
SERVE(cusparseXcoosort_bufferSizeExt, coosortWorkspace);

void csrsortWorkspace(Handle& /*handle*/, int64_t m, int64_t n, int64_t nnz, Unused /*startsA*/,
                      Unused /*indicesA*/, size_t* bytes) {
  reportWorkspace({m, n, nnz}, bytes);
}
SERVE(cusparseXcsrsort_bufferSizeExt, csrsortWorkspace);
SERVE(cusparseXcscsort_bufferSizeExt, csrsortWorkspace);

void csr2cscWorkspace(Handle& /*handle*/, int64_t m, int64_t n, int64_t nnz, Unused /*values*/,
                      Unused /*starts*/, Unused /*indices*/, Unused /*cscVal*/,
                      Unused /*cscColPtr*/, Unused /*cscRowInd*/, Unused /*valType*/,
                      Unused /*copyValues*/, Unused /*idxBase*/, Unused /*algorithm*/,
                      size_t* bytes) {
  reportWorkspace({m, n, nnz}, bytes);
}
SERVE(cusparseCsr2cscEx2_bufferSize, unlessNull(csr2cscWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void csrgeam2Workspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t n, Unused /*alpha*/,
                       Unused /*descrA*/, Unused /*nnzA*/, Unused /*valuesA*/, Unused /*startsA*/,
                       Unused /*indicesA*/, Unused /*beta*/, Unused /*descrB*/, Unused /*nnzB*/,
                       Unused /*valuesB*/, Unused /*startsB*/, Unused /*indicesB*/,
                       Unused /*descrC*/, Unused /*valuesC*/, Unused /*startsC*/,
                       Unused /*indicesC*/, size_t* bytes) {
  reportWorkspace({m, n}, bytes);
}
SERVE_SDCZ(cusparseScsrgeam2_bufferSizeExt, cusparseDcsrgeam2_bufferSizeExt,
           cusparseCcsrgeam2_bufferSizeExt, cusparseZcsrgeam2_bufferSizeExt, csrgeam2Workspace);

void spmmWorkspace(Handle& /*handle*/, Unused /*opA*/, Unused /*opB*/, Unused /*alpha*/,
                   Unused /*matA*/, Unused /*matB*/, Unused /*beta*/, Unused /*matC*/,
                   Unused /*compute*/, Unused /*algorithm*/, size_t* bytes) {
  reportWorkspace({}, bytes);
}
SERVE(cusparseSpMM_bufferSize, unlessNull(spmmWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void spmvWorkspace(Handle& /*handle*/, Unused /*opA*/, Unused /*alpha*/, Unused /*matA*/,
                   Unused /*vecX*/, Unused /*beta*/, Unused /*vecY*/, Unused /*compute*/,
                   Unused /*algorithm*/, size_t* bytes) {
  reportWorkspace({}, bytes);
}
SERVE(cusparseSpMV_bufferSize, unlessNull(spmvWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void sddmmWorkspace(Handle& /*handle*/, Unused /*opA*/, Unused /*opB*/, Unused /*alpha*/,
                    Unused /*matA*/, Unused /*matB*/, Unused /*beta*/, Unused /*matC*/,
                    Unused /*compute*/, Unused /*algorithm*/, size_t* bytes) {
  reportWorkspace({}, bytes);
}
SERVE(cusparseSDDMM_bufferSize, unlessNull(sddmmWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void spsmWorkspace(Handle& /*handle*/, Unused /*opA*/, Unused /*opB*/, Unused /*alpha*/,
                   Unused /*matA*/, Unused /*matB*/, Unused /*matC*/, Unused /*compute*/,
                   Unused /*algorithm*/, Unused /*spsmDescr*/, size_t* bytes) {
  reportWorkspace({}, bytes);
}
SERVE(cusparseSpSM_bufferSize, unlessNull(spsmWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void spsvWorkspace(Handle& /*handle*/, Unused /*opA*/, Unused /*alpha*/, Unused /*matA*/,
                   Unused /*vecX*/, Unused /*vecY*/, Unused /*compute*/, Unused /*algorithm*/,
                   Unused /*spsvDescr*/, size_t* bytes) {
  reportWorkspace({}, bytes);
}
SERVE(cusparseSpSV_bufferSize, unlessNull(spsvWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void sparseToDenseWorkspace(Handle& /*handle*/, Unused /*matA*/, Unused /*matB*/,
                            Unused /*algorithm*/, size_t* bytes) {
  reportWorkspace({}, bytes);
}
SERVE(cusparseSparseToDense_bufferSize,
      unlessNull(sparseToDenseWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void denseToSparseWorkspace(Handle& /*handle*/, Unused /*matA*/, Unused /*matB*/,
                            Unused /*algorithm*/, size_t* bytes) {
  reportWorkspace({}, bytes);
}
SERVE(cusparseDenseToSparse_bufferSize,
      unlessNull(denseToSparseWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void spvvWorkspace(Handle& /*handle*/, Unused /*opX*/, Unused /*vecX*/, Unused /*vecY*/,
                   Unused /*result*/, Unused /*compute*/, size_t* bytes) {
  reportWorkspace({}, bytes);
}
SERVE(cusparseSpVV_bufferSize, unlessNull(spvvWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

template <typename Size>
void bsrsm2Workspace(Type /*type*/, Handle& /*handle*/, Unused /*dirA*/, Unused /*transA*/,
                     Unused /*transXY*/, Unused /*mb*/, int64_t n, Unused /*nnzb*/,
                     Unused /*descrA*/, Unused /*values*/, Unused /*starts*/, Unused /*indices*/,
                     Unused /*blockSize*/, Unused /*info*/, Size* bytes) {
  reportWorkspace({n}, bytes);
}
SERVE_SDCZ(cusparseSbsrsm2_bufferSize, cusparseDbsrsm2_bufferSize, cusparseCbsrsm2_bufferSize,
           cusparseZbsrsm2_bufferSize, bsrsm2Workspace<int>);
SERVE_SDCZ(cusparseSbsrsm2_bufferSizeExt, cusparseDbsrsm2_bufferSizeExt,
           cusparseCbsrsm2_bufferSizeExt, cusparseZbsrsm2_bufferSizeExt, bsrsm2Workspace<size_t>);

template <typename Size>
void bsrsv2Workspace(Type /*type*/, Handle& /*handle*/, Unused /*dirA*/, Unused /*transA*/,
                     Unused /*mb*/, Unused /*nnzb*/, Unused /*descrA*/, Unused /*valuesA*/,
                     Unused /*startsA*/, Unused /*indicesA*/, Unused /*blockDim*/, Unused /*info*/,
                     Size* bytes) {
  reportWorkspace({}, bytes);
}
SERVE_SDCZ(cusparseSbsrsv2_bufferSize, cusparseDbsrsv2_bufferSize, cusparseCbsrsv2_bufferSize,
           cusparseZbsrsv2_bufferSize, bsrsv2Workspace<int>);
SERVE_SDCZ(cusparseSbsrsv2_bufferSizeExt, cusparseDbsrsv2_bufferSizeExt,
           cusparseCbsrsv2_bufferSizeExt, cusparseZbsrsv2_bufferSizeExt, bsrsv2Workspace<size_t>);

template <typename Size>
void bsrilu02Workspace(Type /*type*/, Handle& /*handle*/, Unused /*dirA*/, Unused /*mb*/,
                       Unused /*nnzb*/, Unused /*descrA*/, Unused /*values*/, Unused /*starts*/,
                       Unused /*indices*/, Unused /*blockDim*/, Unused /*info*/, Size* bytes) {
  reportWorkspace({}, bytes);
}
SERVE_SDCZ(cusparseSbsrilu02_bufferSize, cusparseDbsrilu02_bufferSize, cusparseCbsrilu02_bufferSize,
           cusparseZbsrilu02_bufferSize, bsrilu02Workspace<int>);
SERVE_SDCZ(cusparseSbsric02_bufferSize, cusparseDbsric02_bufferSize, cusparseCbsric02_bufferSize,
           cusparseZbsric02_bufferSize, bsrilu02Workspace<int>);
SERVE_SDCZ(cusparseSbsrilu02_bufferSizeExt, cusparseDbsrilu02_bufferSizeExt,
           cusparseCbsrilu02_bufferSizeExt, cusparseZbsrilu02_bufferSizeExt,
           bsrilu02Workspace<size_t>);
SERVE_SDCZ(cusparseSbsric02_bufferSizeExt, cusparseDbsric02_bufferSizeExt,
           cusparseCbsric02_bufferSizeExt, cusparseZbsric02_bufferSizeExt,
           bsrilu02Workspace<size_t>);

template <typename Size>
void csrilu02Workspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t nnz, Unused /*descrA*/,
                       Unused /*valuesA*/, Unused /*startsA*/, Unused /*indicesA*/, Unused /*info*/,
                       Size* bytes) {
  reportWorkspace({m, nnz}, bytes);
}
SERVE_SDCZ(cusparseScsrilu02_bufferSize, cusparseDcsrilu02_bufferSize, cusparseCcsrilu02_bufferSize,
           cusparseZcsrilu02_bufferSize, csrilu02Workspace<int>);
SERVE_SDCZ(cusparseScsric02_bufferSize, cusparseDcsric02_bufferSize, cusparseCcsric02_bufferSize,
           cusparseZcsric02_bufferSize, csrilu02Workspace<int>);
SERVE_SDCZ(cusparseScsrilu02_bufferSizeExt, cusparseDcsrilu02_bufferSizeExt,
           cusparseCcsrilu02_bufferSizeExt, cusparseZcsrilu02_bufferSizeExt,
           csrilu02Workspace<size_t>);
SERVE_SDCZ(cusparseScsric02_bufferSizeExt, cusparseDcsric02_bufferSizeExt,
           cusparseCcsric02_bufferSizeExt, cusparseZcsric02_bufferSizeExt,
           csrilu02Workspace<size_t>);

void gtsv2Workspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t n, Unused /*dl*/,
                    Unused /*d*/, Unused /*du*/, Unused /*b*/, int64_t ldb, size_t* bytes) {
  reportWorkspace({m, n, ldb}, bytes);
}
SERVE_SDCZ(cusparseSgtsv2_bufferSizeExt, cusparseDgtsv2_bufferSizeExt, cusparseCgtsv2_bufferSizeExt,
           cusparseZgtsv2_bufferSizeExt, gtsv2Workspace);
SERVE_SDCZ(cusparseSgtsv2_nopivot_bufferSizeExt, cusparseDgtsv2_nopivot_bufferSizeExt,
           cusparseCgtsv2_nopivot_bufferSizeExt, cusparseZgtsv2_nopivot_bufferSizeExt,
           gtsv2Workspace);

void gtsv2StridedBatchWorkspace(Type /*type*/, Handle& /*handle*/, int64_t m, Unused /*dl*/,
                                Unused /*d*/, Unused /*du*/, Unused /*x*/, Unused /*batchCount*/,
                                Unused /*batchStride*/, size_t* bytes) {
  reportWorkspace({m}, bytes);
}
SERVE_SDCZ(cusparseSgtsv2StridedBatch_bufferSizeExt, cusparseDgtsv2StridedBatch_bufferSizeExt,
           cusparseCgtsv2StridedBatch_bufferSizeExt, cusparseZgtsv2StridedBatch_bufferSizeExt,
           gtsv2StridedBatchWorkspace);

void gtsvInterleavedBatchWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*algorithm*/,
                                   int64_t m, Unused /*dl*/, Unused /*d*/, Unused /*du*/,
                                   Unused /*x*/, Unused /*batchCount*/, size_t* bytes) {
  reportWorkspace({m}, bytes);
}
SERVE_SDCZ(cusparseSgtsvInterleavedBatch_bufferSizeExt, cusparseDgtsvInterleavedBatch_bufferSizeExt,
           cusparseCgtsvInterleavedBatch_bufferSizeExt, cusparseZgtsvInterleavedBatch_bufferSizeExt,
           unlessNull(gtsvInterleavedBatchWorkspace, CUSPARSE_STATUS_INVALID_VALUE));

void gpsvInterleavedBatchWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*algorithm*/,
                                   int64_t m, Unused /*ds*/, Unused /*dl*/, Unused /*d*/,
                                   Unused /*du*/, Unused /*dw*/, Unused /*x*/,
                                   Unused /*batchCount*/, size_t* bytes) {
  reportWorkspace({m}, bytes);
}
SERVE_SDCZ(cusparseSgpsvInterleavedBatch_bufferSizeExt, cusparseDgpsvInterleavedBatch_bufferSizeExt,
           cusparseCgpsvInterleavedBatch_bufferSizeExt, cusparseZgpsvInterleavedBatch_bufferSizeExt,
           gpsvInterleavedBatchWorkspace);

}  // namespace anywarp::math::cusparse
