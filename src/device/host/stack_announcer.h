// Keeps sanitizers right about the kernel stack.
#pragma once

#include <cstddef>

#if __has_feature(address_sanitizer)
#include <sanitizer/common_interface_defs.h>
#endif

/// Marks a function whose frame is on the kernel stack when control leaves that stack. Such frames
/// are moved and dropped, which a sanitizer's records of them would not survive. They also call
/// kernels, before which UBSan would look for a type's hash where nothing may be mapped.
#define ANYWARP_KERNEL_FRAME \
  [[clang::disable_sanitizer_instrumentation, clang::no_sanitize("function")]]

namespace anywarp::host {

/// Tells AddressSanitizer which stack the thread is on. Both calls are made at home, since a fault
/// or a kernel's return leaves no place for one on the other side.
class StackAnnouncer {
#if __has_feature(address_sanitizer)
 public:
  ANYWARP_KERNEL_FRAME void enter(const void* bottom, size_t bytes) {
    __sanitizer_start_switch_fiber(&homeState_, bottom, bytes);
    __sanitizer_finish_switch_fiber(kernelState_, &homeBottom_, &homeBytes_);
  }

  ANYWARP_KERNEL_FRAME void leave() {
    __sanitizer_start_switch_fiber(&kernelState_, homeBottom_, homeBytes_);
    __sanitizer_finish_switch_fiber(homeState_, nullptr, nullptr);
  }

 private:
  void* homeState_ = nullptr;
  void* kernelState_ = nullptr;
  const void* homeBottom_ = nullptr;
  size_t homeBytes_ = 0;
#else
 public:
  void enter(const void* /*bottom*/, size_t /*bytes*/) {}
  void leave() {}
#endif
};

}  // namespace anywarp::host
