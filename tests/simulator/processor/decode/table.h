// A table from mnemonics to what a family of instructions knows of each.
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace simulator {

/// Gives a row's number for each of its names.
class Names {
 public:
  /// Sets what * stands for in the names that follow.
  void fillWith(std::string_view filler) { filler_ = filler; }

 protected:
  /// The names are parted by spaces, as the generations call one instruction by several.
  void name(std::string_view names, size_t row);
  const size_t* numberOf(std::string_view name) const;
  std::string filled(std::string_view name) const;

 private:
  std::unordered_map<std::string, size_t> numbers_;
  std::string filler_;
};

template <class Row>
class Table : public Names {
 public:
  Table() = default;
  Table(std::initializer_list<std::pair<std::string_view, Row>> rows) {
    for (const auto& [names, row] : rows) {
      add(names, row);
    }
  }

  /// The result lasts until the next call. Tables are long, so it is kept out of line.
  [[gnu::noinline]] Row& add(std::string_view names, const Row& row) {
    name(names, rows_.size());
    return rows_.emplace_back(row);
  }

  const Row* find(std::string_view name) const {
    const size_t* number = numberOf(name);
    return number == nullptr ? nullptr : &rows_[*number];
  }

 private:
  std::vector<Row> rows_;
};

}  // namespace simulator
