// What nvcc is about to do, from the steps that it prints with --dryrun. So only nvcc reads its
// options, wherever they come from.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace anywarp::nvcc {

struct Plan {
  struct Cubin {
    std::string path;
    std::vector<std::string> sources;  // PTX, or the files that it is linked from
  };

  /// Such as "80" or "90a": it makes PTX for these, and leaves that out of the fatbin.
  std::set<std::string> droppedArchitectures;
  /// Those that are the result, and not a step towards a fatbin.
  std::vector<Cubin> cubins;
};

Plan readPlan(std::string_view dryRun);

}  // namespace anywarp::nvcc
