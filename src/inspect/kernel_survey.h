#pragma once

#include <mutex>
#include <shared_mutex>
#include <unordered_set>

#include "inspect/device_code.h"

namespace anywarp::inspect {

struct ModuleSurvey {
  struct Failure {
    std::string kernel;
    std::string cause;
  };

  uint32_t kernels = 0;
  uint32_t target = 0;  // 80 for sm_80
  std::vector<Failure> failures;
};

/// Finds the kernels that the compiler would refuse. Thread-safe.
///
/// Lowering all of a framework would take minutes. So after the first megabytes, it lowers only the
/// kernels that have a word, such as an instruction with its modifiers, that none has passed with.
class KernelSurveyor {
 public:
  /// Throws as DeviceModule::read() does, and for PTX that cannot be read at all.
  ModuleSurvey survey(const DeviceModule& module);

 private:
  using Words = std::unordered_set<std::string_view>;

  bool arePassed(const Words& words);
  void surveyKernel(const ptx::Program& program, uint32_t kernel, bool linked);

  std::shared_mutex mutex_;
  Words passed_;
  std::deque<std::string> storage_;
  uint64_t bytesLowered_ = 0;
};

}  // namespace anywarp::inspect
