#pragma once

#include <mutex>
#include <vector>

#include "ptx/linker.h"

namespace anywarp::ptx {

/// Cuts kernels, with all that they reach, out of a program. Thread-safe.
class Slicer {
 public:
  explicit Slicer(const LinkedUnits& units) : units_(units) {}

  KernelSlice slice(const Symbol& kernel) const;

 private:
  struct Callee {
    const Symbol* symbol;
    Signature signature;
  };

  /// The functions whose address anything in the program takes. This reads every body, so only
  /// kernels with indirect calls ask.
  const std::vector<Callee>& indirectCallees() const;

  const LinkedUnits& units_;
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<Callee>> indirectCallees_;
};

}  // namespace anywarp::ptx
