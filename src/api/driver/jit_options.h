#pragma once

#include <string_view>

#include "driver_api.h"
#include "support/error.h"

namespace anywarp::api {

/// The options of a call that loads or links code. Only the logs and the time concern us: the rest
/// tune NVIDIA's compiler. The program's arrays must outlive this.
class JitOptions {
 public:
  JitOptions(unsigned count, const CUjit_option* options, void** values);

  /// Runs `action`, and reports how it went through the options.
  auto report(auto action) const {
    try {
      write("");
      return action();
    } catch (const Error& error) {
      write(error.what());
      throw;
    }
  }

 private:
  struct Log {
    char* text = nullptr;
    size_t capacity = 0;
    void** length = nullptr;

    void write(std::string_view message) const;
  };

  void write(std::string_view error) const;

  Log info_;
  Log errors_;
  void** wallTime_ = nullptr;
};

}  // namespace anywarp::api
