#include "ptx/slicer.h"

#include <unordered_set>

#include "ptx/limits.h"
#include "ptx/parser.h"
#include "ptx/references.h"

namespace anywarp::ptx {
namespace {

using SymbolSet = std::unordered_set<const Symbol*>;

/// A variable's declaration without its initial value, which the runtime writes.
std::string declarationOf(const Symbol& symbol) {
  const Variable& variable = symbol.variable;
  std::string text;
  if (symbol.linkage != Linkage::Internal) {
    text = symbol.defined ? ".visible " : ".extern ";
  }
  text += formatted(".{} .align {} ", nameOf(variable.space), variable.alignment);
  if (variable.vectorLength > 1) {
    text += formatted(".v{} ", variable.vectorLength);
  }
  return text + formatted(".{} {}[{}];", nameOf(variable.type), symbol.name,
                          variable.bytes() / variable.elementBytes());
}

/// The functions in a variable's initial value.
std::vector<const Symbol*> functionsIn(const LinkedUnits& units, const Symbol& variable) {
  std::vector<const Symbol*> functions;
  for (const AddressUse& use : variable.initialValue.addresses) {
    const Symbol* target = units.resolve(variable.unit, use.name);
    if (target->kind == Symbol::Kind::Function) {
      functions.push_back(target);
    }
  }
  return functions;
}

/// The symbols that a kernel reaches, in the order they were found.
class Reached {
 public:
  explicit Reached(const LinkedUnits& units) : units_(units) {}

  void add(const Symbol& symbol) {
    for (const Symbol* each : {&symbol, units_.withoutAlias(&symbol)}) {
      if (seen_.insert(each).second) {
        order_.push_back(each);
      }
    }
  }

  void addAddressed(const Symbol& function) {
    add(function);
    addressed_.insert(units_.withoutAlias(&function));
  }

  const std::vector<const Symbol*>& order() const { return order_; }

  KernelSlice cut() const {
    KernelSlice slice{.source = {.kernel = std::string(order_.front()->name)}};
    std::unordered_set<uint32_t> unitsSeen;
    for (const Symbol* symbol : order_) {
      if (unitsSeen.insert(symbol->unit).second) {
        for (const SourceFile& file : units_.filesOf(symbol->unit)) {
          slice.source.files.push_back({file.path, file.number, symbol->unit});
        }
      }
      SourcePiece piece{.unit = symbol->unit, .line = symbol->line};
      if (symbol->kind != Symbol::Kind::Variable) {
        piece.text = textOf(*symbol);
        piece.id = addressed_.contains(symbol) ? symbol->id : 0;
      } else {
        piece.text = declarationOf(*symbol);
      }
      if (symbol->isAllocated()) {
        piece.id = slice.variables.size();
        slice.variables.push_back(symbol->id);
      }
      slice.source.pieces.push_back(std::move(piece));
      if (!symbol->aliasOf.empty()) {
        slice.source.pieces.push_back({formatted(".alias {}, {};", symbol->name, symbol->aliasOf),
                                       symbol->unit, symbol->line});
      }
    }
    return slice;
  }

  /// Another kernel is only ever launched, which needs its address and not its body.
  bool needsBody(const Symbol& symbol) const {
    return symbol.kind == Symbol::Kind::Function || &symbol == order_.front();
  }

 private:
  std::string textOf(const Symbol& function) const {
    const size_t size = (needsBody(function) ? function.end : function.headerEnd) - function.begin;
    if (size > kMaxFunctionBytes) {
      failAtLine(function.line,
                 formatted("{} has more than the limit of {} bytes of PTX", function.name,
                           kMaxFunctionBytes),
                 Status::UnsupportedPtx);
    }
    return units_.textOf(function).substr(function.begin, size);
  }

  const LinkedUnits& units_;
  std::vector<const Symbol*> order_;
  SymbolSet seen_;
  SymbolSet addressed_;
};

std::vector<const Symbol*> addressedBy(const LinkedUnits& units, const Symbol& symbol) {
  if (symbol.kind == Symbol::Kind::Variable) {
    return symbol.isAllocated() ? functionsIn(units, symbol) : std::vector<const Symbol*>{};
  }
  try {
    return referencesOf(units, symbol).addressed;
  } catch (const Error&) {
    return {};  // It can never run, so it hands out no address.
  }
}

std::optional<Signature> signatureOf(const LinkedUnits& units, const Symbol& function) {
  try {
    Lexer lexer = units.lexerAt(function);
    return parseFunctionHeader(lexer).signature;
  } catch (const Error&) {
    return std::nullopt;  // A call to it traps.
  }
}

}  // namespace

KernelSlice Slicer::slice(const Symbol& kernel) const {
  Reached reached(units_);
  reached.add(kernel);
  for (size_t next = 0; next < reached.order().size(); ++next) {
    const Symbol& symbol = *reached.order()[next];
    if (!reached.needsBody(symbol)) {
      continue;
    }
    const References references = referencesOf(units_, symbol);
    for (const Symbol* used : references.symbols) {
      reached.add(*used);
    }
    for (const Symbol* function : references.addressed) {
      reached.addAddressed(*function);
    }
    for (const Symbol* table : references.callTables) {
      for (const Symbol* function : addressedBy(units_, *table)) {
        reached.addAddressed(*function);
      }
    }
    for (const Signature& prototype : references.prototypes) {
      for (const Callee& callee : indirectCallees()) {
        if (callee.signature.matches(prototype)) {
          reached.addAddressed(*callee.symbol);
        }
      }
    }
  }
  return reached.cut();
}

const std::vector<Slicer::Callee>& Slicer::indirectCallees() const {
  const std::scoped_lock lock(mutex_);
  if (indirectCallees_) {
    return *indirectCallees_;
  }
  std::vector<Callee> callees;
  SymbolSet seen;
  for (const Symbol* symbol : units_.symbols()) {
    for (const Symbol* function : addressedBy(units_, *symbol)) {
      if (function->kind != Symbol::Kind::Function || !seen.insert(function).second) {
        continue;
      }
      if (std::optional<Signature> signature = signatureOf(units_, *function)) {
        callees.push_back({function, std::move(*signature)});
      }
    }
  }
  return indirectCallees_.emplace(std::move(callees));
}

}  // namespace anywarp::ptx
