#pragma once

#include <vector>

#include "ptx/linker.h"

namespace anywarp::ptx {

/// The module-level names in a function's body, each once. It may list too much, as a local name
/// can hide one of them.
struct References {
  std::vector<const Symbol*> symbols;
  std::vector<const Symbol*> addressed;   // the functions named other than to call them
  std::vector<Signature> prototypes;      // of its indirect calls
  std::vector<const Symbol*> callTables;  // variables that list an indirect call's targets
};

/// Looks only at tokens. Throws Error for text that has none.
References referencesOf(const LinkedUnits& units, const Symbol& function);

}  // namespace anywarp::ptx
