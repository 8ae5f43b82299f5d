#include "math/blas/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {
namespace {

template <typename T>
ANYWARP_LANES void arrange(const ArrangeParameters& given) {
  forEachElement(given.shape, [&](int64_t member, int64_t row, int64_t column) {
    const Arrangement& parts = given.parts;
    const Fill beside = row > column ? parts.below : parts.above;
    const Fill fill = row == column ? parts.diagonal : beside;
    T value{fill == Fill::One ? RealOf<T>{1} : 0};
    if (fill >= Fill::Copy) {
      const bool mirrors = fill >= Fill::Mirror;
      value = load<T>(memberOf(given.from, member), mirrors ? column : row, mirrors ? row : column);
      value = fill == Fill::RealPart ? T{partsOf(value).real}
                                     : conjugateWhen(fill == Fill::MirrorConjugate, value);
    }
    if (fill != Fill::Keep) {
      store(memberOf(given.to, member), row, column, value);
    }
  });
}

template <typename T>
ANYWARP_LANES void addMatrices(const AddParameters& given) {
  const T alpha = valueOf<T>(given.alpha);
  const T beta = valueOf<T>(given.beta);
  forEachElement(given.shape, [&](int64_t member, int64_t row, int64_t column) {
    const auto term = [&](T factor, const Elements& batch) {
      return factor * load<T>(memberOf(batch, member), row, column);
    };
    T sum = isZero(alpha) ? T{} : term(alpha, given.a);
    if (!isZero(beta)) {
      sum = isZero(alpha) ? term(beta, given.b) : sum + term(beta, given.b);
    }
    store(memberOf(given.c, member), row, column, sum);
  });
}

template <typename T>
ANYWARP_LANES void multiplyElements(const AddParameters& given) {
  forEachElement(given.shape, [&](int64_t, int64_t row, int64_t column) {
    store(given.c, row, column, load<T>(given.a, row, column) * load<T>(given.b, row, column));
  });
}

}  // namespace

ANYWARP_KERNELS(arrange, ArrangeParameters, kBlockThreads)
ANYWARP_KERNELS(addMatrices, AddParameters, kBlockThreads)
ANYWARP_KERNELS(multiplyElements, AddParameters, kBlockThreads)

}  // namespace anywarp::math
