#pragma once

#include <map>
#include <set>

#include "support/journal.h"

namespace anywarp::cli {

/// Sums a journal by kernel and by library call.
class ProfileTable {
 public:
  void add(const JournalEntry& entry);
  std::string text() const;

 private:
  struct Row {
    uint64_t count = 0;
    uint64_t nanoseconds = 0;
    uint64_t compileNanoseconds = 0;
    std::set<std::string> engines;
  };

  std::map<std::string, Row> rows_;
};

}  // namespace anywarp::cli
