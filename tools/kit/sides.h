#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "child.h"

namespace anywarp::kit {

/// One way to run the kit's programs.
struct Side {
  std::string name;
  Words launcher;  // empty for a vendor's own
  Words variables;
  std::string runtime = "cuda";

  std::unique_ptr<Child> start(const Words& command) const;
};

/// `cache` is a fresh folder, so that the user's own is neither used nor filled.
Side anywarpOn(const std::string& device, const std::filesystem::path& kit,
               const std::filesystem::path& cache);
Side nvidiasCuda();
/// Only the math runs there.
Side amdsRocm();

}  // namespace anywarp::kit
