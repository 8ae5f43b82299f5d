#include "math/solver/banded.h"

namespace anywarp::math {

void solveBanded(const Stream& stream, const BandedSystems& systems) {
  if (systems.sides.size() > 0) {
    dispatch(stream, systems);
  }
}

}  // namespace anywarp::math
