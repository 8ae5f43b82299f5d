#pragma once

#include <deque>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "ptx/outline.h"
#include "ptx/program.h"

namespace anywarp::ptx {

/// The symbols of several PTX texts, with each name bound to its one definition.
class LinkedUnits {
 public:
  explicit LinkedUnits(std::vector<std::string> texts);
  LinkedUnits(const LinkedUnits&) = delete;
  LinkedUnits& operator=(const LinkedUnits&) = delete;

  /// What `name` means in `unit`: its definition, its declaration if nothing defines it, or null.
  const Symbol* resolve(uint32_t unit, std::string_view name) const;

  /// The function that an alias stands for; any other symbol itself.
  const Symbol* withoutAlias(const Symbol* symbol) const;

  /// In the order of the text, without the definitions that lost to another.
  std::span<const Symbol* const> symbols() const { return symbols_; }
  std::span<const ProgramVariable> variables() const { return variables_; }

  const std::string& textOf(const Symbol& symbol) const { return units_[symbol.unit].text; }
  uint32_t targetOf(const Symbol& symbol) const { return units_[symbol.unit].outline.target; }
  std::span<const SourceFile> filesOf(uint32_t unit) const { return units_[unit].outline.files; }
  Lexer lexerAt(const Symbol& function) const;

 private:
  using Names = std::unordered_map<std::string_view, Symbol*>;

  struct Unit {
    std::string text;
    Outline outline;
    Names names;
  };

  void bindNames();
  void assignIds();
  ProgramVariable describe(Symbol& symbol) const;

  std::deque<Unit> units_;  // never moved, as symbols point into the texts
  std::vector<Symbol*> symbols_;
  std::vector<ProgramVariable> variables_;
};

}  // namespace anywarp::ptx
