#pragma once

#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

/// The value of the special register that the operand names (ISA 10), if it names one.
std::optional<Expr> readSpecialRegister(Site& site, const Operand& name);

}  // namespace anywarp::compiler::lowering
