#pragma once

#include <vector>

#include "library.h"

namespace anywarp::kit {

/// A problem with seeded operands, on a library's device.
class Trial {
 public:
  Trial(Library& library, const Problem& problem);

  /// The seconds from the call to the end of its work.
  double run();
  /// Throws unless the last run's results are right. Both sides of each identity are applied to a
  /// random vector, so it takes no longer than reading them.
  void check() const;

 private:
  void checkProduct() const;
  void checkDecompositions() const;

  Library& library_;
  Problem problem_;
  std::vector<double> a_;
  std::vector<double> b_;
  std::vector<std::byte> storedA_;
  Operands at_;
  std::function<void()> call_;
};

}  // namespace anywarp::kit
