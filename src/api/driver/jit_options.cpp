#include "api/driver/jit_options.h"

#include "api/objects.h"

namespace anywarp::api {

JitOptions::JitOptions(unsigned count, const CUjit_option* options, void** values) {
  expect(count == 0 || (options != nullptr && values != nullptr));
  for (unsigned index = 0; index < count; ++index) {
    const CUjit_option option = options[index];
    void*& value = values[index];
    if (option == CU_JIT_INFO_LOG_BUFFER || option == CU_JIT_ERROR_LOG_BUFFER) {
      (option == CU_JIT_INFO_LOG_BUFFER ? info_ : errors_).text = static_cast<char*>(value);
    } else if (option == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ||
               option == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) {
      Log& log = option == CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES ? info_ : errors_;
      log.capacity = static_cast<unsigned>(addressOf(value));
      log.length = &value;
    } else if (option == CU_JIT_WALL_TIME) {
      wallTime_ = &value;
    }
  }
}

void JitOptions::Log::write(std::string_view message) const {
  if (text != nullptr && capacity > 0) {
    storeText(text, static_cast<int64_t>(capacity), message);
    *length = pointerTo(std::min(message.size(), capacity - 1));
  }
}

void JitOptions::write(std::string_view error) const {
  info_.write("");
  errors_.write(error);
  // A float, and zero: kernels are compiled when they are first launched.
  storeIfWanted(wallTime_, nullptr);
}

}  // namespace anywarp::api
