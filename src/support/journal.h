// How the processes under `anywarp run --check` or `--profile` tell the command what happened. All
// append to one file, an entry at a time, so that a crash loses nothing.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace anywarp {

struct JournalEntry {
  enum class Kind : uint8_t { Finding, Leak, Kernel, LibraryCall, Transfer, Compilation };

  Kind kind = Kind::Finding;
  std::string name;
  std::string engine;
  std::string detail;
  uint32_t count = 1;  // 0 for a later part of the same call
  uint32_t process = 0;
  uint64_t track = 0;  // a queue's number, or a compiling thread's
  uint64_t startNanoseconds = 0;
  uint64_t nanoseconds = 0;

  void fields(auto& visit) {
    visit(kind, name, engine, detail, count, process, track, startNanoseconds, nanoseconds);
  }
};

/// Does nothing unless the settings name a journal. An entry without a process gets this one.
void writeToJournal(JournalEntry entry);

void readJournal(const std::string& path, const std::function<void(const JournalEntry&)>& visit);

/// The clock of the entries, which all processes share.
uint64_t journalTime();

}  // namespace anywarp
