#include "ptx/linker.h"

#include <unordered_set>

#include "ptx/limits.h"

namespace anywarp::ptx {
namespace {

/// Of two symbols with one name, the stronger stays.
int strengthOf(const Symbol& symbol) {
  if (!symbol.defined) {
    return 0;
  }
  if (symbol.linkage == Linkage::Weak) {
    return 1;
  }
  return symbol.linkage == Linkage::Common ? 2 : 3;
}

void bind(Symbol*& bound, Symbol& symbol) {
  if (bound == nullptr) {
    bound = &symbol;
    return;
  }
  if (bound->kind != symbol.kind) {
    failAtLine(symbol.line, formatted("{} is declared as two different things", symbol.name));
  }
  const int lead = strengthOf(symbol) - strengthOf(*bound);
  if (lead == 0 && strengthOf(symbol) == 3) {
    failAtLine(symbol.line, formatted("{} is defined twice", symbol.name));
  }
  const bool largerCommon =
      lead == 0 && strengthOf(symbol) == 2 && symbol.variable.bytes() > bound->variable.bytes();
  if (lead > 0 || largerCommon) {
    bound = &symbol;
  }
}

// An address comes from the name, so that it keeps a kernel's cache entry apart from the rest of
// its module. It is aligned, because C++ marks a pointer to a virtual member in the low bit.
constexpr uint32_t kAddressStep = 16;

uint32_t addressFor(std::string_view name) {
  uint32_t hash = 2166136261;  // FNV-1a
  for (const char c : name) {
    hash = (hash ^ static_cast<unsigned char>(c)) * 16777619;
  }
  return hash & -kAddressStep;
}

}  // namespace

LinkedUnits::LinkedUnits(std::vector<std::string> texts) {
  uint64_t budget = kMaxInitializedBytes;
  for (std::string& text : texts) {
    Unit& unit = units_.emplace_back(Unit{.text = std::move(text)});
    unit.outline = outlineOf(unit.text, budget);
    for (Symbol& symbol : unit.outline.symbols) {
      symbol.unit = units_.size() - 1;
      bind(unit.names[symbol.name], symbol);
    }
  }
  bindNames();
  assignIds();
  for (Symbol* symbol : symbols_) {
    if (symbol->isAllocated()) {
      variables_.push_back(describe(*symbol));
    }
  }
}

void LinkedUnits::bindNames() {
  Names exported;
  for (Unit& unit : units_) {
    for (Symbol& symbol : unit.outline.symbols) {
      if (symbol.linkage != Linkage::Internal && unit.names[symbol.name] == &symbol) {
        bind(exported[symbol.name], symbol);
      }
    }
  }
  for (Unit& unit : units_) {
    for (auto& [name, symbol] : unit.names) {
      if (symbol->linkage != Linkage::Internal) {
        symbol = exported[name];
      }
    }
    for (Symbol& symbol : unit.outline.symbols) {
      if (unit.names[symbol.name] == &symbol) {
        symbols_.push_back(&symbol);
      }
    }
  }
}

void LinkedUnits::assignIds() {
  uint32_t variableCount = 0;
  std::unordered_set<uint32_t> addresses{0};
  for (Symbol* symbol : symbols_) {
    if (symbol->isAllocated()) {
      symbol->id = variableCount++;
    } else if (symbol->kind != Symbol::Kind::Variable) {
      symbol->id = addressFor(symbol->name);
      while (!addresses.insert(symbol->id).second) {
        symbol->id += kAddressStep;
      }
    }
  }
}

ProgramVariable LinkedUnits::describe(Symbol& symbol) const {
  ProgramVariable variable{.name = std::string(symbol.name),
                           .size = symbol.variable.bytes(),
                           .alignment = symbol.variable.alignment,
                           .managed = symbol.variable.managed};
  InitialValue& value = symbol.initialValue;
  for (const AddressUse& use : value.addresses) {
    const Symbol* target = resolve(symbol.unit, use.name);
    if (target != nullptr && target->kind != Symbol::Kind::Variable) {
      const uint64_t address = withoutAlias(target)->id + static_cast<uint64_t>(use.addend);
      value.write(use.offset, address >> use.shift, use.size);
    } else if (target != nullptr && target->isAllocated()) {
      variable.relocations.push_back({use.offset, target->id, use.addend, use.size, use.shift});
    } else {
      failAtLine(symbol.line,
                 formatted("the initial value of {} holds the address of {}, which is not defined "
                           "in global or constant memory",
                           symbol.name, use.name),
                 Status::UnresolvedSymbol);
    }
  }
  variable.initialBytes = std::move(value.bytes);
  return variable;
}

const Symbol* LinkedUnits::resolve(uint32_t unit, std::string_view name) const {
  const Names& names = units_[unit].names;
  const auto found = names.find(name);
  return found != names.end() ? found->second : nullptr;
}

const Symbol* LinkedUnits::withoutAlias(const Symbol* symbol) const {
  if (symbol->aliasOf.empty()) {
    return symbol;
  }
  const Symbol* target = resolve(symbol->unit, symbol->aliasOf);
  if (target == nullptr || target->kind != Symbol::Kind::Function || !target->aliasOf.empty()) {
    failAtLine(symbol->line, formatted("{} is an alias of {}, which is not a function",
                                       symbol->name, symbol->aliasOf));
  }
  return target;
}

Lexer LinkedUnits::lexerAt(const Symbol& function) const {
  return Lexer(textOf(function), function.line, function.begin);
}

}  // namespace anywarp::ptx
