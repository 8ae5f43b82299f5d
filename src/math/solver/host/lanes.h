// The lanewise algorithms, as the host compiles them.
#pragma once

#include "math/host/vectorized.h"

// Vectors pass only between functions that are inlined.
#pragma clang diagnostic ignored "-Wpsabi"
#pragma float_control(push)
#pragma clang fp contract(fast)
#include "math/solver/lanewise/eigh.h"
#include "math/solver/lanewise/secular.h"
#include "math/solver/lanewise/svd.h"
#pragma float_control(pop)
