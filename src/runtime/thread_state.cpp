#include "runtime/thread_state.h"

#include <pthread.h>

#include "runtime/context.h"
#include "runtime/rejection.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

constinit thread_local ThreadState* current = nullptr;

pthread_key_t createCleanupKey() {
  pthread_key_t key{};
  const int error = pthread_key_create(&key, [](void* state) {
    const std::unique_ptr<ThreadState> owner(static_cast<ThreadState*>(state));
    current = nullptr;
  });
  expect(error == 0, Status::OperatingSystem);
  return key;
}

}  // namespace

ThreadState::~ThreadState() {
  if (forkedAfterInitialization()) {
    return;
  }
  for (const DefaultStream& entry : defaultStreams_) {
    entry.stream->context().retireStream(*entry.stream);
  }
}

Context& ThreadState::pop() {
  expect(!stack_.empty(), Status::InvalidContext);
  Context& top = *stack_.back();
  stack_.pop_back();
  return top;
}

void ThreadState::setContext(Context* context) {
  if (!stack_.empty()) {
    stack_.pop_back();
  }
  if (context != nullptr) {
    stack_.push_back(context);
  }
}

std::shared_ptr<Stream> ThreadState::defaultStream(Context& context) {
  for (const DefaultStream& entry : defaultStreams_) {
    if (entry.contextId == context.id()) {
      return entry.stream;
    }
  }
  std::erase_if(defaultStreams_, [](const DefaultStream& entry) {
    return entry.contextId != entry.stream->context().id();
  });
  defaultStreams_.push_back({context.id(), context.createStream(/*blocking=*/true, 0)});
  return defaultStreams_.back().stream;
}

ThreadState& thisThread() {
  if (current == nullptr) {
    static const pthread_key_t cleanup = createCleanupKey();
    current = std::make_unique<ThreadState>().release();
    pthread_setspecific(cleanup, current);
  }
  return *current;
}

}  // namespace anywarp
