#include "api/nccl/group.h"

#include <algorithm>
#include <future>
#include <list>

#include "api/library_services.h"
#include "runtime/rejection.h"

namespace anywarp::nccl {
namespace {

struct Group {
  int depth = 0;
  std::vector<Call> calls;
  std::vector<std::function<void()>> waits;
  std::exception_ptr failure;
};

thread_local Group group;

struct Lane {
  CUcontext context;
  CUstream stream;

  /// The special handles mean another stream in each context.
  bool operator==(const Lane& other) const {
    return stream == other.stream && (context == other.context || stream > CU_STREAM_PER_THREAD);
  }
};

/// Calls that share a rank or a stream. One after another, they could wait for each other for ever.
struct Cluster {
  const char* name;
  std::vector<Lane> lanes;
  collectives::Exchange exchange;

  bool touches(const Lane& lane, const Call& call) const {
    return std::ranges::count(lanes, lane) != 0 || exchange.contains(call.rank->communicator);
  }
};

std::list<Cluster> clustersOf(const std::vector<Call>& calls) {
  std::list<Cluster> clusters;
  for (const Call& call : calls) {
    const Lane lane{call.rank->context, call.stream != nullptr ? call.stream : CU_STREAM_LEGACY};
    Cluster joined{call.name};
    clusters.remove_if([&](Cluster& other) {
      const bool touches = other.touches(lane, call);
      if (touches) {
        joined.name = other.name == call.name ? call.name : "ncclGroupEnd";
        joined.lanes.insert(joined.lanes.end(), other.lanes.begin(), other.lanes.end());
        joined.exchange.merge(other.exchange);
      }
      return touches;
    });
    if (std::ranges::count(joined.lanes, lane) == 0) {
      joined.lanes.push_back(lane);
    }
    joined.exchange[call.rank->communicator].push_back(call.transfer);
    clusters.push_back(std::move(joined));
  }
  return clusters;
}

void orderAfter(const Lane& later, const Lane& earlier) {
  const ContextScope ofEarlier(earlier.context);
  CUevent event = nullptr;
  checkDriver(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
  const std::unique_ptr<CUevent_st, CUresult (*)(CUevent)> owner(event, cuEventDestroy);
  checkDriver(cuEventRecord(event, earlier.stream));
  const ContextScope ofLater(later.context);
  checkDriver(cuStreamWaitEvent(later.stream, event, 0));
}

/// The first stream does the work, after all of them and before any.
void enqueueCluster(const Cluster& cluster) {
  const Lane& first = cluster.lanes.front();
  const auto others = std::span(cluster.lanes).subspan(1);
  for (const Lane& other : others) {
    orderAfter(first, other);
  }
  const ContextScope scope(first.context);
  CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
  checkDriver(cuStreamIsCapturing(first.stream, &capture));
  throwIfFailed(anywarp_service_entries.enqueue(
      first.stream,
      workFor(cluster.name, cluster.exchange, capture != CU_STREAM_CAPTURE_STATUS_NONE),
      Blocking::Asynchronous));
  for (const Lane& other : others) {
    orderAfter(other, first);
  }
}

void runGroup(const Group& ended) {
  if (ended.failure) {
    std::rethrow_exception(ended.failure);
  }
  for (const Cluster& cluster : clustersOf(ended.calls)) {
    enqueueCluster(cluster);
  }
  std::vector<std::future<void>> waits;
  waits.reserve(ended.waits.size());
  for (const std::function<void()>& wait : ended.waits) {
    waits.push_back(
        std::async(ended.waits.size() > 1 ? std::launch::async : std::launch::deferred, wait));
  }
  std::ranges::for_each(waits, &std::future<void>::get);
}

void runUnlessOpen() {
  if (group.depth == 0) {
    runGroup(std::exchange(group, {}));
  }
}

void closeGroup() {
  if (group.depth == 0) {
    throw collectives::Failure(collectives::Fault::Usage, "no group has been started");
  }
  --group.depth;
}

}  // namespace

void addToGroup(Call call) {
  group.calls.push_back(std::move(call));
  runUnlessOpen();
}

void addToGroup(std::function<void()> wait) {
  group.waits.push_back(std::move(wait));
  runUnlessOpen();
}

void spoilGroup(std::exception_ptr failure) {
  if (group.depth > 0 && !group.failure) {
    group.failure = std::move(failure);
  }
}

}  // namespace anywarp::nccl

namespace anywarp {

void nccl::ncclGroupStart() { ++group.depth; }

void nccl::ncclGroupEnd() {
  closeGroup();
  runUnlessOpen();
}

/// Runs nothing. The estimate is for ranks on one machine.
void nccl::ncclGroupSimulateEnd(ncclSimInfo_t* estimate) {
  constexpr double kMicrosecondsToStart = 50;
  constexpr double kBytesInMicrosecond = 2000;
  closeGroup();
  double bytes = 0;
  for (const Call& call : group.depth == 0 ? std::exchange(group, {}).calls : std::vector<Call>()) {
    const collectives::Communicator& rank = *call.rank->communicator;
    bytes += std::max(call.transfer.operation.inputBytes(rank.rank(), rank.size()),
                      call.transfer.operation.outputBytes(rank.rank(), rank.size()));
  }
  pointee(estimate).estimatedTime =
      static_cast<float>(kMicrosecondsToStart + bytes / kBytesInMicrosecond);
}

}  // namespace anywarp
