#include "math/solver/reflectors.h"

#include "api/cusolver/arguments.h"
#include "math/solver/gather.h"

namespace anywarp::math::cusolver {
namespace {

using From = Reflectors::From;

Transpose adjointOrNot(Type type, Transpose op) {
  if (isComplex(type) && op == Transpose::Yes) {
    fail(Status::InvalidValue, "complex reflectors take CUBLAS_OP_C, not CUBLAS_OP_T");
  }
  return swapsAxes(op) && !isComplex(type) ? Transpose::Yes : op;
}

Reflectors ofTridiagonal(Type type, Triangle triangle, Given n, const void* a, Given lda,
                         const void* tau) {
  return {From::Tridiagonal, square(type, a, n, lda), vector(type, tau, n - 1), triangle};
}

}  // namespace

void orgqr(Type type, Handle& handle, Given m, Given n, Given k, void* a, Given lda,
           const void* tau, Unused /*work*/, Unused /*lwork*/, Info info) {
  k.within(0, n.within(0, m.within(0)));
  dispatchOrGather(
      handle.stream,
      FormedProduct{
          {From::Qr, matrix(type, a, m, n, lda), vector(type, tau, k)}, k, info.vector(1)});
}
SERVE_SDCZ(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr, orgqr);

void ormqr(Type type, Handle& handle, Side side, Transpose op, Given m, Given n, Given k,
           const void* a, Given lda, const void* tau, void* c, Given ldc, Unused /*work*/,
           Unused /*lwork*/, Info info) {
  const Given order = side == Side::Left ? m : n;
  k.within(0, order.within(0));
  dispatchOrGather(handle.stream,
                   AppliedProduct{{From::Qr, matrix(type, a, order, k, lda), vector(type, tau, k)},
                                  side,
                                  adjointOrNot(type, op),
                                  matrix(type, c, m, n, ldc),
                                  info.vector(1)});
}
SERVE_SDCZ(cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr, cusolverDnZunmqr, ormqr);

void sytrd(Type type, Handle& handle, Triangle triangle, Given n, void* a, Given lda, void* d,
           void* e, void* tau, Unused /*work*/, Unused /*lwork*/, Info info) {
  tridiagonalize(handle.stream, ofTridiagonal(type, triangle, n, a, lda, tau),
                 vector(realOf(type), d, n), vector(realOf(type), e, n - 1), info.vector(1));
}
SERVE_SDCZ(cusolverDnSsytrd, cusolverDnDsytrd, cusolverDnChetrd, cusolverDnZhetrd, sytrd);

void orgtr(Type type, Handle& handle, Triangle triangle, Given n, void* a, Given lda,
           const void* tau, Unused /*work*/, Unused /*lwork*/, Info info) {
  dispatch(handle.stream,
           FormedProduct{ofTridiagonal(type, triangle, n, a, lda, tau), n, info.vector(1)});
}
SERVE_SDCZ(cusolverDnSorgtr, cusolverDnDorgtr, cusolverDnCungtr, cusolverDnZungtr, orgtr);

void ormtr(Type type, Handle& handle, Side side, Triangle triangle, Transpose op, Given m, Given n,
           const void* a, Given lda, const void* tau, void* c, Given ldc, Unused /*work*/,
           Unused /*lwork*/, Info info) {
  dispatch(
      handle.stream,
      AppliedProduct{ofTridiagonal(type, triangle, side == Side::Left ? m : n, a, lda, tau), side,
                     adjointOrNot(type, op), matrix(type, c, m, n, ldc), info.vector(1)});
}
SERVE_SDCZ(cusolverDnSormtr, cusolverDnDormtr, cusolverDnCunmtr, cusolverDnZunmtr, ormtr);

void gebrd(Type type, Handle& handle, Given m, Given n, void* a, Given lda, void* d, void* e,
           void* leftTau, void* rightTau, Unused /*work*/, Unused /*lwork*/, Info info) {
  const Matrix reduced = matrix(type, a, m, n, lda);
  const int64_t order = reduced.shorterSide();
  bidiagonalize(handle.stream, reduced, vector(realOf(type), d, order),
                vector(realOf(type), e, order - 1), vector(type, leftTau, order),
                vector(type, rightTau, order), info.vector(1));
}
SERVE_SDCZ(cusolverDnSgebrd, cusolverDnDgebrd, cusolverDnCgebrd, cusolverDnZgebrd, gebrd);

void orgbr(Type type, Handle& handle, Side side, Given m, Given n, Given k, void* a, Given lda,
           const void* tau, Unused /*work*/, Unused /*lwork*/, Info info) {
  const bool left = side == Side::Left;
  const int64_t order = (left ? m : n).within(0);
  const int64_t count = std::min(order, k.within(0));
  (left ? n : m).within(count, order);
  dispatch(handle.stream, FormedProduct{{left ? From::BidiagonalLeft : From::BidiagonalRight,
                                         matrix(type, a, m, n, lda), vector(type, tau, count)},
                                        k,
                                        info.vector(1)});
}
SERVE_SDCZ(cusolverDnSorgbr, cusolverDnDorgbr, cusolverDnCungbr, cusolverDnZungbr, orgbr);

void larft(Handle& handle, Unused /*options*/, Given direction, Given storage, Given n, Given k,
           Type type, const void* v, Given ldv, Type tauType, const void* tau, Type tType, void* t,
           Given ldt, Type compute, Unused /*deviceBuffer*/, Unused /*deviceBytes*/,
           Unused /*hostBuffer*/, Unused /*hostBytes*/) {
  expectTypes(type, tauType == type && tType == type && compute == type);
  expect(storage == CUBLAS_STOREV_COLUMNWISE, Status::NotSupported);
  k.within(1, n);
  formBlockFactor(handle.stream, {From::Qr, matrix(type, v, n, k, ldv), vector(type, tau, k)},
                  direction.within(0, 1) == CUBLAS_DIRECT_BACKWARD, square(type, t, k, ldt));
}
SERVE(cusolverDnXlarft, larft);

}  // namespace anywarp::math::cusolver
