// Memory that a graph's nodes allocate and free. Its address is fixed when the node is made.
#pragma once

#include <memory>
#include <mutex>
#include <span>

#include "runtime/graph/graph.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/gauge.h"

namespace anywarp {

/// Lasts while a graph holds it, and while it is live: between a launch of the node that allocates
/// it and whatever frees it.
class GraphMemory : public std::enable_shared_from_this<GraphMemory> {
 public:
  GraphMemory(VisibleDevice& device, uint64_t bytes);
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;
  ~GraphMemory();

  VisibleDevice& device() const { return device_; }
  Address address() const { return buffer_.address(); }
  uint64_t bytes() const { return buffer_.bytes(); }

  bool live() const;
  void markAllocated();
  /// Returns whether it was live. The caller must hold a reference.
  bool markFreed();

 private:
  VisibleDevice& device_;
  DeviceBuffer buffer_;
  mutable std::mutex mutex_;
  std::shared_ptr<GraphMemory> self_;
};

/// Reuses memory that the graph has freed by the time these dependencies are met.
AllocateOperation planAllocation(const Graph& graph, std::span<const Edge> dependencies,
                                 VisibleDevice& device, uint64_t bytes);
FreeOperation planFree(Address address);

Gauge& graphMemoryGauge(const VisibleDevice& device);

}  // namespace anywarp
