#include "api/driver_fixture.h"

namespace harness {
namespace {

using testing::ElementsAre;

/// Counts a word down, and sets a condition to what is left.
constexpr const char* kCountDown = R"(
.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.visible .entry countDown(.param .u64 word, .param .u64 condition) {
  .reg .u64 %a, %condition;
  .reg .u32 %x;
  .param .b64 handle;
  .param .b32 value;
  ld.param.u64 %a, [word];
  ld.param.u64 %condition, [condition];
  ld.u32 %x, [%a];
  sub.u32 %x, %x, 1;
  st.u32 [%a], %x;
  st.param.b64 [handle], %condition;
  st.param.b32 [value], %x;
  call cudaGraphSetConditional, (handle, value);
  ret;
})";

class Graph : public DriverTest {
 public:
  static CUgraph newGraph() {
    CUgraph created = nullptr;
    check(cuGraphCreate(&created, 0));
    return created;
  }

  /// Valid until the next call.
  const CUDA_KERNEL_NODE_PARAMS* stepping(unsigned digit) {
    digit_ = digit;
    parameters_ = {kernels.function("step"), 1, 1, 1, 1, 1, 1, 0, arguments_.data()};
    return &parameters_;
  }

  CUgraphNode addStep(CUgraph to, unsigned digit, const std::vector<CUgraphNode>& after = {}) {
    CUgraphNode node = nullptr;
    check(cuGraphAddKernelNode(&node, to, after.data(), after.size(), stepping(digit)));
    return node;
  }

  CUgraphConditionalHandle newCondition(unsigned value) const {
    CUgraphConditionalHandle handle = 0;
    check(cuGraphConditionalHandleCreate(&handle, graph, context.handle(), value,
                                         CU_GRAPH_COND_ASSIGN_DEFAULT));
    return handle;
  }

  /// After all earlier conditionals. Returns the bodies.
  CUgraph* addConditional(CUgraphConditionalHandle handle, CUgraphConditionalNodeType type,
                          unsigned size) {
    CUgraphNodeParams parameters{CU_GRAPH_NODE_TYPE_CONDITIONAL};
    parameters.conditional = {handle, type, size, nullptr, context.handle()};
    CUgraphNode previous = last_;
    check(cuGraphAddNode(&last_, graph, &previous, nullptr, previous != nullptr, &parameters));
    return parameters.conditional.phGraph_out;
  }

  CUgraph graph = newGraph();

