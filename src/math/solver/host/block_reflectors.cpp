// A block of reflectors is I - V T V'. With Y = V T at hand, applying it is two products, and none
// of the transposing copies that take LAPACK's ormqr a third of its time.
#include "math/solver/host/block_reflectors.h"

#include "math/blas/host/gemm.h"
#include "math/host/convert.h"
#include "math/host/fortran.h"
#include "math/solver/host/strips.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE(kTriangleProduct, trmm);

/// A wider block makes better products, and wastes more on its triangles.
int64_t widthOfBlocks(int64_t columns) { return std::clamp<int64_t>(columns / 128 * 16, 16, 128); }

/// Replaces the upper triangle of V'V with T.
template <typename T>
void formTriangle(const HostMatrix& t, const HostVector& tau) {
  for (int64_t column = 0; column < t.columns; ++column) {
    T* const own = &t.at<T>(0, column);
    for (int64_t inner = 0; inner < column; ++inner) {
      const T* const earlier = &t.at<T>(0, inner);
      const T factor = -tau.at<T>(column) * own[inner];
      for (int64_t row = 0; row < inner; ++row) {
        own[row] += earlier[row] * factor;
      }
      own[inner] = earlier[inner] * factor;
    }
    own[column] = tau.at<T>(column);
  }
}

void formFactors(Host& host, const HostMatrix& v, const HostVector& tau, const HostMatrix& y) {
  const Type type = v.type;
  const HostMatrix t = host.temporary(type, v.columns, v.columns);
  withBlasType(type, [&]<typename T>(T) {
    for (int64_t column = 0; column < v.columns; ++column) {
      std::fill_n(&v.at<T>(0, column), column, T{});
      v.at<T>(column, column) = 1;
    }
    multiply(host, Number::of(type, 1), {v, Transpose::Adjoint}, {v}, Number::of(type, 0), {t});
    formTriangle<T>(t, tau);
  });
  convert(v, y);
  callBlas(host, kTriangleProduct, type,
           {Side::Right, Triangle::Upper, Transpose::No, Diagonal::Stored, y.rows, y.columns,
            Number::of(type, 1), t, y});
}

}  // namespace

void applyReflectors(Host& host, const HostMatrix& vectors, const HostVector& tau,
                     const HostMatrix& c) {
  if (c.size() == 0) {
    return;
  }
  const Type type = c.type;
  const int64_t width = widthOfBlocks(c.columns);
  const int64_t blocks = piecesOf(vectors.columns, width);
  Host own = host.withOwnTemporaries();
  const HostMatrix products = spreadTemporary(own, type, vectors.rows, vectors.columns);
  const auto blockOf = [&](const HostMatrix& all, int64_t block) {
    const int64_t first = block * width;
    return all.block(first, first, all.rows - first, std::min(width, all.columns - first));
  };
  host.forEach(blocks, [&](Host& task, int64_t block) {
    const HostMatrix v = blockOf(vectors, block);
    formFactors(task, v, tau.slice(block * width, v.columns), blockOf(products, block));
  });
  forEachStrip(host, 0, c.columns, [&](Host& task, int64_t first, int64_t columns) {
    const HostMatrix room = task.temporary(type, width, columns);
    for (int64_t block = blocks - 1; block >= 0; --block) {
      const HostMatrix v = blockOf(vectors, block);
      // NOLINTNEXTLINE(readability-suspicious-call-argument)
      const HostMatrix rows = c.block(block * width, first, v.rows, columns);
      const HostMatrix sums = room.block(0, 0, v.columns, columns);
      multiply(task, Number::of(type, 1), {v, Transpose::Adjoint}, {rows}, Number::of(type, 0),
               {sums});
      multiply(task, Number::of(type, -1), {blockOf(products, block)}, {sums}, Number::of(type, 1),
               {rows});
    }
  });
}

}  // namespace anywarp::math
