// The scales that go with matrices of 8-bit floats, as cuBLAS's manual lays them out. All are on
// the device, and one without an address is 1.
#pragma once

#include "math/operands.h"

namespace anywarp::math {

/// Those of A or B. An outer index is a row of A or a column of B, and an inner one runs along K.
struct FactorScales {
  enum class Mode {
    Whole,      // one float
    Outer,      // a float for each outer index
    Runs32,     // a power of two, in a byte, for each 32 inner indices
    Runs128,    // a float for each 128
    Blocks128,  // a float for each 128 by 128
  };

  Mode mode = Mode::Whole;
  Address data = 0;
};

/// How a result is made to fit its type.
struct Narrowing {
  Address scale = 0;
  Address maximum = 0;    // gets the greatest magnitude, from before any scale
  Address runScales = 0;  // gets a scale for each 32 rows of a column, as Mode::Runs32 has them
};

struct Scaling {
  FactorScales a;
  FactorScales b;
  Address c = 0;
  Narrowing d;
  Narrowing auxiliary;
};

}  // namespace anywarp::math
