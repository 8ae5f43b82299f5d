#include "support/bytes.h"

#include <gtest/gtest.h>

#include "support/error.h"

namespace anywarp {
namespace {

struct Record {
  int number = 0;
  std::vector<std::string> names;

  void fields(auto& visit) { visit(number, names); }
};

TEST(Bytes, RoundTripKeepsEveryField) {
  const Record record{-7, {"a", std::string("b\0c", 3)}};
  const auto copy = decode<Record>(encode(record));
  EXPECT_EQ(copy.number, -7);
  EXPECT_EQ(copy.names, record.names);
}

TEST(Bytes, EveryTruncationIsAnError) {
  const std::string bytes = encode(Record{1, {"name"}});
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THROW(decode<Record>(bytes.substr(0, size)), Error) << size;
  }
}

}  // namespace
}  // namespace anywarp
