// The problems that the kit gives to the math libraries: see math/problem.h for their names.
#pragma once

#include "plan.h"

namespace anywarp::kit {

/// Of sizes that reach each way that the kernels have.
std::vector<Test> mathTests(const std::filesystem::path& kit);

/// `order` is that of the largest decompositions, and all other sizes follow from it.
Contest mathContest(const std::filesystem::path& kit, int order);

}  // namespace anywarp::kit
