// Applies one pointwise function, which the launch chooses, to panels of the arithmetic's type.
#include "math/dnn/kernels/graph_tiles.cuh"

namespace anywarp::math::dnn {
namespace {

template <typename R>
ANYWARP_LANES void applyFunction(const GraphFunctionParameters<R>& given) {
  const auto kind = ANYWARP_CHOSEN(Function::Kind, kind);
  const bool backward = ANYWARP_CHOSEN(bool, backward);
  const int arity = ANYWARP_CHOSEN(int, arity);
  const auto& panels = given.tiles.panels;
  forEachInTile(given.tiles, [&](const auto& cursors) {
    const auto operand = [&](int which) {
      return which <= arity && cursors[which].isInside()
                 ? storedAt<R>(panels[which].data, cursors[which].index)
                 : outsideOf<R>(panels[which]);
    };
    const R a = operand(1);
    const R b = operand(2);
    storedAt<R>(panels[0].data, cursors[0].index) =
        backward ? given.evaluator.slope(kind, a) * b
                 : given.evaluator.value(kind, a, b, operand(3));
  });
}

}  // namespace

ANYWARP_KERNEL(anywarp_function_s, GraphFunctionParameters<float>, kBlockThreads, applyFunction)
ANYWARP_KERNEL(anywarp_function_d, GraphFunctionParameters<double>, kBlockThreads, applyFunction)

}  // namespace anywarp::math::dnn
