#include "runtime/graph/capture.h"

#include <utility>

#include "api/driver/graph.h"

namespace anywarp {
namespace {

using namespace api;

static_assert(int{CU_STREAM_CAPTURE_MODE_RELAXED} == static_cast<int>(CaptureMode::Relaxed));
static_assert(int{CU_STREAM_CAPTURE_STATUS_INVALIDATED} ==
              static_cast<int>(CaptureStatus::Invalidated));

CaptureMode modeFrom(CUstreamCaptureMode mode) {
  expect(mode >= 0 && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
  return static_cast<CaptureMode>(mode);
}

}  // namespace

void driver::cuStreamBeginCapture_v2(CUstream stream, CUstreamCaptureMode mode) {
  beginCapture(streamFor(stream), modeFrom(mode), nullptr, {});
}

void driver::cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph,
                                         const CUgraphNode* dependencies,
                                         const CUgraphEdgeData* data, size_t count,
                                         CUstreamCaptureMode mode) {
  beginCapture(streamFor(stream), modeFrom(mode), graphFor(graph),
               edgesFrom(dependencies, data, count));
}

void driver::cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  storeIfWanted(graph, nullptr);
  storeIfWanted(graph, handleTo<CUgraph>(endCapture(*streamFor(stream)).get()));
}

void driver::cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  const CaptureMode wanted = modeFrom(pointee(mode));
  *mode = static_cast<CUstreamCaptureMode>(std::exchange(thisThread().captureMode, wanted));
}

void driver::cuStreamGetCaptureInfo_v3(CUstream stream, CUstreamCaptureStatus* status,
                                       cuuint64_t* id, CUgraph* graph,
                                       const CUgraphNode** dependencies,
                                       const CUgraphEdgeData** data, size_t* count) {
  pointee(status) = CU_STREAM_CAPTURE_STATUS_NONE;
  const CaptureInfo info = captureInfo(*streamFor(stream));
  *status = static_cast<CUstreamCaptureStatus>(info.status);
  storeIfWanted(id, info.id);
  storeIfWanted(graph, handleTo<CUgraph>(info.graph));
  storeIfWanted(dependencies, reinterpret_cast<const CUgraphNode*>(info.dependencies.data()));
  storeIfWanted(data, reinterpret_cast<const CUgraphEdgeData*>(info.edgeData.data()));
  storeIfWanted(count, info.dependencies.size());
}

void driver::cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status,
                                       cuuint64_t* id, CUgraph* graph,
                                       const CUgraphNode** dependencies, size_t* count) {
  driver::cuStreamGetCaptureInfo_v3(stream, status, id, graph, dependencies, nullptr, count);
}

void driver::cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status,
                                    cuuint64_t* id) {
  driver::cuStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

void driver::cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus* status) {
  driver::cuStreamGetCaptureInfo(stream, status, nullptr);
}

void driver::cuStreamUpdateCaptureDependencies_v2(CUstream stream, CUgraphNode* dependencies,
                                                  const CUgraphEdgeData* data, size_t count,
                                                  unsigned flags) {
  expect(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
  updateCaptureDependencies(*streamFor(stream), edgesFrom(dependencies, data, count),
                            flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

void driver::cuStreamUpdateCaptureDependencies(CUstream stream, CUgraphNode* dependencies,
                                               size_t count, unsigned flags) {
  driver::cuStreamUpdateCaptureDependencies_v2(stream, dependencies, nullptr, count, flags);
}

}  // namespace anywarp
