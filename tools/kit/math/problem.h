#pragma once

#include <cstddef>
#include <string>

namespace anywarp::kit {

/// The four of LAPACK find all vectors too.
enum class Routine { Gemm, Syevd, Syevj, Gesvd, Gesvdj };
enum class Element { F16, Bf16, I8, F32, F64 };

size_t sizeOf(Element element);

/// Matrices lie by columns, and one after the other, with no gaps.
struct Problem {
  /// Takes `gemm:ELEMENT:NT:MxNxK` or `ROUTINE:ELEMENT:ORDER[xCOUNT]`.
  explicit Problem(const std::string& name);

  Routine routine{};
  Element element{};
  int m = 0;
  int n = 0;
  int k = 0;
  int count = 1;
  bool transposesA = false;
  bool transposesB = false;
};

}  // namespace anywarp::kit
