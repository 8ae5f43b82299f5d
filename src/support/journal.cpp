#include "support/journal.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>

#include "support/bytes.h"
#include "support/file.h"
#include "support/settings.h"

namespace anywarp {

void writeToJournal(JournalEntry entry) {
  const std::string& path = settings().journal;
  if (path.empty()) {
    return;
  }
  entry.process = entry.process != 0 ? entry.process : getpid();
  // Opened each time, since programs close descriptors that are not theirs.
  const File file(open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (static std::atomic<bool> warned;
      (!file || !file.write(encode(encode(entry)))) && !warned.exchange(true)) {
    logLine(LogLevel::Error, "cannot write to {}: {}. The summary will leave out process {}.", path,
            std::strerror(errno), getpid());
  }
}

void readJournal(const std::string& path, const std::function<void(const JournalEntry&)>& visit) {
  constexpr uint64_t kMostEntryBytes = 1 << 24;
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (uint64_t size = 0;
       file.read(reinterpret_cast<char*>(&size), sizeof size) && size <= kMostEntryBytes;) {
    bytes.resize(size);
    if (file.read(bytes.data(), std::ssize(bytes))) {
      visit(decode<JournalEntry>(bytes));
    }
  }
}

uint64_t journalTime() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace anywarp
