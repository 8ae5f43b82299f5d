#include "loader/stripped/facts.h"

namespace anywarp::loader {

std::string_view TableReader::upTo(char separator) {
  const std::string_view part = prefixOf(rest_, rest_.find(separator));
  rest_ = withoutPrefix(rest_, part.size() + 1);
  return part;
}

uint64_t TableReader::number() {
  uint64_t value = 0;
  for (; !atEnd() && rest_.front() >= '0' && rest_.front() <= '9'; rest_.remove_prefix(1)) {
    value = value * 10 + (rest_.front() - '0');
  }
  rest_.remove_prefix(startsWith(rest_, " ") ? 1 : 0);
  return value;
}

uint64_t TableReader::letter() {
  const uint64_t value = atEnd() ? 0 : rest_.front() - 'a';
  rest_ = withoutPrefix(rest_, 1);
  return value;
}

RuntimeFacts RuntimeFacts::takeFrom(TableReader& table) {
  TableReader head(table.line());
  return {.release = head.word(),
          .bytes = head.number(),
          .anchorOffset = head.number(),
          .anchorHash = head.number(),
          .headHash = head.number(),
          .hash = head.number(),
          .runs = table.line(),
          .functions = table.line()};
}

bool RuntimeFacts::match(std::string_view code) const {
  return code.size() >= bytes && hashOfRuns(code, runs, kHeadRuns) == headHash &&
         hashOfRuns(code, runs) == hash;
}

uint64_t hashOfRuns(std::string_view code, std::string_view runs, uint64_t mostRuns) {
  uint64_t hash = 1;
  for (TableReader reader(runs); !reader.atEnd() && mostRuns > 0; --mostRuns) {
    std::string_view kept = prefixOf(code, reader.number());
    code = withoutPrefix(code, kept.size() + reader.letter());
    for (; kept.size() >= sizeof hash; kept.remove_prefix(sizeof hash)) {
      hash = mixedHash(hash, wordAt(&kept.front()));
    }
    for (const unsigned char byte : kept) {
      hash = mixedHash(hash, byte);
    }
  }
  return hash;
}

}  // namespace anywarp::loader
