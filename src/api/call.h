// What happens around every call into a replaced library. The generated entry points use it.
#pragma once

#include <atomic>
#include <cstdint>

namespace anywarp::api {

enum class Api { Driver, Runtime, Management };
/// What the null stream means. Each function that takes a stream has an entry point for each.
enum class DefaultStream { Legacy, PerThread };

/// The runtime API is the driver API with lazy set-up and a last error, so the two share their
/// functions, and this says which is being served.
struct Call {
  Api api = Api::Driver;
  DefaultStream defaultStream = DefaultStream::Legacy;
};

inline constexpr int kNotReadyCode = 600;
/// The newest CUDA whose driver API we follow.
inline constexpr int kDriverVersion = 13000;

/// Starts a call. The runtime API opens the devices; the driver API needs cuInit to have done so.
void enter(Api api, DefaultStream defaultStream);
const Call& currentCall();
/// Goes on with a call, after a function of the program's that may have made others.
void resume(const Call& interrupted);

/// Spans a call, for a profiler. Without one, it costs a load and two tests.
class CallSpan {
 public:
  class Observer {
   public:
    virtual void begin(CallSpan& span) noexcept = 0;
    virtual void end(const CallSpan& span, int code) noexcept = 0;

   protected:
    ~Observer() = default;
  };

  /// The observer's own, which only it sets.
  struct Notes {
    const CallSpan* outer;
    uint32_t functionId;
    uint32_t correlation;
    uint64_t start;
  };

  static inline constinit std::atomic<Observer*> observer = nullptr;

  CallSpan(Api api, const char* function) noexcept : api(api), function(function) {
    if (own_ != nullptr) {
      own_->begin(*this);
    }
  }

  /// Returns the code.
  int end(int code) const noexcept {
    if (own_ != nullptr) {
      own_->end(*this, code);
    }
    return code;
  }

  Api api;
  const char* function;
  Notes notes;

 private:
  Observer* own_ = observer.load(std::memory_order_acquire);
};

/// Turns the exception being handled into a code, and prints its message if it is new.
int failure(Api api, const char* function) noexcept;
/// Serves a function that we do not implement.
int refuse(Api api, const char* function) noexcept;

/// What cudaPeekAtLastError returns.
int lastRuntimeError();
/// What cudaGetLastError does.
int takeLastRuntimeError();
/// The error that this call is about to fail with is that of a skipped launch.
void noteSkippedLaunch();

}  // namespace anywarp::api
