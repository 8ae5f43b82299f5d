#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace anywarp::check {

/// The calls by which a thread of the program has come to anywarp.
class HostStack {
 public:
  static HostStack capture();

  /// Adds lines such as "allocated in main at a.cu:12". None, for one of our own threads.
  void describe(std::string_view action, std::vector<std::string>& details) const;

  auto operator<=>(const HostStack&) const = default;

 private:
  std::vector<uintptr_t> calls_;
};

}  // namespace anywarp::check
