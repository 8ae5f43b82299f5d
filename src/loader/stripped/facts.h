// Facts about a release of the static CUDA runtime, by which it is known without its symbols.
//
// Its archive has one section of code, which a linker copies whole, changing only the bytes that
// relocations name. A table of facts is text, with three lines for each release:
//
//   RELEASE BYTES ANCHOR-OFFSET ANCHOR-HASH HEAD-HASH HASH
//   the runs: a count of bytes that linking keeps, then a letter ('a' is 0) for those that it may
//       change, and so on to the end of the section
//   NAME OFFSET NAME OFFSET ..., for the public functions
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "loader/text.h"

namespace anywarp::loader {

/// An anchor is this many bytes that linking keeps, at a multiple of it in any linked file.
inline constexpr uint64_t kAnchorBytes = 16;
/// The head's hash covers this many runs, and rules out most wrong releases at little cost.
inline constexpr uint64_t kHeadRuns = 64;

/// Takes the parts of a table from its front.
class TableReader {
 public:
  explicit TableReader(std::string_view text) : rest_(text) {}

  bool atEnd() const { return rest_.empty(); }
  std::string_view line() { return upTo('\n'); }
  std::string_view word() { return upTo(' '); }
  /// Skips a space after it.
  uint64_t number();
  uint64_t letter();

 private:
  std::string_view upTo(char separator);

  std::string_view rest_;
};

struct RuntimeFacts {
  static RuntimeFacts takeFrom(TableReader& table);

  /// Whether `code` starts with this runtime, in every byte that linking keeps.
  bool match(std::string_view code) const;

  /// Calls visit(name, offset).
  template <typename Visit>
  void forEachFunction(Visit visit) const {
    for (TableReader reader(functions); !reader.atEnd();) {
      const std::string_view name = reader.word();
      visit(name, reader.number());
    }
  }

  std::string_view release;
  uint64_t bytes = 0;
  uint64_t anchorOffset = 0;
  uint64_t anchorHash = 0;
  uint64_t headHash = 0;
  uint64_t hash = 0;
  std::string_view runs;
  std::string_view functions;
};

/// A change within any one word always changes the result.
constexpr uint64_t mixedHash(uint64_t hash, uint64_t word) {
  const uint64_t product = (hash ^ word) * 0x9e3779b97f4a7c15;
  return product ^ (product >> 32);
}

inline uint64_t wordAt(const char* bytes) {
  uint64_t word = 0;
  __builtin_memcpy(&word, bytes, sizeof word);
  return word;
}

inline uint64_t hashOfAnchor(const char* bytes) {
  return mixedHash(mixedHash(1, wordAt(bytes)), wordAt(bytes + 8));
}

/// Of the kept bytes in the first runs.
uint64_t hashOfRuns(std::string_view code, std::string_view runs, uint64_t mostRuns = UINT64_MAX);

}  // namespace anywarp::loader
