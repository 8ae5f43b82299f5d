// What differs between processor architectures. Each has a machine_ARCHITECTURE.cpp.
#pragma once

#include <cstdint>
#include <string>

namespace anywarp::host {

/// Suspended code: the top of its stack, where its callee-saved registers lie.
using Context = std::byte*;

extern "C" {
/// Saves the caller in `caller` and calls `function` on another stack. When that returns, whatever
/// `caller` holds by then is resumed.
void anywarpCallOnStack(Context* caller, std::byte* stackTop, void (*function)(void*),
                        void* argument);
/// Saves the caller in `caller` and resumes `next`.
void anywarpSwitchContext(Context* caller, Context next);
}

/// Makes a signal handler return into `next`. `interrupted` is the handler's third argument.
void resumeAfterSignal(void* interrupted, Context next);

/// Rounds to nearest, keeps subnormals and masks exceptions for as long as it lives.
class StandardFloatMode {
 public:
  StandardFloatMode();
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode();

 private:
  uint64_t saved_;
};

/// Takes subnormal operands and results for zero, until the StandardFloatMode around it ends.
void flushSubnormals();

/// One step of a busy wait.
void relaxProcessor();

struct ProcessorDescription {
  std::string name;
  std::string vectors;   // the widest vector extension
  std::string identity;  // differs between any two processors that need different code
};

ProcessorDescription describeProcessor();

}  // namespace anywarp::host
