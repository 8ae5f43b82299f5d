#include "api/cusolver/arguments.h"
#include "math/solver/spectral.h"

namespace anywarp::math::cusolver {
namespace {

Matrices gapless(const Matrix& first) { return {first, first.leading * first.columns}; }

/// Without vectors. The Jacobi functions report a failure as the shorter side plus one.
SingularProblem singular(const Matrix& a, void* s, Integers info, int64_t count, bool jacobi) {
  const int64_t rank = a.shorterSide();
  return {.a = gapless(a),
          .values = gapless({realOf(a.type), addressOf(s), rank, 1, rank}),
          .u = {{a.type}},
          .v = {{{a.type}}},
          .info = info.vector(count),
          .failureCode = static_cast<int>(jacobi ? rank + 1 : std::max<int64_t>(rank - 1, 1))};
}

Matrices vectorsIn(Type type, void* data, Given rows, int64_t columns, Given leading) {
  return gapless(matrix(type, data, rows, Given{columns}, leading));
}

void expectLetter(Given job, std::string_view letters) {
  if (letters.find(static_cast<char>(job.value)) == std::string_view::npos) {
    rejectArgument(job.position, formatted("it is none of the letters {}", letters));
  }
}

SingularProblem withVectors(Type type, bool vectors, bool economical, Given m, Given n, void* a,
                            Given lda, void* s, void* u, Given ldu, void* v, Given ldv,
                            Integers info, int64_t count) {
  SingularProblem problem = singular(matrix(type, a, m, n, lda), s, info, count, true);
  if (vectors) {
    const int64_t rank = std::min(m.value, n.value);
    problem.u = vectorsIn(type, u, m, economical ? rank : m.value, ldu);
    problem.v = {vectorsIn(type, v, n, economical ? rank : n.value, ldv)};
  }
  return problem;
}

}  // namespace

void gesvd(Type type, Handle& handle, Given jobU, Given jobV, Given m, Given n, void* a, Given lda,
           void* s, void* u, Given ldu, void* vt, Given ldvt, Unused /*work*/, Unused /*lwork*/,
           Unused /*rwork*/, Info info) {
  expectLetter(jobU, "ASON");
  expectLetter(jobV, jobU == 'O' ? "ASN" : "ASON");
  SingularProblem problem = singular(matrix(type, a, m, n, lda), s, info, 1, false);
  const int64_t rank = problem.values.first.rows;
  if (jobU != 'N') {
    problem.u = vectorsIn(type, jobU == 'O' ? a : u, m, jobU == 'A' ? m.value : rank,
                          jobU == 'O' ? lda : ldu);
  }
  if (jobV != 'N') {
    problem.v = {vectorsIn(type, jobV == 'O' ? a : vt, {jobV == 'A' ? n.value : rank}, n,
                           jobV == 'O' ? lda : ldvt),
                 Transpose::Adjoint};
  }
  svd(handle.stream, problem);
}
SERVE_SDCZ(cusolverDnSgesvd, cusolverDnDgesvd, cusolverDnCgesvd, cusolverDnZgesvd, gesvd);

void gesvdTyped(Handle& handle, Unused /*options*/, Given jobU, Given jobV, Given m, Given n,
                Type type, void* a, Given lda, Type sType, void* s, Type uType, void* u, Given ldu,
                Type vType, void* vt, Given ldvt, Type compute, Unused /*deviceBuffer*/,
                Unused /*deviceBytes*/, Unused /*hostBuffer*/, Unused /*hostBytes*/, Info info) {
  expectTypes(type, sType == realOf(type) && uType == type && vType == type && compute == type);
  gesvd(type, handle, jobU, jobV, m, n, a, lda, s, u, ldu, vt, ldvt, {}, {}, {}, info);
}
SERVE(cusolverDnXgesvd, gesvdTyped);

void gesvdj(Type type, Handle& handle, bool vectors, Given economical, Given m, Given n, void* a,
            Given lda, void* s, void* u, Given ldu, void* v, Given ldv, Unused /*work*/,
            Unused /*lwork*/, Info info, Unused /*options*/) {
  svd(handle.stream,
      withVectors(type, vectors, economical != 0, m, n, a, lda, s, u, ldu, v, ldv, info, 1));
}
SERVE_SDCZ(cusolverDnSgesvdj, cusolverDnDgesvdj, cusolverDnCgesvdj, cusolverDnZgesvdj, gesvdj);

void gesvdjBatched(Type type, Handle& handle, bool vectors, Given m, Given n, void* a, Given lda,
                   void* s, void* u, Given ldu, void* v, Given ldv, Unused /*work*/,
                   Unused /*lwork*/, Info info, Unused /*options*/, Given count) {
  svd(handle.stream,
      withVectors(type, vectors, false, m, n, a, lda, s, u, ldu, v, ldv, info, count.within(0)));
}
SERVE_SDCZ(cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched, cusolverDnCgesvdjBatched,
           cusolverDnZgesvdjBatched, gesvdjBatched);

/// The matrix is never perturbed.
void gesvdp(Handle& handle, Unused /*options*/, bool vectors, Given economical, Given m, Given n,
            Type type, void* a, Given lda, Type sType, void* s, Type uType, void* u, Given ldu,
            Type vType, void* v, Given ldv, Type compute, Unused /*deviceBuffer*/,
            Unused /*deviceBytes*/, Unused /*hostBuffer*/, Unused /*hostBytes*/, Info info,
            double* perturbation) {
  expectTypes(type, sType == realOf(type) && uType == type && vType == type && compute == type);
  storeIfWanted(perturbation, 0);
  gesvdj(type, handle, vectors, economical, m, n, a, lda, s, u, ldu, v, ldv, {}, {}, info, {});
}
SERVE(cusolverDnXgesvdp, gesvdp);

void gesvda(Type type, Handle& handle, bool vectors, Given rank, Given m, Given n, const void* a,
            Given lda, Given strideA, void* s, Given strideS, void* u, Given ldu, Given strideU,
            void* v, Given ldv, Given strideV, Unused /*work*/, Unused /*lwork*/, Info info,
            double* residuals, Given count) {
  SingularProblem problem = singular(matrix(type, a, m, n, lda), s, info, count.within(0), true);
  problem.values.first.rows = rank.within(1, problem.values.first.rows);
  if (vectors) {
    problem.u = {matrix(type, u, m, rank, ldu), strideU};
    problem.v = {{matrix(type, v, n, rank, ldv), strideV}};
  }
  problem.a.stride = strideA;
  problem.values.stride = strideS;
  problem.keepsA = true;
  problem.residuals = {vector(Type::F64, residuals, count), residuals != nullptr};
  svd(handle.stream, problem);
}
SERVE_SDCZ(cusolverDnSgesvdaStridedBatched, cusolverDnDgesvdaStridedBatched,
           cusolverDnCgesvdaStridedBatched, cusolverDnZgesvdaStridedBatched,
           unlessNull(gesvda, CUSOLVER_STATUS_INVALID_VALUE));

/// The first values and vectors are exact, so sampling and iterations do not come into it.
void gesvdr(Handle& handle, Unused /*options*/, Given jobU, Given jobV, Given m, Given n,
            Given rank, Given extra, Given iterations, Type type, void* a, Given lda, Type sType,
            void* s, Type uType, void* u, Given ldu, Type vType, void* v, Given ldv, Type compute,
            Unused /*deviceBuffer*/, Unused /*deviceBytes*/, Unused /*hostBuffer*/,
            Unused /*hostBytes*/, Info info) {
  expectTypes(type, sType == realOf(type) && uType == type && vType == type && compute == type);
  expectLetter(jobU, "SN");
  expectLetter(jobV, "SN");
  extra.within(0);
  iterations.within(0);
  SingularProblem problem = singular(matrix(type, a, m, n, lda), s, info, 1, false);
  problem.values.first.rows = rank.within(0, problem.values.first.rows);
  if (jobU == 'S') {
    problem.u = vectorsIn(type, u, m, rank, ldu);
  }
  if (jobV == 'S') {
    problem.v = {vectorsIn(type, v, n, rank, ldv)};
  }
  svd(handle.stream, problem);
}
SERVE(cusolverDnXgesvdr, gesvdr);

}  // namespace anywarp::math::cusolver
