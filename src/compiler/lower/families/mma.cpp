// mma, dense and sparse, and the instructions that move its tiles (ISA 9.7.14.5 and 9.7.14.6).
#include "compiler/lower/instruction_set.h"
#include "compiler/lower/matrix/product.h"
#include "compiler/lower/numeric/formats.h"
#include "compiler/lower/operation.h"

namespace anywarp::compiler::lowering {
namespace {

/// mma.m8n8k4 on halves is four products, each among lanes 4i to 4i + 3 and 16 more than those.
class QuadPairProduct {
 public:
  QuadPairProduct(const MatrixProduct& product, bool aByRows, bool bByRows)
      : product_(product), aAlongK_(aByRows), bAlongK_(!bByRows) {}

  /// The arguments are the registers of A, B and C.
  Exprs operator()(const Exprs& all) const {
    const llvm::ArrayRef<Expr> in = all;
    const Expr lane = emit(in[0].builder(), Intrinsic::Lane);
    const Exprs initial = product_.unpackAccumulators(in.drop_front(4));
    Exprs sums;
    for (uint32_t i = 0; i < 8; ++i) {
      const auto [row, column] = placeOf(lane, i);
      Expr sum =
          product_.c == product_.d ? initial[i] : halfOfC(in.drop_front(4), lane, row, i, column);
      for (uint32_t k = 0; k < 4; ++k) {
        const Expr a = factor(join(in.slice(0, 2)), aAlongK_, lane, row, k);
        sum = fusedMultiplyAdd(a, factor(join(in.slice(2, 2)), bAlongK_, lane, column, k), sum);
      }
      sums.push_back(sum);
    }
    return product_.packAccumulators(sums);
  }

 private:
  /// Which of the eight lanes of the running lane's product has the number `member`.
  static Expr laneOf(Expr lane, Expr member) {
    const Expr low = (lane & 12) | (member & 3);
    return low | ((member & 4) << 2);
  }

  /// One of the four halves that another lane has in `halves`.
  static Expr halfInLane(Expr halves, Expr lane, Expr index) {
    const Expr shift = ((index & 3) << 4).resized(64);
    return widen((valueInLane(halves, lane) >> shift).resized(16), Type::F16);
  }

  /// An element of A or B, where `outer` is A's row or B's column.
  static Expr factor(Expr halves, bool alongK, Expr lane, Expr outer, uint32_t k) {
    return alongK ? halfInLane(halves, laneOf(lane, outer), lane.like(k))
                  : halfInLane(halves, laneOf(lane, (outer & 4) | k), outer);
  }

  /// An element of a C of halves, whose layout differs from that of a D of floats.
  static Expr halfOfC(llvm::ArrayRef<Expr> registers, Expr lane, Expr row, uint32_t i,
                      Expr column) {
    return halfInLane(join(registers.slice(i / 4 * 2, 2)), laneOf(lane, row), column);
  }

  /// The row and column of a lane's element `i` of D.
  std::pair<Expr, Expr> placeOf(Expr lane, uint32_t i) const {
    const Expr upper = (lane >> 2) & 4;
    if (product_.d == Type::F16) {
      return {upper | (lane & 3), lane.like(i)};
    }
    return {upper | (lane & 1) | (i & 2), (lane & 2) | (i & 5)};
  }

