#include "runtime/graph/capture.h"

#include <algorithm>
#include <mutex>
#include <thread>
#include <unordered_map>
#include <unordered_set>

#include "runtime/context.h"
#include "runtime/event.h"
#include "runtime/held_calls.h"
#include "runtime/rejection.h"
#include "runtime/skipped_launches.h"
#include "runtime/stream.h"
#include "support/process_wide.h"

namespace anywarp {
namespace {

struct Capture {
  uint64_t id = 0;
  std::shared_ptr<Graph> graph;
  bool ownsGraph = false;
  const Stream* origin = nullptr;
  CaptureMode mode = CaptureMode::Global;
  std::thread::id thread;
  bool invalidated = false;
  SkippedLaunches skipped;
};

/// A stream that takes part in a capture.
struct Member {
  std::shared_ptr<Stream> stream;
  std::shared_ptr<Capture> capture;
  std::vector<Edge> frontier;  // what its next node depends on

  // The frontier, laid out as the API returns it.
  std::vector<Node*> reportedNodes;
  std::vector<EdgeData> reportedData;
};

struct Captures {
  std::mutex mutex;
  std::unordered_map<const Stream*, Member> members;
  uint64_t lastId = 0;
};

/// Lets the launch path skip the lock.
constinit std::atomic<int> activeCaptures = 0;

Captures& captures() { return processWide<Captures>(); }

Member& memberFor(const Stream& stream) {
  const auto found = captures().members.find(&stream);
  expect(found != captures().members.end(), Status::IllegalState);
  return found->second;
}

Member& validMemberFor(const Stream& stream) {
  Member& member = memberFor(stream);
  expect(!member.capture->invalidated, Status::CaptureInvalidated);
  return member;
}

[[noreturn]] void spoil(Capture& capture, Status status) {
  capture.invalidated = true;
  reject(status);
}

/// Spoils the captures of all members that match, and throws if there were any.
void spoilWhere(Status status, auto matches) {
  if (activeCaptures == 0) {
    return;
  }
  const std::scoped_lock lock(captures().mutex);
  bool any = false;
  for (auto& [stream, member] : captures().members) {
    if (matches(member)) {
      member.capture->invalidated = true;
      any = true;
    }
  }
  expect(!any, status);
}

bool blocksLegacyStream(const Member& member, const Stream& legacy) {
  return member.stream->blocking() && &member.stream->context() == &legacy.context();
}

void addToFrontier(Member& member, std::span<const Edge> edges) {
  for (const Edge& edge : edges) {
    if (std::ranges::count(member.frontier, edge.from, &Edge::from) == 0) {
      member.frontier.push_back(edge);
    }
  }
}

void join(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Capture>& capture) {
  captures().members[stream.get()] = {stream, capture};
  stream->capturing = true;
}

void dissolve(const Capture& capture) {
  std::erase_if(captures().members, [&](const auto& entry) {
    const bool belongs = entry.second.capture.get() == &capture;
    if (belongs) {
      entry.second.stream->capturing = false;
    }
    return belongs;
  });
  capture.graph->beingCaptured = false;
  --activeCaptures;
}

/// Whether the origin has waited for the work of every other stream.
bool allJoined(const Member& origin) {
  const std::unordered_set<const Node*> awaited = ancestors(origin.frontier);
  return std::ranges::all_of(captures().members, [&](const auto& entry) {
    return entry.second.capture != origin.capture ||
           std::ranges::all_of(entry.second.frontier,
                               [&](const Edge& edge) { return awaited.contains(edge.from); });
  });
}

}  // namespace

struct CapturedPoint {
  std::weak_ptr<Capture> capture;
  std::vector<Edge> frontier;
};

bool isCaptured(Stream& stream) {
  if (activeCaptures != 0 && stream.isLegacy()) {
    spoilWhere(Status::CaptureImplicit,
               [&](const Member& member) { return blocksLegacyStream(member, stream); });
  }
  return stream.capturing;
}

void captureOperation(Stream& stream,
                      const std::function<Operation(Graph&, std::span<const Edge>)>& make) {
  const std::scoped_lock lock(captures().mutex);
  Member& member = validMemberFor(stream);
  Graph& graph = *member.capture->graph;
  member.frontier = {{&graph.add(make(graph, member.frontier), member.frontier)}};
}

void captureOperation(Stream& stream, Operation operation) {
  captureOperation(stream, [&](Graph& /*graph*/, std::span<const Edge> /*dependencies*/) {
    return std::move(operation);
  });
}

void captureSkippedLaunch(Stream& stream, const Error& error) {
  const std::scoped_lock lock(captures().mutex);
  memberFor(stream).capture->skipped.push_back(skipCapturedLaunch(error));
}

void forbidDuringCapture(Stream& stream) {
  if (isCaptured(stream)) {
    spoilWhere(Status::CaptureUnsupported,
               [&](const Member& member) { return member.stream.get() == &stream; });
  }
}

void forbidDuringCapture(const Context& context) {
  spoilWhere(Status::CaptureUnsupported,
             [&](const Member& member) { return &member.stream->context() == &context; });
}

void forbidUnsafeCall() {
  spoilWhere(Status::CaptureUnsupported, [](const Member& member) {
    const Capture& capture = *member.capture;
    const CaptureMode mine = thisThread().captureMode;
    if (capture.thread == std::this_thread::get_id()) {
      return mine != CaptureMode::Relaxed && capture.mode != CaptureMode::Relaxed;
    }
    return mine == CaptureMode::Global && capture.mode == CaptureMode::Global;
  });
}

void beginCapture(const std::shared_ptr<Stream>& stream, CaptureMode mode,
                  std::shared_ptr<Graph> graph, std::span<const Edge> dependencies) {
  expect(!stream->isLegacy(), Status::CaptureUnsupported);
  expect(std::ranges::all_of(dependencies,
                             [&](const Edge& edge) { return edge.from->graph == graph.get(); }));
  releaseHeldCalls(*stream);
  const std::scoped_lock lock(captures().mutex);
  expect(!stream->capturing, Status::IllegalState);
  const bool ownsGraph = graph == nullptr;
  join(stream,
       std::make_shared<Capture>(Capture{.id = ++captures().lastId,
                                         .graph = ownsGraph ? Graph::create() : std::move(graph),
                                         .ownsGraph = ownsGraph,
                                         .origin = stream.get(),
                                         .mode = mode,
                                         .thread = std::this_thread::get_id()}));
  Member& member = memberFor(*stream);
  addToFrontier(member, dependencies);
  member.capture->graph->beingCaptured = true;
  ++activeCaptures;
}

std::shared_ptr<Graph> endCapture(Stream& stream) {
  const std::scoped_lock lock(captures().mutex);
  const Member& member = memberFor(stream);
  const std::shared_ptr<Capture> capture = member.capture;
  if (capture->origin != &stream) {
    spoil(*capture, Status::CaptureUnmatched);
  }
  expect(capture->mode == CaptureMode::Relaxed || capture->thread == std::this_thread::get_id(),
         Status::CaptureWrongThread);
  const std::optional<Error> skipped = collect(capture->skipped);
  const bool complete = !skipped && !capture->invalidated && allJoined(member);
  dissolve(*capture);
  if (!complete) {
    if (capture->ownsGraph) {
      capture->graph->withdraw();
    }
    if (skipped) {
      throw Error(*skipped);
    }
    reject(capture->invalidated ? Status::CaptureInvalidated : Status::CaptureUnjoined);
  }
  return capture->graph;
}

void abandonCapture(Stream& stream) {
  if (!stream.capturing) {
    return;
  }
  const std::scoped_lock lock(captures().mutex);
  const std::shared_ptr<Capture> capture = memberFor(stream).capture;
  // Another member stays, so that its work still has to be joined.
  if (capture->origin == &stream) {
    collect(capture->skipped);
    dissolve(*capture);
    if (capture->ownsGraph) {
      capture->graph->withdraw();
    }
  }
}

void recordEvent(Stream& stream, const std::shared_ptr<Event>& event, bool external) {
  if (!isCaptured(stream)) {
    expect(!external, Status::IllegalState);
    event->record(stream.prepare());
  } else if (external) {
    captureOperation(stream, RecordEventOperation{event});
  } else {
    const std::scoped_lock lock(captures().mutex);
    const Member& member = validMemberFor(stream);
    event->recordCaptured(std::make_shared<CapturedPoint>(member.capture, member.frontier));
  }
}

void waitForEvent(const std::shared_ptr<Stream>& stream, const std::shared_ptr<Event>& event,
                  bool external) {
  releaseHeldCalls(*stream);
  const bool captured = isCaptured(*stream);
  if (external) {
    expect(captured, Status::IllegalState);
    captureOperation(*stream, WaitEventOperation{event});
    return;
  }
  const std::shared_ptr<const CapturedPoint> point = event->captured();
  if (!point && !captured) {
    event->delay(stream->queue());
    if (anyLaunchSkipped) {
      orderWithLegacyStream(*stream);
    }
    return;
  }
  const std::scoped_lock lock(captures().mutex);
  if (!point) {
    // An event that was never recorded stands for no work, so waiting for it crosses nothing.
    if (event->marker().queue) {
      spoil(*memberFor(*stream).capture, Status::CaptureIsolation);
    }
    return;
  }
  const std::shared_ptr<Capture> capture = point->capture.lock();
  expect(capture != nullptr);
  expect(!capture->invalidated, Status::CaptureInvalidated);
  if (stream->isLegacy()) {
    spoil(*capture, Status::CaptureImplicit);
  }
  if (!captured) {
    join(stream, capture);
  }
  Member& member = memberFor(*stream);
  if (member.capture != capture) {
    capture->invalidated = true;
    spoil(*member.capture, Status::CaptureMerge);
  }
  addToFrontier(member, point->frontier);
}

CaptureInfo captureInfo(Stream& stream) {
  if (activeCaptures == 0) {
    return {};
  }
  const std::scoped_lock lock(captures().mutex);
  if (!stream.capturing) {
    expect(!stream.isLegacy() ||
               std::ranges::none_of(
                   captures().members,
                   [&](const auto& entry) { return blocksLegacyStream(entry.second, stream); }),
           Status::CaptureImplicit);
    return {};
  }
  Member& member = memberFor(stream);
  if (member.capture->invalidated) {
    return {.status = CaptureStatus::Invalidated};
  }
  member.reportedNodes.clear();
  member.reportedData.clear();
  for (const Edge& edge : member.frontier) {
    member.reportedNodes.push_back(edge.from);
    member.reportedData.push_back(edge.data);
  }
  return {CaptureStatus::Active, member.capture->id, member.capture->graph.get(),
          member.reportedNodes, member.reportedData};
}

void updateCaptureDependencies(Stream& stream, std::span<const Edge> dependencies, bool replace) {
  const std::scoped_lock lock(captures().mutex);
  Member& member = validMemberFor(stream);
  for (const Edge& edge : dependencies) {
    expect(edge.from->graph == member.capture->graph.get());
  }
  if (replace) {
    member.frontier.clear();
  }
  addToFrontier(member, dependencies);
}

}  // namespace anywarp
