#include "cli/profile_table.h"

#include <algorithm>
#include <vector>

#include "support/format.h"

namespace anywarp::cli {
namespace {

/// Templates make names of thousands of letters. The trace has them whole.
std::string shortened(const std::string& name) {
  constexpr size_t kLongest = 140;
  return name.size() <= kLongest ? name : name.substr(0, kLongest) + "...";
}

}  // namespace

void ProfileTable::add(const JournalEntry& entry) {
  Row& row = rows_[entry.name];
  if (entry.kind == JournalEntry::Kind::Compilation) {
    row.compileNanoseconds += entry.nanoseconds;
  } else {
    row.count += entry.count;
    row.nanoseconds += entry.nanoseconds;
  }
  if (!entry.engine.empty()) {
    row.engines.insert(entry.engine);
  }
}

std::string ProfileTable::text() const {
  if (rows_.empty()) {
    return "profile: no kernel or library call ran.";
  }
  std::vector<std::pair<std::string, Row>> sorted(rows_.begin(), rows_.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& it) { return it.second.nanoseconds; });
  Row all;
  for (const auto& [name, row] : sorted) {
    all = {all.count + row.count, all.nanoseconds + row.nanoseconds,
           all.compileNanoseconds + row.compileNanoseconds};
  }
  sorted.emplace_back("total", all);
  std::string text = "profile\n   count     time ms  share     mean us  compile ms  engine  name";
  for (const auto& [name, row] : sorted) {
    std::string engines;
    for (const std::string& engine : row.engines) {
      engines += (engines.empty() ? "" : "+") + engine;
    }
    text += formatted(
        "\n{:8} {:11.3f} {:5.1f}% {:11.1f} {:11.1f}  {:<7} {}", row.count, row.nanoseconds / 1e6,
        100.0 * row.nanoseconds / std::max<uint64_t>(all.nanoseconds, 1),
        row.nanoseconds / 1e3 / std::max<uint64_t>(row.count, 1), row.compileNanoseconds / 1e6,
        engines.empty() ? "-" : engines, shortened(name));
  }
  return text;
}

}  // namespace anywarp::cli