  const MatrixProduct& product_;
  bool aAlongK_;
  bool bAlongK_;
};

void lowerQuadPairs(Site& site, const MatrixProduct& product) {
  const bool aByRows = site.expectAny({"row", "col"}) == "row";
  const bool bByRows = site.expectAny({"row", "col"}) == "row";
  if (product.c == Type::F32 && product.d != Type::F32) {
    site.invalid("these types do not go together");
  }
  Exprs arguments = readFragment(site, 1, product.a, 4);
  arguments.append(readFragment(site, 2, product.b, 4));
  arguments.append(readFragment(site, 3, product.c, 8));
  site.writeVector(site.operand(0), callRoutine(site.instruction().spelling(), arguments,
                                                QuadPairProduct(product, aByRows, bByRows)));
}

uint32_t takeSparsitySelector(Site& site, const MatrixProduct& product) {
  const uint32_t steps = product.shape.steps(product.a);
  if (product.shape.m != 16 || (steps != 2 && steps != 4) || product.a == Type::F64 ||
      product.a == Type::B1) {
    site.invalid("this shape and type have no sparse form");
  }
  const uint32_t holders = ptx::bitsOf(product.a) <= 8 ? steps : steps / 2;
  const uint64_t selector = site.immediate(5);
  if (selector >= 4 / holders) {
    site.invalid("the sparsity selector is out of range");
  }
  return selector;
}

void lowerMatrixMultiply(Site& site) {
  const MatrixShape shape =
      takeShape(site, {"m8n8k4", "m8n8k16", "m8n8k32", "m8n8k128", "m16n8k4", "m16n8k8", "m16n8k16",
                       "m16n8k32", "m16n8k64", "m16n8k128", "m16n8k256"});
  if (site.has("block_scale")) {
    site.unsupported("block scaling is not supported. Build the kernel for sm_89 or earlier.");
  }
  site.take("kind::f8f6f4");
  MatrixProduct product = MatrixProduct::take(site, shape);
  if (shape.m == 8 && shape.k == 4 && product.a == Type::F16) {
    lowerQuadPairs(site, product);
    return;
  }
  if (site.expectAny({"row", "col"}) != "row" || !site.take("col") || shape.steps(product.a) == 0 ||
      shape.steps(product.a) > 4) {
    site.invalid("this type does not have this shape and layout");
  }
  const bool isSparse = !site.takeAny({"sp", "sp::ordered_metadata"}).empty();
  if (isSparse) {
    product.sparsitySelector = takeSparsitySelector(site, product);
  }
  const Exprs a =
      readFragment(site, 1, product.a, shape.m * shape.k / kWarpSize / (isSparse ? 2 : 1));
  product.lower(site, a, readFragment(site, 2, product.b, shape.n * shape.k / kWarpSize));
}

/// Transposes a tile of 8 by 8 elements of 16 bits.
Expr transpose(Expr tile, const Quad& quad) {
  const Expr firstRow = quad.part << 3;
  const Expr source = firstRow | (quad.group >> 1);
  const Expr first = valueInLane(tile, source);
  const Expr second = valueInLane(tile, source | 4);
  const Expr low = (first & 0xFFFF) | (second << 16);
  const Expr high = (first >> 16) | (second & 0xFFFF0000);
  return select((quad.group & 1) != 0, high, low);
}

/// What ldmatrix and stmatrix share. Lane 8i + r has the address of row r of tile i.
struct TileTransfer {
  TileTransfer(Site& site, size_t addressOperand) : quad(site.builder()) {
    takeShape(site, {"m8n8"});
    site.type({Type::B16});
    count = site.expectAny({"x1", "x2", "x4"})[1] - '0';
    transposes = site.take("trans");
    rows = site.sharedAddress(addressOperand).number();
  }

  Address placeIn(uint32_t tile) const {
    return Address(valueInLane(rows, quad.group + 8 * tile), kSharedSpace) + (quad.part << 2);
  }

  Expr oriented(Expr tile) const { return transposes ? transpose(tile, quad) : tile; }

  Quad quad;
  uint32_t count = 0;
  bool transposes = false;
  Expr rows;
};

void lowerLoadTiles(Site& site) {
  const TileTransfer transfer(site, 1);
  Exprs tiles;
  emitWarpWideAccess(site.builder(), [&] {
    for (uint32_t i = 0; i < transfer.count; ++i) {
      tiles.push_back(transfer.oriented(transfer.placeIn(i).load(32)));
    }
  });
  site.writeVector(site.operand(0), tiles);
}

void lowerStoreTiles(Site& site) {
  const TileTransfer transfer(site, 0);
  const Exprs tiles = site.readVector(site.operand(1), Type::B32, transfer.count);
  emitWarpWideAccess(site.builder(), [&] {
    for (uint32_t i = 0; i < transfer.count; ++i) {
      transfer.placeIn(i).store(transfer.oriented(tiles[i]));
    }
  });
}

void lowerTranspose(Site& site) {
  takeShape(site, {"m8n8"});
  site.type({Type::B16});
  site.expect("trans");
  const Quad quad(site.builder());
  site.write(0, transpose(site.read(1, Type::B32), quad));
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
