// A Driver surveys, tests and opens the devices of one kind. src/device/CMakeLists.txt has the
// table of them. The one called NAME lies in device/NAME, and defines
//
//     namespace anywarp::NAME { const Driver& driver(); }
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.h"

namespace anywarp {

/// The worst first. Software runs on the host's cores.
enum class AdapterKind : uint32_t { Software, Other, Integrated, Discrete };

/// Something that kernels cannot do on a device, or do otherwise than on NVIDIA's.
struct Shortcoming {
  std::string text;      // "has no doubles"
  bool serious = false;  // ordinary programs will notice, which deserves a warning

  void fields(auto& visit) { visit(text, serious); }
};

/// What is known of a device without opening it.
struct Adapter {
  uint32_t number = 0;  // the N of `--device NAME:N`
  std::string name;
  std::string details;   // such as the vendor's driver and its version
  std::string identity;  // differs between devices, and between builds of the vendor's driver
  AdapterKind kind = AdapterKind::Other;
  uint64_t memoryBytes = 0;
  std::string obstacle;  // why it cannot be used, if so
  std::string facts;     // whatever else its Driver must remember, encoded

  // Driver::test() adds these.
  std::string summary;  // a line for `anywarp devices`
  std::vector<Shortcoming> shortcomings;

  void fields(auto& visit) {
    visit(number, name, details, identity, kind, memoryBytes, obstacle, facts, summary,
          shortcomings);
  }
};

struct Survey {
  std::vector<Adapter> adapters;  // by number
  std::string failure;            // why there are none

  void fields(auto& visit) { visit(adapters, failure); }
};

/// Only open() may load a vendor's library into the process. Failures are thrown as Error.
class Driver {
 public:
  struct Description {
    std::string_view name;   // as in `--device NAME`
    std::string_view title;  // as in a sentence
    /// How the names of the vendor's variables start, of those that a bug report should show.
    std::vector<std::string_view> tellingVariables;
  };

  explicit Driver(Description description) : description_(std::move(description)) {}
  virtual ~Driver() = default;

  std::string_view name() const { return description_.name; }
  std::string_view title() const { return description_.title; }
  std::span<const std::string_view> tellingVariables() const {
    return description_.tellingVariables;
  }

  /// Throws Status::InvalidSetting if one of its own variables is bad.
  virtual void checkSettings() const {}
  /// Whether a survey is worth its time. It takes microseconds, since `auto` asks every driver.
  virtual bool mayHaveDevices() const { return true; }
  virtual Survey survey() const = 0;
  /// Returns a surveyed adapter as it works under the settings, or with an obstacle.
  virtual Adapter test(Adapter adapter) const { return adapter; }
  /// How many times as fast as the host's device a tested adapter is, by a short measurement.
  virtual std::optional<double> speedAgainstHost(const Adapter& /*adapter*/) const {
    return std::nullopt;
  }
  /// The `count` devices that a program sees, if it is given this tested adapter. Several may be
  /// the same one. They live as long as the process. `fallback` is the host's device, or null.
  virtual std::vector<Device*> open(const Adapter& adapter, uint32_t count,
                                    Device* fallback) const = 0;

 private:
  Description description_;
};

}  // namespace anywarp
