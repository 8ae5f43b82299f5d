// We need no workspace from the program, so a query for one only checks its handle and sizes.
#include "api/cusolver/arguments.h"

namespace anywarp::math::cusolver {

void syevdWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*jobz*/, Unused /*uplo*/, int64_t n,
                    Unused /*a*/, int64_t lda, Unused /*w*/, int* size) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSsyevd_bufferSize, cusolverDnDsyevd_bufferSize, cusolverDnCheevd_bufferSize,
           cusolverDnZheevd_bufferSize, syevdWorkspace);

void syevjWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*jobz*/, Unused /*uplo*/, int64_t n,
                    Unused /*a*/, int64_t lda, Unused /*w*/, int* size, Unused /*options*/) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSsyevj_bufferSize, cusolverDnDsyevj_bufferSize, cusolverDnCheevj_bufferSize,
           cusolverDnZheevj_bufferSize, syevjWorkspace);

void syevjBatchedWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*jobz*/, Unused /*uplo*/,
                           int64_t n, Unused /*a*/, int64_t lda, Unused /*w*/, int* size,
                           Unused /*options*/, int64_t batchSize) {
  reportWorkspace({n, lda, batchSize}, size);
}
SERVE_SDCZ(cusolverDnSsyevjBatched_bufferSize, cusolverDnDsyevjBatched_bufferSize,
           cusolverDnCheevjBatched_bufferSize, cusolverDnZheevjBatched_bufferSize,
           syevjBatchedWorkspace);

void syevBatchedTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*jobz*/,
                               Unused /*uplo*/, int64_t n, Unused /*aType*/, Unused /*a*/,
                               int64_t lda, Unused /*wType*/, Unused /*w*/, Unused /*compute*/,
                               size_t* deviceBytes, size_t* hostBytes, int64_t batchSize) {
  reportWorkspace({n, lda, batchSize}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXsyevBatched_bufferSize, syevBatchedTypedWorkspace);

void syevdTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*jobz*/, Unused /*uplo*/,
                         int64_t n, Unused /*aType*/, Unused /*a*/, int64_t lda, Unused /*wType*/,
                         Unused /*w*/, Unused /*compute*/, size_t* deviceBytes, size_t* hostBytes) {
  reportWorkspace({n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXsyevd_bufferSize, syevdTypedWorkspace);

void syevdxWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*jobz*/, Unused /*range*/,
                     Unused /*uplo*/, int64_t n, Unused /*a*/, int64_t lda, Unused /*vl*/,
                     Unused /*vu*/, Unused /*il*/, Unused /*iu*/, Unused /*meig*/, Unused /*w*/,
                     int* size) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSsyevdx_bufferSize, cusolverDnDsyevdx_bufferSize, cusolverDnCheevdx_bufferSize,
           cusolverDnZheevdx_bufferSize, syevdxWorkspace);

void syevdxTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*jobz*/, Unused /*range*/,
                          Unused /*uplo*/, int64_t n, Unused /*aType*/, Unused /*a*/, int64_t lda,
                          Unused /*vl*/, Unused /*vu*/, Unused /*il*/, Unused /*iu*/,
                          Unused /*meig*/, Unused /*wType*/, Unused /*w*/, Unused /*compute*/,
                          size_t* deviceBytes, size_t* hostBytes) {
  reportWorkspace({n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXsyevdx_bufferSize, syevdxTypedWorkspace);

void sygvdWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*itype*/, Unused /*jobz*/,
                    Unused /*uplo*/, int64_t n, Unused /*a*/, int64_t lda, Unused /*b*/,
                    int64_t ldb, Unused /*w*/, int* size) {
  reportWorkspace({n, lda, ldb}, size);
}
SERVE_SDCZ(cusolverDnSsygvd_bufferSize, cusolverDnDsygvd_bufferSize, cusolverDnChegvd_bufferSize,
           cusolverDnZhegvd_bufferSize, sygvdWorkspace);

void sygvjWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*itype*/, Unused /*jobz*/,
                    Unused /*uplo*/, int64_t n, Unused /*a*/, int64_t lda, Unused /*b*/,
                    int64_t ldb, Unused /*w*/, int* size, Unused /*options*/) {
  reportWorkspace({n, lda, ldb}, size);
}
SERVE_SDCZ(cusolverDnSsygvj_bufferSize, cusolverDnDsygvj_bufferSize, cusolverDnChegvj_bufferSize,
           cusolverDnZhegvj_bufferSize, sygvjWorkspace);

void sygvdxWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*itype*/, Unused /*jobz*/,
                     Unused /*range*/, Unused /*uplo*/, int64_t n, Unused /*a*/, int64_t lda,
                     Unused /*b*/, int64_t ldb, Unused /*vl*/, Unused /*vu*/, Unused /*il*/,
                     Unused /*iu*/, Unused /*meig*/, Unused /*w*/, int* size) {
  reportWorkspace({n, lda, ldb}, size);
}
SERVE_SDCZ(cusolverDnSsygvdx_bufferSize, cusolverDnDsygvdx_bufferSize, cusolverDnChegvdx_bufferSize,
           cusolverDnZhegvdx_bufferSize, sygvdxWorkspace);

void geevTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*jobvl*/, Unused /*jobvr*/,
                        int64_t n, Unused /*aType*/, Unused /*a*/, int64_t lda, Unused /*wType*/,
                        Unused /*w*/, Unused /*vlType*/, Unused /*vl*/, Unused /*ldvl*/,
                        Unused /*vrType*/, Unused /*vr*/, Unused /*ldvr*/, Unused /*compute*/,
                        size_t* deviceBytes, size_t* hostBytes) {
  reportWorkspace({n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXgeev_bufferSize, geevTypedWorkspace);

void potrfWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*uplo*/, int64_t n, Unused /*a*/,
                    int64_t lda, int* size) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSpotrf_bufferSize, cusolverDnDpotrf_bufferSize, cusolverDnCpotrf_bufferSize,
           cusolverDnZpotrf_bufferSize, potrfWorkspace);

void potrfTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*uplo*/, int64_t n,
                         Unused /*aType*/, Unused /*a*/, int64_t lda, Unused /*compute*/,
                         size_t* deviceBytes, size_t* hostBytes) {
  reportWorkspace({n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXpotrf_bufferSize, potrfTypedWorkspace);

void potriWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*uplo*/, int64_t n, Unused /*a*/,
                    int64_t lda, int* size) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSpotri_bufferSize, cusolverDnDpotri_bufferSize, cusolverDnCpotri_bufferSize,
           cusolverDnZpotri_bufferSize, potriWorkspace);
SERVE_SDCZ(cusolverDnSlauum_bufferSize, cusolverDnDlauum_bufferSize, cusolverDnClauum_bufferSize,
           cusolverDnZlauum_bufferSize, potriWorkspace);

void trtriTypedWorkspace(Handle& /*handle*/, Unused /*uplo*/, Unused /*diag*/, int64_t n,
                         Unused /*aType*/, Unused /*a*/, int64_t lda, size_t* deviceBytes,
                         size_t* hostBytes) {
  reportWorkspace({n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXtrtri_bufferSize, trtriTypedWorkspace);

void getrfWorkspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t n, Unused /*a*/,
                    int64_t lda, int* size) {
  reportWorkspace({m, n, lda}, size);
}
SERVE_SDCZ(cusolverDnSgetrf_bufferSize, cusolverDnDgetrf_bufferSize, cusolverDnCgetrf_bufferSize,
           cusolverDnZgetrf_bufferSize, getrfWorkspace);

void getrfTypedWorkspace(Handle& /*handle*/, Unused /*options*/, int64_t m, int64_t n,
                         Unused /*aType*/, Unused /*a*/, int64_t lda, Unused /*compute*/,
                         size_t* deviceBytes, size_t* hostBytes) {
  reportWorkspace({m, n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXgetrf_bufferSize, getrfTypedWorkspace);

void sytrfWorkspace(Type /*type*/, Handle& /*handle*/, int64_t n, Unused /*a*/, int64_t lda,
                    int* size) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSsytrf_bufferSize, cusolverDnDsytrf_bufferSize, cusolverDnCsytrf_bufferSize,
           cusolverDnZsytrf_bufferSize, sytrfWorkspace);

void sytriWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*uplo*/, int64_t n, Unused /*a*/,
                    int64_t lda, Unused /*ipiv*/, int* size) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSsytri_bufferSize, cusolverDnDsytri_bufferSize, cusolverDnCsytri_bufferSize,
           cusolverDnZsytri_bufferSize, sytriWorkspace);