 private:
  unsigned digit_ = 0;
  std::array<void*, 2> arguments_{argumentPointer(word), &digit_};
  CUDA_KERNEL_NODE_PARAMS parameters_{};
  CUgraphNode last_ = nullptr;
};

TEST_F(Graph, RunsInTheOrderOfItsEdgesWithAChildAsItWasAdded) {
  CUgraph child = newGraph();
  addStep(child, 3, {addStep(child, 2)});
  CUgraphNode last = addStep(graph, 4);
  CUgraphNode first = addStep(graph, 1);
  CUgraphNode middle = nullptr;
  check(cuGraphAddChildGraphNode(&middle, graph, &first, 1, child));
  addStep(child, 9);
  check(cuGraphAddDependencies(graph, &middle, &last, nullptr, 1));
  EXPECT_EQ(cuGraphAddDependencies(graph, &middle, &last, nullptr, 1), CUDA_ERROR_INVALID_VALUE);
  check(cuGraphLaunch(instantiate(graph), nullptr));
  EXPECT_EQ(digits(), 1234);

  std::array<CUgraphNode, 2> roots{last, last};
  size_t count = roots.size();
  check(cuGraphGetRootNodes(graph, roots.data(), &count));
  EXPECT_EQ(count, 1);
  EXPECT_THAT(roots, ElementsAre(first, nullptr));
}

TEST_F(Graph, AnExecutableChangesOnlyThroughItsOwnCalls) {
  CUgraphNode first = addStep(graph, 1);
  CUgraphNode second = addStep(graph, 2, {first});
  CUgraphExec executable = instantiate(graph);
  check(cuGraphKernelNodeSetParams(first, stepping(9)));
  check(cuGraphLaunch(executable, nullptr));
  check(cuGraphExecKernelNodeSetParams(executable, second, stepping(3)));
  check(cuGraphLaunch(executable, nullptr));
  check(cuGraphNodeSetEnabled(executable, first, 0));
  check(cuGraphLaunch(executable, nullptr));
  EXPECT_EQ(digits(), 12133);
}

TEST_F(Graph, ACloneKeepsItsOwnCopyOfTheArguments) {
  CUgraphNode node = addStep(graph, 5);
  CUgraph clone = nullptr;
  check(cuGraphClone(&clone, graph));
  CUgraphNode cloned = nullptr;
  check(cuGraphNodeFindInClone(&cloned, node, clone));
  check(cuGraphDestroy(graph));
  CUDA_KERNEL_NODE_PARAMS parameters{};
  check(cuGraphKernelNodeGetParams(cloned, &parameters));
  EXPECT_EQ(parameters.func, kernels.function("step"));
  EXPECT_EQ(*static_cast<unsigned*>(parameters.kernelParams[1]), 5);
}

TEST_F(Graph, EventNodesOrderItWithStreams) {
  CUevent before = newEvent();
  CUevent after = newEvent();
  CUgraphNode wait = nullptr;
  CUgraphNode record = nullptr;
  check(cuGraphAddEventWaitNode(&wait, graph, nullptr, 0, before));
  CUgraphNode kernel = addStep(graph, 2, {wait});
  check(cuGraphAddEventRecordNode(&record, graph, &kernel, 1, after));
  CUstream first = newStream();
  CUstream last = newStream();
  block(first);
  step(first, 1);
  check(cuEventRecord(before, first));
  check(cuGraphLaunch(instantiate(graph), newStream()));
  check(cuStreamWaitEvent(last, after, 0));
  step(last, 3);
  gate.open();
  EXPECT_EQ(digits(), 123);
}

TEST_F(Graph, IfAndSwitchNodesChooseABody) {
  const auto fill = [&](CUgraph* bodies, std::initializer_list<unsigned> steps) {
    for (const unsigned digit : steps) {
      addStep(*bodies++, digit);
    }
  };
  fill(addConditional(newCondition(7), CU_GRAPH_COND_TYPE_IF, 2), {1, 9});
  fill(addConditional(newCondition(0), CU_GRAPH_COND_TYPE_IF, 2), {9, 2});
  fill(addConditional(newCondition(0), CU_GRAPH_COND_TYPE_IF, 1), {9});
  fill(addConditional(newCondition(2), CU_GRAPH_COND_TYPE_SWITCH, 3), {9, 9, 3});
  fill(addConditional(newCondition(3), CU_GRAPH_COND_TYPE_SWITCH, 3), {9, 9, 9});
  check(cuGraphLaunch(instantiate(graph), nullptr));
  EXPECT_EQ(digits(), 123);
}

TEST_F(Graph, AWhileNodeRepeatsUntilAKernelClearsItsCondition) {
  const Module module(kCountDown);
  Buffer<unsigned> left(std::vector{3U});
  CUgraphConditionalHandle condition = newCondition(1);
  CUgraph body = *addConditional(condition, CU_GRAPH_COND_TYPE_WHILE, 1);
  CUgraphNode first = addStep(body, 1);
  std::array<void*, 2> arguments{argumentPointer(left), &condition};
  const CUDA_KERNEL_NODE_PARAMS parameters{
      module.function("countDown"), 1, 1, 1, 1, 1, 1, 0, arguments.data()};
  CUgraphNode second = nullptr;
  check(cuGraphAddKernelNode(&second, body, &first, 1, &parameters));
  CUgraphExec executable = instantiate(graph);
  check(cuGraphLaunch(executable, nullptr));
  left.write({2});
  check(cuGraphLaunch(executable, nullptr));
  EXPECT_EQ(digits(), 11111);
}

TEST_F(Graph, AUserObjectLastsUntilTheLastLaunchIsDone) {
  std::atomic<bool> destroyed = false;
  const auto destroy = [](void* flag) { static_cast<std::atomic<bool>*>(flag)->store(true); };
  CUuserObject object = nullptr;
  check(cuUserObjectCreate(&object, &destroyed, destroy, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC));
  check(cuGraphRetainUserObject(graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE));
  addStep(graph, 1);
  CUgraphExec executable = instantiate(graph);
  block(nullptr);
  check(cuGraphLaunch(executable, nullptr));
  check(cuGraphDestroy(graph));
  check(cuGraphExecDestroy(executable));
  EXPECT_FALSE(destroyed);
  gate.open();
  EXPECT_EQ(digits(), 1);
  EXPECT_TRUE(destroyed);
}

}  // namespace
}  // namespace harness
