#pragma once

#include <cstdio>
#include <map>
#include <memory>

#include "support/journal.h"

namespace anywarp::cli {

/// Writes Chrome's trace event format, which Perfetto opens.
class TraceFile {
 public:
  /// These two throw if the file cannot be written.
  explicit TraceFile(std::string path);
  void finish();

  void add(const JournalEntry& entry);

 private:
  void write(const std::string& event);
  [[noreturn]] void giveUp() const;

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  uint64_t start_ = journalTime();
  std::map<std::pair<uint32_t, std::string>, size_t> tracks_;  // by process and name
  bool empty_ = true;
};

}  // namespace anywarp::cli
