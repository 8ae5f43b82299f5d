#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

namespace anywarp {

class Context;
class Stream;

enum class CaptureMode { Global, ThreadLocal, Relaxed };

/// What CUDA keeps for each host thread.
class ThreadState {
 public:
  ThreadState() = default;
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;
  ~ThreadState();

  /// The top of the stack, or null.
  Context* context() const { return stack_.empty() ? nullptr : stack_.back(); }
  void push(Context& context) { stack_.push_back(&context); }
  Context& pop();
  /// Replaces the top of the stack. Null pops it.
  void setContext(Context* context);

  /// The thread's own default stream in a context.
  std::shared_ptr<Stream> defaultStream(Context& context);

  /// The runtime API's device while no context is current.
  int preferredDevice = 0;
  CaptureMode captureMode = CaptureMode::Global;
  /// A profiler's own numbers for what the thread is doing: a stack for each kind of them.
  std::map<int, std::vector<uint64_t>> externalIds;

 private:
  struct DefaultStream {
    uint64_t contextId;
    std::shared_ptr<Stream> stream;
  };

  std::vector<Context*> stack_;
  std::vector<DefaultStream> defaultStreams_;
};

/// Still valid in exit handlers, which run after a thread_local object's destructor.
ThreadState& thisThread();

}  // namespace anywarp
