#include "api/cusolver/arguments.h"
#include "math/host/convert.h"
#include "math/solver/spectral.h"

namespace anywarp::math::cusolver {
namespace {

/// The Jacobi functions report a failure as n + 1, and the others as a count of elements.
HermitianProblem hermitian(Type type, bool jacobi, bool vectors, Triangle triangle, Given n,
                           void* a, Given lda, void* w, Integers info, int64_t count = 1) {
  return {square(type, a, n, lda),
          triangle,
          vectors,
          vector(realOf(type), w, n.value * count),
          info.vector(count),
          static_cast<int>(jacobi ? n + 1 : std::max<int64_t>(n - 1, 1))};
}

Pencil pencil(Type type, Given kind, Given n, void* b, Given ldb) {
  return {static_cast<int>(kind.within(CUSOLVER_EIG_TYPE_1, CUSOLVER_EIG_TYPE_3)),
          square(type, b, n, ldb)};
}

Selection selected(Given range, int64_t order, double above, double upTo, Given first, Given last,
                   Integers found) {
  expect(found.data != nullptr);
  if (range.within(CUSOLVER_EIG_RANGE_ALL, CUSOLVER_EIG_RANGE_V) == CUSOLVER_EIG_RANGE_V) {
    if (!(above < upTo)) {
      rejectArgument(first.position - 1, "the interval is empty");
    }
    return {.found = {found.vector(1), true}, .above = above, .upTo = upTo};
  }
  Selection selection{0, order};
  if (range == CUSOLVER_EIG_RANGE_I) {
    selection.first = first.within(1, std::max<int64_t>(order, 1)) - 1;
    selection.count = last.within(std::min(order, first.value), order) - selection.first;
  }
  setElement({found.type, static_cast<std::byte*>(const_cast<void*>(found.data)), 1}, 0,
             selection.count);
  return selection;
}

}  // namespace

void syevd(Type type, Handle& handle, bool vectors, Triangle triangle, Given n, void* a, Given lda,
           void* w, Unused /*work*/, Unused /*lwork*/, Info info) {
  eigh(handle.stream, hermitian(type, false, vectors, triangle, n, a, lda, w, info));
}
SERVE_SDCZ(cusolverDnSsyevd, cusolverDnDsyevd, cusolverDnCheevd, cusolverDnZheevd, syevd);

void syevj(Type type, Handle& handle, bool vectors, Triangle triangle, Given n, void* a, Given lda,
           void* w, Unused /*work*/, Unused /*lwork*/, Info info, Unused /*options*/) {
  eigh(handle.stream, hermitian(type, true, vectors, triangle, n, a, lda, w, info));
}
SERVE_SDCZ(cusolverDnSsyevj, cusolverDnDsyevj, cusolverDnCheevj, cusolverDnZheevj, syevj);

void syevjBatched(Type type, Handle& handle, bool vectors, Triangle triangle, Given n, void* a,
                  Given lda, void* w, Unused /*work*/, Unused /*lwork*/, Info info,
                  Unused /*options*/, Given count) {
  eigh(handle.stream,
       hermitian(type, true, vectors, triangle, n, a, lda, w, info, count.within(0)));
}
SERVE_SDCZ(cusolverDnSsyevjBatched, cusolverDnDsyevjBatched, cusolverDnCheevjBatched,
           cusolverDnZheevjBatched, syevjBatched);

void syevBatched(Handle& handle, Unused /*options*/, bool vectors, Triangle triangle, Given n,
                 Type type, void* a, Given lda, Type wType, void* w, Type compute,
                 Unused /*deviceBuffer*/, Unused /*deviceBytes*/, Unused /*hostBuffer*/,
                 Unused /*hostBytes*/, Info info, Given count) {
  expectTypes(type, wType == realOf(type) && compute == type);
  eigh(handle.stream,
       hermitian(type, false, vectors, triangle, n, a, lda, w, info, count.within(0)));
}
SERVE(cusolverDnXsyevBatched, syevBatched);

void syevTyped(Handle& handle, Unused /*options*/, bool vectors, Triangle triangle, Given n,
               Type type, void* a, Given lda, Type wType, void* w, Type compute,
               Unused /*deviceBuffer*/, Unused /*deviceBytes*/, Unused /*hostBuffer*/,
               Unused /*hostBytes*/, Info info) {
  syevBatched(handle, {}, vectors, triangle, n, type, a, lda, wType, w, compute, {}, {}, {}, {},
              info, {1});
}
SERVE(cusolverDnXsyevd, syevTyped);

void syevx(Type type, Handle& handle, bool vectors, Given range, Triangle triangle, Given n,
           void* a, Given lda, double above, double upTo, Given first, Given last, Integers found,
           void* w, Unused /*work*/, Unused /*lwork*/, Info info) {
  eigh(handle.stream, hermitian(type, false, vectors, triangle, n, a, lda, w, info), {},
       selected(range, n, above, upTo, first, last, found));
}
SERVE_SDCZ(cusolverDnSsyevdx, cusolverDnDsyevdx, cusolverDnCheevdx, cusolverDnZheevdx, syevx);

void syevxTyped(Handle& handle, Unused /*options*/, bool vectors, Given range, Triangle triangle,
                Given n, Type type, void* a, Given lda, const void* above, const void* upTo,
                Given first, Given last, Integers found, Type wType, void* w, Type compute,
                Unused /*deviceBuffer*/, Unused /*deviceBytes*/, Unused /*hostBuffer*/,
                Unused /*hostBytes*/, Info info) {
  expectTypes(type, wType == realOf(type) && compute == type);
  const auto bound = [&](const void* it) {
    return range == CUSOLVER_EIG_RANGE_V ? scalar(wType, it, false).known.value().real() : 0;
  };
  syevx(type, handle, vectors, range, triangle, n, a, lda, bound(above), bound(upTo), first, last,
        found, w, {}, {}, info);
}
SERVE(cusolverDnXsyevdx, syevxTyped);

void sygvd(Type type, Handle& handle, Given kind, bool vectors, Triangle triangle, Given n, void* a,
           Given lda, void* b, Given ldb, void* w, Unused /*work*/, Unused /*lwork*/, Info info) {
  eigh(handle.stream, hermitian(type, false, vectors, triangle, n, a, lda, w, info),
       pencil(type, kind, n, b, ldb), {});
}
SERVE_SDCZ(cusolverDnSsygvd, cusolverDnDsygvd, cusolverDnChegvd, cusolverDnZhegvd, sygvd);

void sygvj(Type type, Handle& handle, Given kind, bool vectors, Triangle triangle, Given n, void* a,
           Given lda, void* b, Given ldb, void* w, Unused /*work*/, Unused /*lwork*/, Info info,
           Unused /*options*/) {
  eigh(handle.stream, hermitian(type, true, vectors, triangle, n, a, lda, w, info),
       pencil(type, kind, n, b, ldb), {});
}
SERVE_SDCZ(cusolverDnSsygvj, cusolverDnDsygvj, cusolverDnChegvj, cusolverDnZhegvj, sygvj);

void sygvx(Type type, Handle& handle, Given kind, bool vectors, Given range, Triangle triangle,
           Given n, void* a, Given lda, void* b, Given ldb, double above, double upTo, Given first,
           Given last, Integers found, void* w, Unused /*work*/, Unused /*lwork*/, Info info) {
  eigh(handle.stream, hermitian(type, false, vectors, triangle, n, a, lda, w, info),
       pencil(type, kind, n, b, ldb), selected(range, n, above, upTo, first, last, found));
}
SERVE_SDCZ(cusolverDnSsygvdx, cusolverDnDsygvdx, cusolverDnChegvdx, cusolverDnZhegvdx, sygvx);

void geev(Handle& handle, Unused /*options*/, bool left, bool right, Given n, Type type, void* a,
          Given lda, Type wType, void* w, Type leftType, void* vl, Given ldvl, Type rightType,
          void* vr, Given ldvr, Type compute, Unused /*deviceBuffer*/, Unused /*deviceBytes*/,
          Unused /*hostBuffer*/, Unused /*hostBytes*/, Info info) {
  expectTypes(type, (wType == type || realOf(wType) == type) && compute == type &&
                        (!left || leftType == type) && (!right || rightType == type));
  eig(handle.stream, square(type, a, n, lda), vector(wType, w, n * (isComplex(wType) ? 1 : 2)),
      left ? square(type, vl, n, ldvl) : Matrix{type},
      right ? square(type, vr, n, ldvr) : Matrix{type}, info.vector(1));
}
SERVE(cusolverDnXgeev, geev);

}  // namespace anywarp::math::cusolver
