// The kinds of work that a stream runs and a graph's node holds.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "runtime/hints.h"
#include "runtime/memory/transfer.h"

namespace anywarp {

class DeviceBuffer;
class Event;
class Function;
class Graph;
class GraphMemory;

struct EmptyOperation {};

struct KernelOperation {
  std::shared_ptr<Function> function;
  const void* handle = nullptr;  // what the program named the function by
  Launch launch;
  Hints hints;
  std::vector<void*> parameterPointers;  // into `launch`, for a program that asks for them
};

/// Skipped after a fault.
struct HostOperation {
  void (*function)(void*) = nullptr;
  void* argument = nullptr;
};

struct ChildGraphOperation {
  std::shared_ptr<Graph> graph;
};

struct WaitEventOperation {
  std::shared_ptr<Event> event;
};

struct RecordEventOperation {
  std::shared_ptr<Event> event;
};

struct AllocateOperation {
  std::shared_ptr<GraphMemory> memory;
  uint64_t bytes = 0;
};

struct FreeOperation {
  std::shared_ptr<GraphMemory> memory;
};

/// Writes a word of device memory, or waits until it passes a test.
struct ValueStep {
  enum class Action { Write, WaitAtLeast, WaitEqual, WaitAnd, WaitNor };

  Action action = Action::Write;
  Address address = 0;
  uint64_t value = 0;
  uint32_t bytes = 4;
};

struct ValueOperation {
  std::vector<ValueStep> steps;
  std::vector<std::byte> description;  // the program's own, to be read back
};

/// A word of device memory that kernels set. Its address is its handle.
struct Condition {
  std::shared_ptr<DeviceBuffer> word;
  std::optional<uint32_t> initialValue;  // stored at each launch of the graph
};

struct ConditionalOperation {
  enum class Kind { If, While, Switch };

  Kind kind = Kind::If;
  std::shared_ptr<Condition> condition;
  std::vector<std::shared_ptr<Graph>> bodies;
  std::shared_ptr<std::vector<void*>> bodyHandles;  // the array that the program is given
};

using Operation =
    std::variant<EmptyOperation, KernelOperation, CopyOperation, Fill, HostOperation,
                 ChildGraphOperation, WaitEventOperation, RecordEventOperation, AllocateOperation,
                 FreeOperation, ValueOperation, ConditionalOperation, HostWork>;

}  // namespace anywarp
