#include "math/solver/reflectors.h"

#include "math/dispatch.h"
#include "math/host/fortran.h"
#include "math/solver/host/batch.h"

namespace anywarp::math {
namespace {

using From = Reflectors::From;

ANYWARP_ROUTINE_PAIR(kHetrd, sytrd, hetrd);
ANYWARP_ROUTINE(kGebrd, gebrd);
ANYWARP_ROUTINE_PAIR(kUngqr, orgqr, ungqr);
ANYWARP_ROUTINE_PAIR(kUngtr, orgtr, ungtr);
ANYWARP_ROUTINE_PAIR(kUngbr, orgbr, ungbr);
ANYWARP_ROUTINE_PAIR(kUnmqr, ormqr, unmqr);
ANYWARP_ROUTINE_PAIR(kUnmtr, ormtr, unmtr);
ANYWARP_ROUTINE(kLarft, larft);

}  // namespace

void tridiagonalize(const Stream& stream, const Reflectors& a, const Vector& diagonal,
                    const Vector& beside, const Vector& info) {
  dispatchMatrix(stream, "sytrd", a.vectors, info, [=](Host& host) {
    return callLapack(host, kHetrd, a.vectors.type,
                      {a.triangle, a.vectors.rows, host.write(a.vectors), host.write(diagonal).data,
                       host.write(beside).data, host.write(a.tau).data, Workspace::Elements});
  });
}

void bidiagonalize(const Stream& stream, const Matrix& a, const Vector& diagonal,
                   const Vector& beside, const Vector& leftTau, const Vector& rightTau,
                   const Vector& info) {
  dispatchMatrix(stream, "gebrd", a, info, [=](Host& host) {
    return callLapack(
        host, kGebrd, a.type,
        {a.rows, a.columns, host.write(a), host.write(diagonal).data, host.write(beside).data,
         host.write(leftTau).data, host.write(rightTau).data, Workspace::Elements});
  });
}

void FormedProduct::computeOnHost(Host& all) const {
  computeMembers(all, 1, info, [&](Host& host, int64_t /*index*/) {
    const HostMatrix q = host.write(reflectors.vectors);
    const std::byte* tau = host.read(reflectors.tau).data;
    if (reflectors.from == From::Tridiagonal) {
      return callLapack(host, kUngtr, q.type,
                        {reflectors.triangle, q.rows, q, tau, Workspace::Elements});
    }
    const bool bidiagonal = reflectors.from != From::Qr;
    const char factor = reflectors.from == From::BidiagonalLeft ? 'Q' : 'P';
    return callLapack(host, bidiagonal ? kUngbr : kUngqr, q.type,
                      {Argument::onlyIf(bidiagonal, factor), q.rows, q.columns, reduced, q, tau,
                       Workspace::Elements});
  });
}

void AppliedProduct::computeOnHost(Host& all) const {
  computeMembers(all, 1, info, [&](Host& host, int64_t /*index*/) {
    const bool qr = reflectors.from == From::Qr;
    return callLapack(host, qr ? kUnmqr : kUnmtr, c.type,
                      {side, Argument::onlyIf(!qr, reflectors.triangle), op, c.rows, c.columns,
                       Argument::onlyIf(qr, reflectors.tau.size), host.read(reflectors.vectors),
                       host.read(reflectors.tau).data, host.write(c), Workspace::Elements});
  });
}

void formBlockFactor(const Stream& stream, const Reflectors& reflectors, bool backwards,
                     const Matrix& t) {
  dispatchToHost(stream, "larft", 1.0 * reflectors.vectors.size() * t.rows, [=](Host& host) {
    callBlas(host, kLarft, t.type,
             {backwards ? 'B' : 'F', 'C', reflectors.vectors.rows, t.rows,
              host.read(reflectors.vectors), host.read(reflectors.tau).data, host.write(t)});
  });
}

}  // namespace anywarp::math
