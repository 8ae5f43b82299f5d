#pragma once

#include <vector>

#include "math/random/portable/variates.h"
#include "math/type.h"

namespace anywarp::math {

struct Distribution {
  using Shape = DistributionShape;

  Shape shape;
  Type type;  // I32 or I64 for what is unsigned
  double mean = 0;
  double deviation = 1;

  bool isNormal() const { return shape == Shape::Normal || shape == Shape::LogNormal; }

  template <typename T>
  Reals<T> reals() const {
    return {shape, static_cast<T>(mean), static_cast<T>(deviation)};
  }
};

/// Inverts the distribution function, so one word gives one number, from any generator.
class PoissonTable {
 public:
  explicit PoissonTable(double mean);

  uint32_t operator()(uint32_t word) const;
  /// For each number past that of the word 0, the least word that gives at least that number.
  std::vector<uint32_t> thresholds() const;

 private:
  double levelOf(uint32_t word) const { return (word + 0.5) * 0x1p-32 * cumulative_.back(); }

  uint32_t least_;
  std::vector<double> cumulative_;
};

}  // namespace anywarp::math
