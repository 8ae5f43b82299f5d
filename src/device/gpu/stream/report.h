#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/gpu/hardware.h"
#include "protocol/gpu_report.h"

namespace anywarp::gpu {

/// The text at an address of the program's, up to its null.
using TextReader = std::function<std::string(Address)>;

/// Turns what kernels have left in a report into output, and an error.
class ReportReader {
 public:
  /// Leaves the report empty. `dispatches` are by Bindings::number, and `api` is for messages.
  ReportReader(Report& report, std::span<const std::shared_ptr<const Dispatch>> dispatches,
               std::string_view api);

  void print(const TextReader& readText) const;
  std::optional<Error> fault() const;

 private:
  std::span<const std::shared_ptr<const Dispatch>> dispatches_;
  std::string_view api_;
  uint32_t fault_;
  std::array<uint32_t, 3> faultBlock_;
  uint32_t messageCount_;
  std::vector<Message> messages_;
};

}  // namespace anywarp::gpu
