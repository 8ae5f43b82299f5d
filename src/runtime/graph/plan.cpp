#include "runtime/graph/plan.h"

#include <algorithm>

#include "runtime/code/cluster.h"
#include "runtime/code/module.h"
#include "runtime/context.h"
#include "runtime/event.h"
#include "runtime/graph/capture.h"
#include "runtime/graph/graph_memory.h"
#include "runtime/polling.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

uint64_t readWord(Context& context, Address address, uint32_t bytes) {
  uint64_t value = 0;
  context.runNow(Copy{{reinterpret_cast<Address>(&value)}, {address}, {bytes}});
  return value;
}

bool passes(const ValueStep& step, uint64_t word) {
  // Moved to the top, a 32-bit word wraps and compares as a 64-bit one does.
  const uint32_t shift = 64 - 8 * step.bytes;
  switch (step.action) {
    case ValueStep::Action::WaitAtLeast:
      return static_cast<int64_t>((word - step.value) << shift) >= 0;
    case ValueStep::Action::WaitAnd:
      return (word & step.value) != 0;
    case ValueStep::Action::WaitNor:
      return (~(word | step.value) << shift) != 0;
    default:
      return word == step.value;
  }
}

/// Runs on a host thread, in the queue's turn.
void runConditional(Context& context, const ConditionalOperation& operation,
                    std::span<const std::shared_ptr<const Plan>> bodies) {
  using Kind = ConditionalOperation::Kind;
  const std::shared_ptr<Queue> queue = context.queues().createQueue();
  do {
    const uint64_t value = readWord(context, operation.condition->word->address(), 4);
    const uint64_t chosen = operation.kind == Kind::Switch ? value : uint64_t{value == 0};
    if (chosen >= bodies.size() || context.queues().fault()) {
      return;
    }
    bodies[chosen]->submit(context, queue);
    Marker::endOf(queue).wait();
  } while (operation.kind == Kind::While);
}

struct Submitter {
  Context& context;
  const std::shared_ptr<Queue>& queue;
  std::span<const std::shared_ptr<const Plan>> bodies;

  void operator()(const EmptyOperation& /*empty*/) const {}
  void operator()(const ChildGraphOperation& /*flattened*/) const {}
  void operator()(const CopyOperation& copy) const { queue->submit(copy.command()); }
  void operator()(const Fill& fill) const { queue->submit(fill); }
  void operator()(const HostWork& work) const { queue->submit(work); }
  void operator()(const WaitEventOperation& wait) const { wait.event->delay(queue); }
  void operator()(const RecordEventOperation& record) const { record.event->record(queue); }
  void operator()(const AllocateOperation& allocation) const { allocation.memory->markAllocated(); }
  void operator()(const FreeOperation& release) const { release.memory->markFreed(); }

  void operator()(const KernelOperation& kernel) const {
    Context& home = kernel.function->context();
    if (&home == &context) {
      queue->submit(kernel.launch);
      return;
    }
    const std::shared_ptr<Queue> side = home.queues().createQueue();
    side->submit(WaitFor{queue, queue->lastSubmitted()});
    queue->submit(WaitFor{side, side->submit(kernel.launch)});
  }

  void operator()(const HostOperation& host) const {
    queue->submit(HostCall{[&context = context, host] {
      if (!context.queues().fault()) {
        host.function(host.argument);
      }
    }});
  }

  void operator()(const ValueOperation& values) const {
    for (const ValueStep& step : values.steps) {
      if (step.action == ValueStep::Action::Write) {
        queue->submit(stagedCopy(step.address, &step.value, step.bytes));
        continue;
      }
      queue->submit(HostCall{[&context = context, step] {
        pollUntil([&] {
          return passes(step, readWord(context, step.address, step.bytes)) ||
                 context.queues().fault();
        });
      }});
    }
  }

  void operator()(const ConditionalOperation& conditional) const {
    queue->submit(HostCall{
        [&context = context, conditional, plans = std::vector(bodies.begin(), bodies.end())] {
          runConditional(context, conditional, plans);
        }});
  }
};

}  // namespace

Plan::Plan(Graph& graph) { append(graph); }

void Plan::append(Graph& graph) {
  kept_.insert(kept_.end(), graph.conditions.begin(), graph.conditions.end());
  kept_.insert(kept_.end(), graph.userObjects.begin(), graph.userObjects.end());
  for (const std::shared_ptr<Condition>& condition : graph.conditions) {
    if (condition->initialValue) {
      steps_.push_back({Fill{{condition->word->address()}, {4}, *condition->initialValue, 4}});
    }
  }
  for (Node* node : graph.schedule()) {
    if (const auto* child = std::get_if<ChildGraphOperation>(&node->operation)) {
      append(*child->graph);
    } else if (node->enabled) {
      if (const auto* kernel = std::get_if<KernelOperation>(&node->operation)) {
        expectClusterSize(*kernel->function, kernel->launch);
      }
      Step step{node->operation};
      for (const std::shared_ptr<Graph>& body : nestedGraphs(node->operation)) {
        step.bodies.push_back(std::make_shared<Plan>(*body));
      }
      steps_.push_back(std::move(step));
    }
  }
}

bool Plan::reallocates() const {
  return std::ranges::any_of(steps_, [](const Step& step) {
    const auto* allocation = std::get_if<AllocateOperation>(&step.operation);
    return allocation != nullptr && allocation->memory->live();
  });
}

void Plan::submit(Context& context, const std::shared_ptr<Queue>& queue) const {
  for (const Step& step : steps_) {
    std::visit(Submitter{context, queue, step.bodies}, step.operation);
  }
}

void enqueue(Stream& stream, Operation operation) {
  if (isCaptured(stream)) {
    captureOperation(stream, std::move(operation));
  } else {
    std::visit(Submitter{stream.context(), stream.prepare()}, operation);
  }
}

}  // namespace anywarp
