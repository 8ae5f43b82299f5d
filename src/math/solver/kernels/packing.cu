#include "math/kernels/elements.cuh"
#include "math/solver/kernels/parameters.h"

namespace anywarp::math {
namespace {

/// A thread for each word, and a row of the grid for each member.
ANYWARP_LANES void moveMembers(const PackingParameters& given) {
  const int word = static_cast<int>(threadInGrid());
  const int row = word % given.rows;
  const int column = word / given.rows;
  auto* const member = reinterpret_cast<uint32_t*>(given.members[blockIdx.y]);
  if (column < given.columns && member != nullptr) {
    uint32_t& own = member[row + column * given.leading];
    uint32_t& packed = reinterpret_cast<uint32_t*>(
        given.packed)[row + (int64_t{blockIdx.y} * given.columns + column) * given.packedLeading];
    (given.unpacks ? own : packed) = given.unpacks ? packed : own;
  }
}

}  // namespace

ANYWARP_KERNEL(anywarp_moveMembers_i, PackingParameters, kBlockThreads, moveMembers)

}  // namespace anywarp::math
