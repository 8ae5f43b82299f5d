// The steps of a graph that are neither functions nor products.
#include "math/dnn/kernels/graph_tiles.cuh"
#include "math/dnn/portable/split_mix.h"

namespace anywarp::math::dnn {
namespace {

template <typename R>
ANYWARP_LANES R loadAny(Type type, uint64_t data, int64_t index) {
  if (std::is_same_v<R, double> && type == Type::F64) {
    return storedAt<R>(data, index);
  }
  if (type == Type::U8) {
    return storedAt<uint8_t>(data, index);
  }
  return type == Type::I32 || type == Type::I64
             ? static_cast<R>(loadReal<int64_t>(type, data, index))
             : loadReal<float>(type, data, index);
}

/// Only a graph of doubles writes wide integers.
template <typename R>
ANYWARP_LANES void storeAny(Type type, uint64_t data, int64_t index, R value) {
  if constexpr (std::is_same_v<R, double>) {
    if (type == Type::F64) {
      return storeReal(type, data, index, value);
    }
    if (type == Type::I32 || type == Type::I64) {
      return storeReal<int64_t>(type, data, index, isnan(value) ? 0 : __double2ll_rn(value));
    }
  }
  if (type == Type::U8) {
    storedAt<uint8_t>(data, index) = min(__float2uint_rn(value), 255U);
  } else {
    storeReal<float>(type, data, index, value);
  }
}

template <typename R>
ANYWARP_LANES void copy(const GraphCopyParameters& given) {
  const GraphPanel& to = given.panels[0];
  const GraphPanel& from = given.panels[1];
  forEachInTile(given, [&](const auto& cursors) {
    R value = 0;
    if (cursors[2].isInside()) {
      value = cursors[1].isInside() ? loadAny<R>(from.type, from.data, cursors[1].index)
                                    : outsideOf<R>(from);
    }
    storeAny(to.type, to.data, cursors[0].index, value);
  });
}

template <typename R>
ANYWARP_LANES void number(const GraphNumberParameters& given) {
  const uint64_t seed = randomBits(lookUp(given.seed, 0), lookUp(given.offset, 0));
  forEachInTile(given.tiles, [&](const auto& cursors) {
    const int64_t index = cursors[1].index;
    storedAt<R>(given.tiles.panels[0].data, cursors[0].index) =
        given.draws ? R(uniformBits(seed, index) < given.threshold) : static_cast<R>(index);
  });
}

template <typename R>
ANYWARP_LANES void fold(const GraphFoldParameters<R>& given) {
  using enum Function::Kind;
  const auto merge = [&](R a, R b) {
    const Evaluator<R>& own = given.evaluator;
    const R extreme =
        given.kind == Maximum ? own.value(Maximum, a, b, 0) : own.value(Minimum, a, b, 0);
    const R arithmetic = given.kind == Add ? a + b : a * b;
    return given.kind == Add || given.kind == Multiply ? arithmetic : extreme;
  };
  const auto& [rows, columns, count] = given.shape;
  const int shift = __ffs(given.ways) - 1;
  const int way = threadIdx.x & (given.ways - 1);
  const int64_t number = threadInGrid() >> shift;
  const int64_t row = number % rows;
  const int64_t piece = number / rows % given.pieces;
  const int64_t member = number / rows / given.pieces;
  const int length = given.ways * given.kMostInThread;
  const int64_t first = piece * length + way;
  const int left = member < count ? min(columns - first, int64_t{length - way}) : 0;
  const R infinity = given.kind == Maximum ? -INFINITY : INFINITY;
  const R neutral = given.kind == Add ? R{-0.0} : 1;
  R value = given.kind == Add || given.kind == Multiply ? neutral : infinity;
  const Typed<R> from(given.from, member);
#pragma unroll 1
  for (int at = 0; at < left; at += given.ways) {
    value = merge(value, from(row, first + at));
  }
  value = mergeWays(value, way, given.ways, 1, merge);
  if (way == 0 && member < count) {
    Typed<R>(given.to, member)(row, piece) = value;
  }
}

}  // namespace

ANYWARP_REAL_KERNELS(copy, GraphCopyParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(number, GraphNumberParameters, kBlockThreads)
ANYWARP_KERNEL(anywarp_fold_s, GraphFoldParameters<float>, kBlockThreads, fold)
ANYWARP_KERNEL(anywarp_fold_d, GraphFoldParameters<double>, kBlockThreads, fold)

}  // namespace anywarp::math::dnn
