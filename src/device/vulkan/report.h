#pragma once

#include <functional>
#include <optional>
#include <span>

#include "device/vulkan/shader_kernel.h"

namespace anywarp::vulkan {

/// The text at an address of the program's, up to its null.
using TextReader = std::function<std::string(Address)>;

/// What kernels have left in a report, taken out of it.
class Findings {
 public:
  /// Leaves the report empty.
  explicit Findings(Report& report);

  /// `dispatches` are those that the kernels' numbers refer to.
  void print(std::span<const Dispatch> dispatches, const TextReader& readText) const;
  std::optional<Error> fault(std::span<const Dispatch> dispatches) const;

 private:
  uint32_t fault_;
  std::array<uint32_t, 3> faultBlock_;
  uint32_t messageCount_;
  std::vector<Message> messages_;
};

}  // namespace anywarp::vulkan
