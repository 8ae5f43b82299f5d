#include "math/blas/level2.h"

#include "math/dispatch.h"
#include "math/host/convert.h"
#include "math/host/fortran.h"

namespace anywarp::math {
namespace {

using Form = StoredTriangle::Form;

ANYWARP_ROUTINE(kGemv, gemv);
ANYWARP_ROUTINE(kGbmv, gbmv);
ANYWARP_ROUTINE(kSymv, symv);
ANYWARP_ROUTINE_PAIR(kHemv, symv, hemv);
ANYWARP_ROUTINE_PAIR(kHbmv, sbmv, hbmv);
ANYWARP_ROUTINE_PAIR(kHpmv, spmv, hpmv);
ANYWARP_ROUTINE(kTrmv, trmv);
ANYWARP_ROUTINE(kTbmv, tbmv);
ANYWARP_ROUTINE(kTpmv, tpmv);
ANYWARP_ROUTINE(kTrsv, trsv);
ANYWARP_ROUTINE(kTbsv, tbsv);
ANYWARP_ROUTINE(kTpsv, tpsv);
ANYWARP_ROUTINE_PAIR(kGeru, ger, geru);
ANYWARP_ROUTINE_PAIR(kGerc, ger, gerc);
ANYWARP_ROUTINE(kSyr, syr);
ANYWARP_ROUTINE_PAIR(kHer, syr, her);
ANYWARP_ROUTINE_PAIR(kHpr, spr, hpr);
ANYWARP_ROUTINE(kSyr2, syr2);
ANYWARP_ROUTINE_PAIR(kHer2, syr2, her2);
ANYWARP_ROUTINE_PAIR(kHpr2, spr2, hpr2);

/// In the order of Form. Complex matrices that are symmetric come only in the full one.
using ByForm = std::array<Routine, 3>;

const Routine& routineFor(const StoredTriangle& a, const ByForm& routines) {
  return routines[static_cast<size_t>(a.form)];
}

Argument bandwidthOf(const StoredTriangle& a) {
  return Argument::onlyIf(a.form == Form::Banded, a.storage.rows - 1);
}

Argument storageOf(const StoredTriangle& a, const HostMatrix& storage) {
  return a.form == Form::Packed ? Argument(storage.data) : Argument(storage);
}

Vector memberOf(Host& host, const Vectors& batch, int64_t index) {
  const Vector row = host.member(batch.rows, index).row(0);
  return batch.reversed ? Vector{row.type, row.address(row.size - 1), row.size, -row.step} : row;
}

/// The part of a column that lies in the triangle.
HostVector columnInTriangle(const StoredTriangle& a, const HostMatrix& storage, int64_t column) {
  const bool upper = a.triangle == Triangle::Upper;
  const int64_t size = upper ? column + 1 : a.order - column;
  if (a.form == Form::Full) {
    return storage.column(column).slice(upper ? 0 : column, size);
  }
  const int64_t before = upper ? column * (column + 1) / 2 : storage.rows - size * (size + 1) / 2;
  return storage.column(0).slice(before, size);
}

}  // namespace

void Gemv::computeOnHost(Host& all) const {
  const Type type = arithmeticOf(a.first.type);
  const Number productFactor = all.read(alpha);
  const Number addendFactor = all.read(beta);
  all.forEachMember(count, [&](Host& host, int64_t index) {
    const HostMatrix matrix = inType(host, host.read(host.member(a, index)), type);
    const HostVector input = inType(host, host.read(memberOf(host, x, index)), type);
    const HostVector stored = host.write(memberOf(host, y, index));
    const HostVector output = inType(host, stored, type);
    callBlas(host, kGemv, type,
             {op, matrix.rows, matrix.columns, productFactor, matrix, fitForBlas(host, input),
              addendFactor, WrittenByBlas(host, output)});
    if (stored.type != type) {
      convert(output, stored);
    }
  });
}

void Gbmv::computeOnHost(Host& host) const {
  callBufferedBlas(host, std::max(x.size, y.size), kGbmv, band.type,
                   {op, swapsAxes(op) ? x.size : y.size, band.columns, below, band.rows - below - 1,
                    host.read(alpha), host.read(band), fitForBlas(host, host.read(x)),
                    host.read(beta), WrittenByBlas(host, host.write(y))});
}

void Symv::computeOnHost(Host& host) const {
  const ByForm routines{symmetry == Symmetry::Symmetric ? kSymv : kHemv, kHbmv, kHpmv};
  callBufferedBlas(
      host, a.order, routineFor(a, routines), x.type,
      {a.triangle, a.order, bandwidthOf(a), host.read(alpha), storageOf(a, host.read(a.storage)),
       fitForBlas(host, host.read(x)), host.read(beta), WrittenByBlas(host, host.write(y))});
}

void AppliedTriangle::computeOnHost(Host& host) const {
  const ByForm routines = solves() ? ByForm{kTrsv, kTbsv, kTpsv} : ByForm{kTrmv, kTbmv, kTpmv};
  callBufferedBlas(host, a.order, routineFor(a, routines), x.type,
                   {a.triangle, op, diagonal, a.order, bandwidthOf(a),
                    storageOf(a, host.read(a.storage)), WrittenByBlas(host, host.write(x))});
}

void Ger::computeOnHost(Host& host) const {
  callBlas(host, conjugate ? kGerc : kGeru, a.type,
           {a.rows, a.columns, host.read(alpha), fitForBlas(host, host.read(x)),
            fitForBlas(host, host.read(y)), host.write(a)});
}

void Syr::computeOnHost(Host& host) const {
  if (y) {
    const ByForm routines{symmetry == Symmetry::Symmetric ? kSyr2 : kHer2, {}, kHpr2};
    callBlas(host, routineFor(a, routines), x.type,
             {a.triangle, a.order, host.read(alpha), fitForBlas(host, host.read(x)),
              fitForBlas(host, host.read(*y)), storageOf(a, host.write(a.storage))});
  } else {
    const ByForm routines{symmetry == Symmetry::Symmetric ? kSyr : kHer, {}, kHpr};
    callBlas(host, routineFor(a, routines), x.type,
             {a.triangle, a.order, host.read(alpha), fitForBlas(host, host.read(x)),
              storageOf(a, host.write(a.storage))});
  }
}

void copyTriangle(const Stream& stream, const StoredTriangle& from, const StoredTriangle& to) {
  dispatchToHost(stream, "a copy of a triangle", 0, [=](Host& host) {
    const HostMatrix source = host.read(from.storage);
    const HostMatrix destination = host.write(to.storage);
    for (int64_t column = 0; column < to.order; ++column) {
      convert(columnInTriangle(from, source, column), columnInTriangle(to, destination, column));
    }
  });
}

}  // namespace anywarp::math
