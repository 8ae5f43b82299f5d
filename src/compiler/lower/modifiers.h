#pragma once

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <span>

#include "ptx/syntax.h"

namespace anywarp::compiler::lowering {

/// A row of a table that gives modifiers their meaning.
template <typename T>
struct Choice {
  std::string_view name;
  T value;
};

/// An instruction's modifiers, in any order. Lowering takes each one that it gives a meaning to,
/// and one that is left over is an error. Names come without their dot.
class Modifiers {
 public:
  explicit Modifiers(const ptx::Instruction& instruction);

  bool has(std::string_view name) const;
  bool take(std::string_view name);
  /// The first of `names` that is there, or an empty string.
  std::string_view takeAny(std::initializer_list<std::string_view> names);
  std::string_view expectAny(std::initializer_list<std::string_view> names);
  void expect(std::string_view name) { expectAny({name}); }

  /// The row of `table` whose `name` is there, or null.
  template <typename Table>
  const Table::value_type* takeRow(const Table& table) {
    const auto found = std::ranges::find_if(table, [&](const auto& row) { return take(row.name); });
    return found != table.end() ? &*found : nullptr;
  }

  /// `what` says what is missing, such as "a comparison".
  template <typename Table>
  const Table::value_type& expectRow(const Table& table, std::string_view what) {
    const auto* row = takeRow(table);
    if (row == nullptr) {
      missing(what);
    }
    return *row;
  }

  /// Types keep their order. These give the first that has not been taken.
  std::optional<ptx::Type> peekType() const;
  ptx::Type type(std::span<const ptx::Type> allowed);
  ptx::Type type(std::initializer_list<ptx::Type> allowed) { return type(std::span(allowed)); }

  /// Generic if there is none.
  ptx::StateSpace stateSpace();
  /// 1 if there is no .v2, .v4 or .v8.
  uint32_t vectorLength();

  void checkAllTaken() const;

  /// These throw an Error that names the line and the instruction.
  [[noreturn]] void invalid(std::string_view problem, Status status = Status::InvalidPtx) const;
  [[noreturn]] void unsupported(std::string_view problem) const;
  [[noreturn]] void missing(std::string_view what) const;

  const ptx::Instruction& instruction() const { return instruction_; }

 private:
  template <typename Test>
  std::optional<size_t> find(Test test) const;

  const ptx::Instruction& instruction_;
  uint64_t taken_ = 0;
};

}  // namespace anywarp::compiler::lowering
