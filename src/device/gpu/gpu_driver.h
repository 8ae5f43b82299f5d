#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "device/driver.h"
#include "device/gpu/hardware.h"

namespace anywarp::gpu {

/// What a vendor's driver depends on, apart from its device nodes. While none of it changes, what
/// the probe has found stays true.
struct Dependencies {
  std::vector<std::string_view> variablePrefixes;
  std::vector<std::string> files;
};

/// The files that a shell would find. The pattern may have braces and a tilde.
std::vector<std::string> pathsMatching(const char* pattern);

/// A Driver that surveys and tests through the probe, and makes Devices of Hardware.
class GpuDriver : public Driver {
 public:
  using Driver::Driver;

  bool mayHaveDevices() const override { return !deviceNodes().empty(); }
  Survey survey() const final;
  Adapter test(Adapter adapter) const final;
  std::optional<double> speedAgainstHost(const Adapter& adapter) const final;
  /// Gives the GPU and its peers in turn.
  std::vector<Device*> open(const Adapter& adapter, uint32_t count, Device* fallback) const final;

  // These run in any process, and must not load the vendor's library.

  /// The files in /dev through which the kernel offers such GPUs.
  virtual std::vector<std::string> deviceNodes() const = 0;
  virtual Dependencies dependencies() const = 0;
  /// Applies the driver's settings to a tested adapter, and gives it a summary and shortcomings.
  virtual void configure(Adapter& adapter) const = 0;

  // These load it, and run in the probe, or in a program that has chosen this driver.

  /// In the order of their numbers.
  virtual std::vector<Adapter> enumerate() const = 0;
  virtual std::unique_ptr<Hardware> connect(const Adapter& adapter) const = 0;
  /// The adapter first, and then other cards that it can share memory with: at most `count` in all.
  virtual std::vector<std::unique_ptr<Hardware>> connectPeers(const Adapter& adapter,
                                                              uint32_t count) const;
  /// Sets the obstacle if findMalfunction() finds one. An override may measure more.
  virtual void selfTest(Device& device, Adapter& adapter) const;
};

}  // namespace anywarp::gpu
