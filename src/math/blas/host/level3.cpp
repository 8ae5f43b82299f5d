#include "math/blas/level3.h"

#include "math/dispatch.h"
#include "math/host/convert.h"
#include "math/host/fortran.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE(kSymm, symm);
ANYWARP_ROUTINE_PAIR(kHemm, symm, hemm);
ANYWARP_ROUTINE(kSyrk, syrk);
ANYWARP_ROUTINE_PAIR(kHerk, syrk, herk);
ANYWARP_ROUTINE(kSyr2k, syr2k);
ANYWARP_ROUTINE_PAIR(kHer2k, syr2k, her2k);
ANYWARP_ROUTINE(kGemmt, gemmt);
ANYWARP_ROUTINE(kTrmm, trmm);
ANYWARP_ROUTINE(kTrsm, trsm);

void runRankUpdate(Host& host, const RankUpdate& update) {
  const Type type = update.c.type;
  const bool hermitian = update.symmetry == Symmetry::Hermitian;
  const Transpose mirror = hermitian ? Transpose::Adjoint : Transpose::Yes;
  const Transpose op = update.transposed ? mirror : Transpose::No;
  const int64_t depth = update.transposed ? update.a.rows : update.a.columns;
  // A real factor is the first part of a complex one, so this suits routines of both kinds.
  const Number alpha = host.read(update.alpha).to(type);
  const Number beta = host.read(update.beta).to(type);
  const HostMatrix a = inType(host, host.read(update.a), type);
  const HostMatrix c = host.write(update.c);
  switch (update.terms) {
    case RankUpdate::Terms::AA:
      callBlas(host, hermitian ? kHerk : kSyrk, type,
               {update.triangle, op, c.rows, depth, alpha, a, beta, c});
      break;
    case RankUpdate::Terms::ABAndBA:
      callBlas(host, hermitian ? kHer2k : kSyr2k, type,
               {update.triangle, op, c.rows, depth, alpha, a, host.read(update.b), beta, c});
      break;
    case RankUpdate::Terms::AB:
      // OpenBLAS conjugates B where it lies for a while, so it gets a copy.
      callBlas(host, kGemmt, type,
               {update.triangle, op, update.transposed ? Transpose::No : mirror, c.rows, depth,
                alpha, a, copyOf(host, host.read(update.b)), beta, c});
      for (int64_t index = 0; hermitian && index < c.rows; ++index) {
        setElement(c.diagonal(), index, elementOf(c.diagonal(), index).real());
      }
  }
}

/// With a factor of zero, neither operand need be valid.
void runTriangular(Host& host, const Routine& routine, const TriangularFactor& factor,
                   const Number& alpha, const Matrix& a, const HostMatrix& b) {
  if (alpha.isZero()) {
    fill(b, 0);
    return;
  }
  callBlas(host, routine, b.type,
           {factor.side, factor.triangle, factor.op, factor.diagonal, b.rows, b.columns, alpha,
            host.read(a), b});
}

}  // namespace

void SymmetricProduct::computeOnHost(Host& host) const {
  callBlas(host, symmetry == Symmetry::Symmetric ? kSymm : kHemm, c.type,
           {side, triangle, c.rows, c.columns, host.read(alpha), host.read(a), host.read(b),
            host.read(beta), host.write(c)});
}

void RankUpdate::computeOnHost(Host& host) const { runRankUpdate(host, *this); }

void TriangularSolution::computeOnHost(Host& all) const {
  const Number scaling = all.read(alpha);
  all.forEachMember(b.first.size() == 0 ? 0 : count, [&](Host& host, int64_t index) {
    runTriangular(host, kTrsm, factor, scaling, host.member(a, index),
                  host.write(host.member(b, index)));
  });
}

void TriangularProduct::computeOnHost(Host& host) const {
  const Number scaling = host.read(alpha);
  const HostMatrix result = host.write(c);
  if (!scaling.isZero()) {
    convert(host.read(b), result);
  }
  runTriangular(host, kTrmm, factor, scaling, a, result);
}

}  // namespace anywarp::math
