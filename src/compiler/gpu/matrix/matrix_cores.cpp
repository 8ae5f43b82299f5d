#include "compiler/gpu/matrix/matrix_cores.h"

namespace anywarp::compiler {
namespace {

bool canDo(const gpu::MatrixUnit& unit, const MatrixProduct& product) {
  return product.layout == FragmentLayout::Tiles && !product.sparsitySelector &&
         !product.saturates && product.a == formatOfElement(unit.a) &&
         product.b == formatOfElement(unit.b) && product.c == formatOfElement(unit.sum) &&
         product.d == product.c && product.rounding == Rounding::Nearest;
}

/// The multiplications with those of the padding, and then the instructions.
std::pair<uint32_t, uint32_t> costOf(const gpu::MatrixUnit& unit, const MatrixProduct& product) {
  const TileGrid a(product, unit, MatrixRole::A);
  const uint32_t count = a.down() * a.across() * TileGrid(product, unit, MatrixRole::B).across();
  return {count * unit.m * unit.n * unit.k, count};
}

}  // namespace

Format formatOfElement(gpu::MatrixElement element) {
  using enum Format;
  constexpr std::array kFormats{F16, F32, S8, U8, S32, S32, Bf16, Tf32, F64, E4m3, E5m2};
  return kFormats.at(static_cast<size_t>(element));
}

TileGrid::TileGrid(const MatrixProduct& product, const gpu::MatrixUnit& unit, MatrixRole role)
    : tile{MatrixRole::C, unit.sum, unit.m, unit.n},
      rows(role == MatrixRole::B ? product.shape.k : product.shape.m),
      columns(role == MatrixRole::A ? product.shape.k : product.shape.n) {
  if (role == MatrixRole::A) {
    tile = {role, unit.a, unit.m, unit.k};
  } else if (role == MatrixRole::B) {
    tile = {role, unit.b, unit.k, unit.n};
  }
  paddedRows = llvm::alignTo(rows, std::max(tile.rows, unit.granule));
  paddedColumns = llvm::alignTo(columns, std::max(tile.columns, unit.granule));
}

const gpu::MatrixUnit* MatrixCores::unitFor(const MatrixProduct& product) const {
  const gpu::MatrixUnit* best = nullptr;
  for (const gpu::MatrixUnit& unit : units) {
    if (canDo(unit, product) &&
        stagingWarps * stagingBytesOf(product, unit) <= gpu::kMostStagingBytes &&
        (best == nullptr || costOf(unit, product) < costOf(*best, product))) {
      best = &unit;
    }
  }
  return best;
}

uint32_t stagingBytesOf(const MatrixProduct& product, const gpu::MatrixUnit& unit) {
  const auto bytes = [&](MatrixRole role) { return TileGrid(product, unit, role).paddedBytes(); };
  return std::max({bytes(MatrixRole::A), bytes(MatrixRole::B), bytes(MatrixRole::C)});
}

llvm::SmallVector<llvm::Value*> registersOf(const llvm::CallInst& call,
                                            const MatrixProduct& product, MatrixRole role) {
  const uint32_t first = (role > MatrixRole::A ? product.registerCount(MatrixRole::A) : 0) +
                         (role > MatrixRole::B ? product.registerCount(MatrixRole::B) : 0);
  return {call.arg_begin() + first, call.arg_begin() + first + product.registerCount(role)};
}

}  // namespace anywarp::compiler
