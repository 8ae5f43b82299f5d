#include "runtime/memory/allocation.h"

#include <gtest/gtest.h>

namespace anywarp {
namespace {

TEST(AllocationTable, FindsARangeByAnyOfItsBytes) {
  AllocationTable table;
  table.add({.base = 100, .bytes = 10});
  table.add({.base = 110, .bytes = 5});
  EXPECT_EQ(table.find(99), nullptr);
  EXPECT_EQ(table.find(109)->base, 100);
  EXPECT_EQ(table.find(110)->base, 110);
  EXPECT_EQ(table.find(115), nullptr);
  EXPECT_EQ(table.remove(101), nullptr);
  EXPECT_NE(table.remove(100), nullptr);
  EXPECT_EQ(table.find(100), nullptr);
}

TEST(AllocationTable, RefusesOverlaps) {
  AllocationTable table;
  table.add({.base = 100, .bytes = 10});
  EXPECT_THROW(table.add({.base = 100, .bytes = 1}), Error);
  EXPECT_THROW(table.add({.base = 109, .bytes = 10}), Error);
  EXPECT_THROW(table.add({.base = 90, .bytes = 11}), Error);
  EXPECT_THROW(table.add({.base = 90, .bytes = 100}), Error);
  EXPECT_NO_THROW(table.add({.base = 90, .bytes = 10}));
}

TEST(Allocation, DoesNotContainARangeThatWraps) {
  const Allocation allocation{.base = 100, .bytes = 10};
  EXPECT_TRUE(allocation.contains(101, 9));
  EXPECT_FALSE(allocation.contains(101, 10));
  EXPECT_FALSE(allocation.contains(101, UINT64_MAX));
}

}  // namespace
}  // namespace anywarp
