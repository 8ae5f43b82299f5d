#include "runtime/held_calls.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "runtime/stream.h"
#include "support/process_wide.h"

namespace anywarp {
namespace {

struct Holding {
  std::shared_ptr<Stream> stream;
  std::mutex mutex;  // held until they are submitted, so that no other thread gets ahead of them
  std::unique_ptr<HeldCalls> calls;
};

struct Holdings {
  std::mutex mutex;
  std::vector<std::shared_ptr<Holding>> all;
};

constinit std::atomic<size_t> holdingCount = 0;
constinit thread_local Stream* submittingTo = nullptr;

/// None while the thread submits held calls: what those wait for was released before the first.
std::vector<std::shared_ptr<Holding>> holdingsWhere(const auto& matches) {
  std::vector<std::shared_ptr<Holding>> found;
  if (holdingCount != 0 && submittingTo == nullptr) {
    auto& holdings = processWide<Holdings>();
    const std::scoped_lock lock(holdings.mutex);
    std::ranges::copy_if(holdings.all, std::back_inserter(found),
                         [&](const auto& holding) { return matches(*holding->stream); });
  }
  return found;
}

void withCalls(Holding& holding, const auto& action) {
  const std::scoped_lock lock(holding.mutex);
  if (holding.calls) {
    struct Submitting {
      ~Submitting() { submittingTo = nullptr; }
    } const submitting;
    submittingTo = holding.stream.get();
    action(holding.calls);
  }
}

void releaseWhere(const auto& matches) {
  for (const std::shared_ptr<Holding>& holding : holdingsWhere(matches)) {
    withCalls(*holding,
              [](std::unique_ptr<HeldCalls>& calls) { std::exchange(calls, nullptr)->submit(); });
    auto& holdings = processWide<Holdings>();
    const std::scoped_lock lock(holdings.mutex);
    holdingCount -= std::erase(holdings.all, holding);
  }
}

}  // namespace

void holdCalls(std::shared_ptr<Stream> stream, std::unique_ptr<HeldCalls> calls) {
  auto holding = std::make_shared<Holding>();
  holding->stream = std::move(stream);
  holding->calls = std::move(calls);
  auto& holdings = processWide<Holdings>();
  const std::scoped_lock lock(holdings.mutex);
  holdings.all.push_back(std::move(holding));
  ++holdingCount;
}

void visitHeldCalls(const Stream& stream, const std::function<void(HeldCalls&)>& visit) {
  // Threads that race on one stream may leave it two. A new call then joins neither.
  if (const auto own = holdingsWhere([&](const Stream& it) { return &it == &stream; });
      own.size() == 1) {
    withCalls(*own.front(), [&](const std::unique_ptr<HeldCalls>& calls) { visit(*calls); });
  }
}

void releaseHeldCalls(const Stream& stream) {
  releaseWhere([&](const Stream& other) {
    return &other == &stream ||
           (&other.context() == &stream.context() &&
            ((stream.isLegacy() && other.blocking()) || (stream.blocking() && other.isLegacy())));
  });
}

void releaseHeldCalls(const Context& context) {
  releaseWhere([&](const Stream& other) { return &other.context() == &context; });
}

Stream* streamOfHeldCalls() { return submittingTo; }

}  // namespace anywarp
