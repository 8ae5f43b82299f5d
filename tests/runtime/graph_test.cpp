#include "runtime/graph/graph.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "support/error.h"

namespace anywarp {
namespace {

/// Edges follow a hidden order, which is not that of the nodes.
std::shared_ptr<Graph> randomGraph(uint32_t seed) {
  std::mt19937 random(seed);
  auto graph = std::make_shared<Graph>();
  std::vector<Node*> order(30);
  std::ranges::generate(order, [&] { return &graph->add(EmptyOperation{}, {}); });
  std::ranges::shuffle(order, random);
  for (size_t later = 0; later < order.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      if (random() % 8 == 0) {
        graph->connect({order[earlier]}, *order[later]);
      }
    }
  }
  return graph;
}

TEST(Graph, SchedulesEveryNodeAfterItsDependencies) {
  for (uint32_t seed = 0; seed < 50; ++seed) {
    const std::shared_ptr<Graph> graph = randomGraph(seed);
    std::unordered_set<const Node*> done;
    for (const Node* node : graph->schedule()) {
      for (const Edge& edge : node->dependencies) {
        EXPECT_TRUE(done.contains(edge.from)) << "seed " << seed;
      }
      done.insert(node);
    }
    EXPECT_EQ(done.size(), graph->nodes().size());
  }
}

TEST(Graph, ACloneHasTheSameScheduleAndNodesOfItsOwn) {
  const std::shared_ptr<Graph> graph = randomGraph(1);
  const std::shared_ptr<Graph> clone = graph->clone();
  EXPECT_TRUE(
      std::ranges::equal(graph->schedule(), clone->schedule(), {}, &Node::id, &Node::original));
  for (const Node* node : ancestors(clone->schedule().back()->dependencies)) {
    EXPECT_EQ(node->graph, clone.get());
  }
}

TEST(Graph, ACycleHasNoSchedule) {
  Graph graph;
  Node& first = graph.add(EmptyOperation{}, {});
  Node& second = graph.add(EmptyOperation{}, {{{&first}}});
  graph.connect({&second}, first);
  EXPECT_THROW(graph.schedule(), Error);
  graph.remove(second);
  EXPECT_EQ(graph.schedule(), std::vector{&first});
}

}  // namespace
}  // namespace anywarp
