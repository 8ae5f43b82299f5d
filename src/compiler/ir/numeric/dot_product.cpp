#include "compiler/ir/numeric/dot_product.h"

#include "compiler/ir/operation.h"

namespace anywarp::compiler {

Expr dotOfBytes(Expr a, bool aIsSigned, Expr b, bool bIsSigned, Expr sum) {
  const std::string name =
      formatted("dp4a.{}32.{}32", aIsSigned ? 's' : 'u', bIsSigned ? 's' : 'u');
  return callOperation(name, {a, b, sum}, [&](const Exprs& in) {
    Expr total = in[2];
    for (unsigned first = 0; first < 32; first += 8) {
      const Expr factor = in[0].field(first, 8, aIsSigned);
      total = total + factor * in[1].field(first, 8, bIsSigned);
    }
    return total;
  });
}

}  // namespace anywarp::compiler
