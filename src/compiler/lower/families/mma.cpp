// mma, dense and sparse, and the instructions that move its tiles (ISA 9.7.14.5 and 9.7.14.6).
#include "compiler/ir/matrix/lanes.h"
#include "compiler/ir/matrix/row_load.h"
#include "compiler/lower/families/matrix_operands.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

void takeQuadPairLayout(Site& site, MatrixProduct& product) {
  product.layout = FragmentLayout::QuadPairs;
  product.aAlongK = site.expectAny({"row", "col"}) == "row";
  product.bAlongK = site.expectAny({"row", "col"}) == "col";
  if (product.c == Format::F32 && product.d != Format::F32) {
    site.invalid("these types do not go together");
  }
}

uint32_t takeSparsitySelector(Site& site, const MatrixProduct& product) {
  const uint32_t steps = product.shape.steps(product.a);
  if (product.shape.m != 16 || (steps != 2 && steps != 4) || product.a == Format::F64 ||
      product.a == Format::B1) {
    site.invalid("this shape and type have no sparse form");
  }
  const uint32_t holders = bitsOf(product.a) <= 8 ? steps : steps / 2;
  const uint64_t selector = site.immediate(5);
  if (selector >= 4 / holders) {
    site.invalid("the sparsity selector is out of range");
  }
  return selector;
}

void takeTileLayout(Site& site, MatrixProduct& product) {
  const uint32_t steps = product.shape.steps(product.a);
  if (site.expectAny({"row", "col"}) != "row" || !site.take("col") || steps == 0 || steps > 4) {
    site.invalid("this type does not have this shape and layout");
  }
  if (!site.takeAny({"sp", "sp::ordered_metadata"}).empty()) {
    product.sparsitySelector = takeSparsitySelector(site, product);
  }
}

void lowerMatrixMultiply(Site& site) {
  const MatrixShape shape =
      takeShape(site, {"m8n8k4", "m8n8k16", "m8n8k32", "m8n8k128", "m16n8k4", "m16n8k8", "m16n8k16",
                       "m16n8k32", "m16n8k64", "m16n8k128", "m16n8k256"});
  if (site.has("block_scale")) {
    site.unsupported("block scaling is not supported. Build the kernel for sm_89 or earlier.");
  }
  site.take("kind::f8f6f4");
  MatrixProduct product = takeProduct(site, shape);
  if (shape.m == 8 && shape.k == 4 && product.a == Format::F16) {
    takeQuadPairLayout(site, product);
  } else {
    takeTileLayout(site, product);
  }
  Exprs factors = readFragment(site, 1, product.a, product.elementCount(MatrixRole::A));
  factors.append(readFragment(site, 2, product.b, product.elementCount(MatrixRole::B)));
  lowerProduct(site, product, factors);
}

/// What ldmatrix and stmatrix share.
RowLoad takeTiles(Site& site) {
  takeShape(site, {"m8n8"});
  site.type({Type::B16});
  const uint32_t count = site.expectAny({"x1", "x2", "x4"})[1] - '0';
  return {count, site.take("trans")};
}

void lowerLoadTiles(Site& site) {
  const RowLoad load = takeTiles(site);
  site.writeVector(site.operand(0), emitRowLoad(load, site.sharedAddress(1).number()));
}

void lowerStoreTiles(Site& site) {
  const auto [count, transposes] = takeTiles(site);
  const Quad quad(site.builder());
  const Expr rows = site.sharedAddress(0).number();
  const Exprs tiles = site.readVector(site.operand(1), Type::B32, count);
  emitWarpWideAccess(site.builder(), [&] {
    for (uint32_t i = 0; i < count; ++i) {
      const Address place(quad.placeInRows(rows, i), kSharedSpace);
      place.store(transposes ? quad.transposed(tiles[i]) : tiles[i]);
    }
  });
}

void lowerTranspose(Site& site) {
  takeShape(site, {"m8n8"});
  site.type({Type::B16});
  site.expect("trans");
  const Quad quad(site.builder());
  site.write(0, quad.transposed(site.read(1, Type::B32)));
}

constexpr std::array kMmaForms = std::to_array<InstructionForm>({
    {"mma", lowerMatrixMultiply, Guarding::Branch},
    {"ldmatrix", lowerLoadTiles, Guarding::Branch},
    {"stmatrix", lowerStoreTiles, Guarding::Branch},
    {"movmatrix", lowerTranspose, Guarding::Branch},
});

}  // namespace

Family mmaInstructions() { return kMmaForms; }

}  // namespace anywarp::compiler::lowering