void sytrsTypedWorkspace(Handle& /*handle*/, Unused /*uplo*/, int64_t n, int64_t nrhs,
                         Unused /*aType*/, Unused /*a*/, int64_t lda, Unused /*ipiv*/,
                         Unused /*bType*/, Unused /*b*/, int64_t ldb, size_t* deviceBytes,
                         size_t* hostBytes) {
  reportWorkspace({n, nrhs, lda, ldb}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXsytrs_bufferSize, sytrsTypedWorkspace);

void geqrfWorkspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t n, Unused /*a*/,
                    int64_t lda, int* size) {
  reportWorkspace({m, n, lda}, size);
}
SERVE_SDCZ(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize, cusolverDnCgeqrf_bufferSize,
           cusolverDnZgeqrf_bufferSize, geqrfWorkspace);

void geqrfTypedWorkspace(Handle& /*handle*/, Unused /*options*/, int64_t m, int64_t n,
                         Unused /*aType*/, Unused /*a*/, int64_t lda, Unused /*tauType*/,
                         Unused /*tau*/, Unused /*compute*/, size_t* deviceBytes,
                         size_t* hostBytes) {
  reportWorkspace({m, n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXgeqrf_bufferSize, geqrfTypedWorkspace);

void gesvWorkspace(Type /*type*/, Handle& /*handle*/, int64_t n, int64_t nrhs, Unused /*a*/,
                   Unused /*ldda*/, Unused /*pivots*/, Unused /*b*/, Unused /*lddb*/, Unused /*x*/,
                   Unused /*lddx*/, Unused /*work*/, size_t* bytes) {
  reportWorkspace({n, nrhs}, bytes);
}
SERVE_SDCZ(cusolverDnSSgesv_bufferSize, cusolverDnDDgesv_bufferSize, cusolverDnCCgesv_bufferSize,
           cusolverDnZZgesv_bufferSize, gesvWorkspace);
SERVE_SDCZ(cusolverDnSHgesv_bufferSize, cusolverDnDSgesv_bufferSize, cusolverDnCEgesv_bufferSize,
           cusolverDnZCgesv_bufferSize, gesvWorkspace);
SERVE_SDCZ(cusolverDnSBgesv_bufferSize, cusolverDnDHgesv_bufferSize, cusolverDnCKgesv_bufferSize,
           cusolverDnZEgesv_bufferSize, gesvWorkspace);
SERVE_SDCZ(cusolverDnSXgesv_bufferSize, cusolverDnDBgesv_bufferSize, cusolverDnCYgesv_bufferSize,
           cusolverDnZKgesv_bufferSize, gesvWorkspace);
SERVE(cusolverDnDXgesv_bufferSize, gesvWorkspace, Type::F64);
SERVE(cusolverDnZYgesv_bufferSize, gesvWorkspace, Type::C64);

void gelsWorkspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t n, int64_t nrhs,
                   Unused /*a*/, Unused /*ldda*/, Unused /*b*/, Unused /*lddb*/, Unused /*x*/,
                   Unused /*lddx*/, Unused /*work*/, size_t* bytes) {
  reportWorkspace({m, n, nrhs}, bytes);
}
SERVE_SDCZ(cusolverDnSSgels_bufferSize, cusolverDnDDgels_bufferSize, cusolverDnCCgels_bufferSize,
           cusolverDnZZgels_bufferSize, gelsWorkspace);
SERVE_SDCZ(cusolverDnSHgels_bufferSize, cusolverDnDSgels_bufferSize, cusolverDnCEgels_bufferSize,
           cusolverDnZCgels_bufferSize, gelsWorkspace);
SERVE_SDCZ(cusolverDnSBgels_bufferSize, cusolverDnDHgels_bufferSize, cusolverDnCKgels_bufferSize,
           cusolverDnZEgels_bufferSize, gelsWorkspace);
SERVE_SDCZ(cusolverDnSXgels_bufferSize, cusolverDnDBgels_bufferSize, cusolverDnCYgels_bufferSize,
           cusolverDnZKgels_bufferSize, gelsWorkspace);
SERVE(cusolverDnDXgels_bufferSize, gelsWorkspace, Type::F64);
SERVE(cusolverDnZYgels_bufferSize, gelsWorkspace, Type::C64);

void orgqrWorkspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t n, int64_t k,
                    Unused /*a*/, int64_t lda, Unused /*tau*/, int* size) {
  reportWorkspace({m, n, k, lda}, size);
}
SERVE_SDCZ(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize, cusolverDnCungqr_bufferSize,
           cusolverDnZungqr_bufferSize, orgqrWorkspace);

void ormqrWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*side*/, Unused /*trans*/, int64_t m,
                    int64_t n, int64_t k, Unused /*a*/, int64_t lda, Unused /*tau*/, Unused /*c*/,
                    int64_t ldc, int* size) {
  reportWorkspace({m, n, k, lda, ldc}, size);
}
SERVE_SDCZ(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize, cusolverDnCunmqr_bufferSize,
           cusolverDnZunmqr_bufferSize, ormqrWorkspace);

void sytrdWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*uplo*/, int64_t n, Unused /*a*/,
                    int64_t lda, Unused /*d*/, Unused /*e*/, Unused /*tau*/, int* size) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSsytrd_bufferSize, cusolverDnDsytrd_bufferSize, cusolverDnChetrd_bufferSize,
           cusolverDnZhetrd_bufferSize, sytrdWorkspace);

void orgtrWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*uplo*/, int64_t n, Unused /*a*/,
                    int64_t lda, Unused /*tau*/, int* size) {
  reportWorkspace({n, lda}, size);
}
SERVE_SDCZ(cusolverDnSorgtr_bufferSize, cusolverDnDorgtr_bufferSize, cusolverDnCungtr_bufferSize,
           cusolverDnZungtr_bufferSize, orgtrWorkspace);

void ormtrWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*side*/, Unused /*uplo*/,
                    Unused /*trans*/, int64_t m, int64_t n, Unused /*a*/, int64_t lda,
                    Unused /*tau*/, Unused /*c*/, int64_t ldc, int* size) {
  reportWorkspace({m, n, lda, ldc}, size);
}
SERVE_SDCZ(cusolverDnSormtr_bufferSize, cusolverDnDormtr_bufferSize, cusolverDnCunmtr_bufferSize,
           cusolverDnZunmtr_bufferSize, ormtrWorkspace);

void gebrdWorkspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t n, int* size) {
  reportWorkspace({m, n}, size);
}
SERVE_SDCZ(cusolverDnSgebrd_bufferSize, cusolverDnDgebrd_bufferSize, cusolverDnCgebrd_bufferSize,
           cusolverDnZgebrd_bufferSize, gebrdWorkspace);

void orgbrWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*side*/, int64_t m, int64_t n,
                    int64_t k, Unused /*a*/, int64_t lda, Unused /*tau*/, int* size) {
  reportWorkspace({m, n, k, lda}, size);
}
SERVE_SDCZ(cusolverDnSorgbr_bufferSize, cusolverDnDorgbr_bufferSize, cusolverDnCungbr_bufferSize,
           cusolverDnZungbr_bufferSize, orgbrWorkspace);

void larftTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*direct*/,
                         Unused /*storev*/, int64_t n, int64_t k, Unused /*vType*/, Unused /*v*/,
                         Unused /*ldv*/, Unused /*tauType*/, Unused /*tau*/, Unused /*tType*/,
                         Unused /*t*/, Unused /*ldt*/, Unused /*compute*/, size_t* deviceBytes,
                         size_t* hostBytes) {
  reportWorkspace({n, k}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXlarft_bufferSize, larftTypedWorkspace);

void gesvdWorkspace(Type /*type*/, Handle& /*handle*/, int64_t m, int64_t n, int* size) {
  reportWorkspace({m, n}, size);
}
SERVE_SDCZ(cusolverDnSgesvd_bufferSize, cusolverDnDgesvd_bufferSize, cusolverDnCgesvd_bufferSize,
           cusolverDnZgesvd_bufferSize, gesvdWorkspace);

void gesvdTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*jobu*/, Unused /*jobvt*/,
                         int64_t m, int64_t n, Unused /*aType*/, Unused /*a*/, int64_t lda,
                         Unused /*sType*/, Unused /*s*/, Unused /*uType*/, Unused /*u*/,
                         Unused /*ldu*/, Unused /*vtType*/, Unused /*vt*/, Unused /*ldvt*/,
                         Unused /*compute*/, size_t* deviceBytes, size_t* hostBytes) {
  reportWorkspace({m, n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXgesvd_bufferSize, gesvdTypedWorkspace);

void gesvdjWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*jobz*/, Unused /*econ*/, int64_t m,
                     int64_t n, Unused /*a*/, int64_t lda, Unused /*s*/, Unused /*u*/,
                     Unused /*ldu*/, Unused /*v*/, Unused /*ldv*/, int* size, Unused /*options*/) {
  reportWorkspace({m, n, lda}, size);
}
SERVE_SDCZ(cusolverDnSgesvdj_bufferSize, cusolverDnDgesvdj_bufferSize, cusolverDnCgesvdj_bufferSize,
           cusolverDnZgesvdj_bufferSize, gesvdjWorkspace);

void gesvdjBatchedWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*jobz*/, int64_t m,
                            int64_t n, Unused /*a*/, int64_t lda, Unused /*s*/, Unused /*u*/,
                            Unused /*ldu*/, Unused /*v*/, Unused /*ldv*/, int* size,
                            Unused /*options*/, int64_t batchSize) {
  reportWorkspace({m, n, lda, batchSize}, size);
}
SERVE_SDCZ(cusolverDnSgesvdjBatched_bufferSize, cusolverDnDgesvdjBatched_bufferSize,
           cusolverDnCgesvdjBatched_bufferSize, cusolverDnZgesvdjBatched_bufferSize,
           gesvdjBatchedWorkspace);

void gesvdpTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*jobz*/, Unused /*econ*/,
                          int64_t m, int64_t n, Unused /*aType*/, Unused /*a*/, int64_t lda,
                          Unused /*sType*/, Unused /*s*/, Unused /*uType*/, Unused /*u*/,
                          Unused /*ldu*/, Unused /*vType*/, Unused /*v*/, Unused /*ldv*/,
                          Unused /*compute*/, size_t* deviceBytes, size_t* hostBytes) {
  reportWorkspace({m, n, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXgesvdp_bufferSize, gesvdpTypedWorkspace);

void gesvdaStridedBatchedWorkspace(Type /*type*/, Handle& /*handle*/, Unused /*jobz*/,
                                   Unused /*rank*/, int64_t m, int64_t n, Unused /*a*/, int64_t lda,
                                   Unused /*strideA*/, Unused /*s*/, Unused /*strideS*/,
                                   Unused /*u*/, Unused /*ldu*/, Unused /*strideU*/, Unused /*v*/,
                                   Unused /*ldv*/, Unused /*strideV*/, int* size,
                                   int64_t batchSize) {
  reportWorkspace({m, n, lda, batchSize}, size);
}
SERVE_SDCZ(cusolverDnSgesvdaStridedBatched_bufferSize, cusolverDnDgesvdaStridedBatched_bufferSize,
           cusolverDnCgesvdaStridedBatched_bufferSize, cusolverDnZgesvdaStridedBatched_bufferSize,
           gesvdaStridedBatchedWorkspace);

void gesvdrTypedWorkspace(Handle& /*handle*/, Unused /*options*/, Unused /*jobu*/, Unused /*jobv*/,
                          int64_t m, int64_t n, int64_t k, Unused /*p*/, Unused /*niters*/,
                          Unused /*aType*/, Unused /*a*/, int64_t lda, Unused /*srandType*/,
                          Unused /*srand*/, Unused /*urandType*/, Unused /*urand*/,
                          Unused /*ldUrand*/, Unused /*vrandType*/, Unused /*vrand*/,
                          Unused /*ldVrand*/, Unused /*compute*/, size_t* deviceBytes,
                          size_t* hostBytes) {
  reportWorkspace({m, n, k, lda}, deviceBytes, hostBytes);
}
SERVE(cusolverDnXgesvdr_bufferSize, gesvdrTypedWorkspace);

}  // namespace anywarp::math::cusolver
