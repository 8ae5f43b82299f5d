#include "math/solver/kernels/panels.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kPanelsPtx[]{
#embed "solver/panels.ptx" suffix(, 0)
};

PanelParameters panelOf(const Batch& a, const Batch& results, const Batch& info, int64_t origin) {
  return {.a = a.elements,
          .results = results.elements,
          .info = info.elements,
          .count = a.count,
          .rows = static_cast<int>(a.rows),
          .columns = static_cast<int>(a.columns),
          .origin = static_cast<int>(origin)};
}

/// One block spares the launches. A tall panel has enough work for them, and too much for a block.
void launchSteps(const Stream& stream, const char* kernel, PanelParameters panel, int steps) {
  constexpr int64_t kMostRowsOfOneBlock = 2048;
  constexpr int64_t kLeastRowsOfSeveral = 256;
  constexpr int64_t kMostBlocks = 256;
  const Type type = panel.a.type;
  panel.rowsOfBlock =
      static_cast<int>(panel.rows <= kMostRowsOfOneBlock
                           ? panel.rows
                           : std::max(kLeastRowsOfSeveral, piecesOf(panel.rows, kMostBlocks)));
  const int64_t blocks = piecesOf(panel.rows, panel.rowsOfBlock);
  const int64_t noteBytes = withBlasType(
      type, []<typename T>(T) { return sizeof(PanelNote<T, decltype(std::real(T{}))>); });
  const Scratch notes(stream, 2 * blocks * panel.count * noteBytes);
  panel.notes = notes.address();
  for (; panel.firstStep < steps; panel.firstStep = panel.endStep) {
    panel.endStep = blocks == 1 ? steps : panel.firstStep + 1;
    launch(stream, {kPanelsPtx, kernel, type}, {blocks, panel.count}, panel);
  }
}

}  // namespace

void factorLuPanel(const Stream& stream, const Batch& a, const Batch& pivots, const Batch& info,
                   int64_t origin) {
  launchSteps(stream, "luPanel", panelOf(a, pivots, info, origin),
              static_cast<int>(a.shorterSide()) + 1);
}

void factorQrPanel(const Stream& stream, const Batch& a, const Batch& tau) {
  launchSteps(stream, "qrPanel", panelOf(a, tau, {}, 0), 2 * static_cast<int>(a.shorterSide()) + 1);
}

void factorCholeskyPanel(const Stream& stream, const Batch& a, const Batch& info, int64_t origin) {
  launch(stream, {kPanelsPtx, "cholesky", a.type()}, {1, a.count, kLeafOrder},
         panelOf(a, {}, info, origin));
}

void exchangeByPivots(const Stream& stream, const Batch& a, int64_t first, const Batch& pivots,
                      bool backwards) {
  if (pivots.elements.data != 0) {
    launch(stream, {kPanelsPtx, "exchangeRows", a.type()},
           {piecesOf(a.columns, kLeafOrder), a.count, kLeafOrder},
           ExchangeParameters{a.elements, pivots.elements, a.shape(), first, first + pivots.rows,
                              backwards});
  }
}

void reportZeros(const Stream& stream, const Batch& a, const Batch& info) {
  launch(stream, {kPanelsPtx, "findZero", a.type()}, {piecesOf(a.count, kLeafOrder), 1, kLeafOrder},
         panelOf(a.diagonal(), {}, info, 0));
}

void launchBlockFactor(const Stream& stream, const Batch& products, const Batch& tau,
                       const Batch& t) {
  launch(stream, {kPanelsPtx, "blockFactor", t.type()},
         {piecesOf(t.rows, kLeafOrder), t.count, kLeafOrder},
         BlockFactorParameters{products.elements, tau.elements, t.elements, t.count,
                               static_cast<int>(t.rows)});
}

}  // namespace anywarp::math
