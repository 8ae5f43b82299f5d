// Turns a tile of a product into a tile of the result, while it is in the cache.
#pragma once

#include "math/blas/gemm.h"
#include "math/blas/host/scaling.h"

namespace anywarp::math {

/// The parts of a Gemm that the epilogue needs, for one member of the batch. The numbers and
/// vectors have the type of the tiles. Absent parts have no data.
struct HostEpilogue {
  Number alpha;
  Number beta;
  HostVector rowAlphas;
  HostVector rowBetas;
  HostVector bias;
  Epilogue::Activation activation;
  HostMatrix auxiliary;
  View c;
  View d;
  HostScaling* scaling = nullptr;
};

/// The tile lies at `top`, a multiple of 32, and `left`. It is overwritten.
void finishTile(Host& host, const HostEpilogue& epilogue, const HostMatrix& tile, int64_t top,
                int64_t left);

}  // namespace anywarp::math
