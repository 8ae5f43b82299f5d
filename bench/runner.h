#pragma once

#include <memory>
#include <string>

#include "workload.h"

namespace bench {

/// One way to run workloads. Failures are thrown.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Gives the device its own copy of the data. The workload outlives the calls that follow.
  virtual void upload(const Workload& workload) = 0;
  /// `code` is PTX, OpenCL C or a code object.
  virtual void compile(const std::string& kernel, const std::string& code) = 0;
  /// Launches and waits.
  virtual void run() = 0;
  virtual void download() = 0;
};

std::unique_ptr<Runner> makeCudaRunner();
std::unique_ptr<Runner> makeOpenClRunner();
/// Only where kSimulated.
std::unique_ptr<Runner> makeHsaRunner();

}  // namespace bench
