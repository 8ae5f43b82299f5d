#include "compiler/passes/expand_matrix_products.h"

#include "compiler/ir/matrix/lanes.h"
#include "compiler/ir/matrix/row_load.h"
#include "compiler/ir/numeric/dot_product.h"
#include "compiler/ir/operation.h"
#include "compiler/ir/results.h"

namespace anywarp::compiler {
namespace {

/// For FragmentLayout::Tiles.
class TileMultiplier {
 public:
  TileMultiplier(const MatrixProduct& product, llvm::ArrayRef<Expr> aTiles,
                 llvm::ArrayRef<Expr> bTiles, Exprs sums)
      : product_(product),
        rowTiles_(product.shape.rowTiles()),
        steps_(product.shape.steps(product.a)),
        quad_(aTiles.front().builder()),
        aTiles_(aTiles),
        bTiles_(bTiles),
        sums_(std::move(sums)) {}

  Exprs multiplyDense() {
    for (uint32_t step = 0; step < steps_; ++step) {
      // Widened before they travel, each element is converted once.
      llvm::SmallVector<Exprs> rows;
      llvm::SmallVector<Exprs> columns;
      for (uint32_t tile = 0; tile < rowTiles_; ++tile) {
        rows.push_back(factorsIn(aTiles_[step * rowTiles_ + tile], MatrixRole::A));
      }
      for (uint32_t tile = 0; tile < product_.shape.columnTiles(); ++tile) {
        columns.push_back(factorsIn(bTiles_[tile * steps_ + step], MatrixRole::B));
      }
      for (uint32_t part = 0; part < 4; ++part) {
        addOuterProduct(rows, columns, quad_.lane.like(part), /*packed=*/false);
      }
    }
    return sums_;
  }

  /// The same sums in the same order, from a loop with a round for each part of each step.
  Exprs multiplyDenseInLoop() {
    llvm::IRBuilderBase& ir = quad_.lane.builder();
    llvm::BasicBlock* before = ir.GetInsertBlock();
    auto* loop = llvm::BasicBlock::Create(ir.getContext(), "", before->getParent());
    auto* after = llvm::BasicBlock::Create(ir.getContext(), "", before->getParent());
    ir.CreateBr(loop);
    ir.SetInsertPoint(loop);
    const auto carry = [&](Expr first) {
      llvm::PHINode* phi = ir.CreatePHI(first.type(), 2);
      phi->addIncoming(first.get(), before);
      return Expr(ir, phi);
    };
    llvm::transform(sums_, sums_.begin(), carry);
    const Expr round = carry(quad_.lane.like(0));

    const auto ofThisStep = [&](llvm::ArrayRef<Expr> tiles, uint32_t first, uint32_t stride) {
      Expr tile = tiles[first];
      for (uint32_t step = 1; step < steps_; ++step) {
        tile = select((round >> 2) == step, tiles[first + step * stride], tile);
      }
      return Exprs{tile};
    };
    llvm::SmallVector<Exprs> rows;
    llvm::SmallVector<Exprs> columns;
    for (uint32_t tile = 0; tile < rowTiles_; ++tile) {
      rows.push_back(ofThisStep(aTiles_, tile, rowTiles_));
    }
    for (uint32_t tile = 0; tile < product_.shape.columnTiles(); ++tile) {
      columns.push_back(ofThisStep(bTiles_, tile * steps_, 1));
    }
    addOuterProduct(rows, columns, round & 3, /*packed=*/true);

    Exprs next = sums_;
    next.push_back(round + 1);
    for (const auto [phi, value] : llvm::zip_equal(loop->phis(), next)) {
      phi.addIncoming(value.get(), loop);
    }
    ir.CreateCondBr((next.back() != 4 * steps_).get(), loop, after);
    ir.SetInsertPoint(after);
    return sums_;
  }

  /// A register of A holds half of the elements that face two registers of B. The metadata picks
  /// their partners out of those, so that a dropped element never meets an infinity.
  Exprs multiplySparse(Expr metadata) {
    for (uint32_t step = 0; step < steps_ / 2; ++step) {
      const Exprs indices = {indicesOf(metadata, step, 0), indicesOf(metadata, step, 1)};
      for (uint32_t part = 0; part < 4; ++part) {
        const Expr tile = bTiles_[2 * step + part / 2];
        llvm::SmallVector<Exprs, 2> candidates;
        for (uint32_t column = 0; column < 2; ++column) {
          candidates.push_back(fetch({tile}, laneOfColumn(column, 2 * (part % 2))));
          candidates.back().push_back(valueInLane(tile, laneOfColumn(column, 2 * (part % 2) + 1)));
        }
        for (uint32_t half = 0; half < 2; ++half) {
          const Exprs row =
              factorsIn(valueInLane(aTiles_[2 * step + half], laneOfRow(part)), MatrixRole::A);
          for (uint32_t column = 0; column < 2; ++column) {
            const Expr partners = pick(candidates[column], indices[half], part);
            accumulate(sums_[2 * half + column], row, factorsIn(partners, MatrixRole::B));
          }
        }
      }
    }
    return sums_;
  }

 private:
  Expr laneOfRow(auto part) const { return (quad_.lane & ~3) | part; }
  /// `column` is 0 or 1, for the running lane's two columns of C.
  Expr laneOfColumn(uint32_t column, auto part) const {
    return (quad_.part << 3) | (part + 4 * column);
  }

  /// Integers stay packed.
  Exprs factorsIn(Expr tile, MatrixRole role) const {
    if (product_.split) {
      llvm::IRBuilderBase& ir = tile.builder();
      const auto termsOf = role == MatrixRole::A ? splitTermsOfA : splitTermsOfB;
      const auto [first, second] = termsOf(ir, tile.asFloat().get(), *product_.split);
      return {{ir, first}, {ir, second}};
    }
    const Format format = product_.formatOf(role);
    if (!isFloat(format)) {
      return {tile};
    }
    Exprs factors = split(tile, bitsOf(format));
    for (Expr& factor : factors) {
      factor = widen(factor, format);
    }
    return factors;
  }

  static Exprs fetch(Exprs values, Expr lane) {
    for (Expr& value : values) {
      value = valueInLane(value, lane);
    }
    return values;
  }

  /// A row or a column is its factors, or if `packed` the one register that holds them.
  void addOuterProduct(llvm::ArrayRef<Exprs> rows, llvm::ArrayRef<Exprs> columns, Expr part,
                       bool packed) {
    const auto factorsFrom = [&](const Exprs& values, Expr lane, MatrixRole role) {
      return packed ? factorsIn(valueInLane(values.front(), lane), role) : fetch(values, lane);
    };
    llvm::SmallVector<Exprs> ownRows;
    for (const Exprs& row : rows) {
      ownRows.push_back(factorsFrom(row, laneOfRow(part), MatrixRole::A));
    }
    for (uint32_t column = 0; column < 2 * columns.size(); ++column) {
      const Exprs ownColumn =
          factorsFrom(columns[column / 2], laneOfColumn(column % 2, part), MatrixRole::B);
      for (uint32_t tile = 0; tile < rowTiles_; ++tile) {
        accumulate(sums_[2 * (column / 2 * rowTiles_ + tile) + column % 2], ownRows[tile],
                   ownColumn);
      }
    }
  }

  void accumulate(Expr& sum, const Exprs& row, const Exprs& column) const {
    for (const auto& [x, y] : llvm::zip(row, column)) {
      sum = x.isFloat() ? roundedFma(x, y, sum, product_.rounding) : addIntegerProducts(sum, x, y);
    }
  }

  Expr addIntegerProducts(Expr sum, Expr x, Expr y) const {
    const bool xIsSigned = isSignedInteger(product_.a);
    const bool yIsSigned = isSignedInteger(product_.b);
    if (product_.a == Format::B1) {
      return sum + populationCount(product_.xors ? x ^ y : x & y);
    }
    if (bitsOf(product_.a) == 8) {
      return dotOfBytes(x, xIsSigned, y, yIsSigned, sum);
    }
    for (const unsigned shift : {0, 4}) {
      const Expr xBytes = nibblesAsBytes(x >> shift, xIsSigned);
      sum = dotOfBytes(xBytes, xIsSigned, nibblesAsBytes(y >> shift, yIsSigned), yIsSigned, sum);
    }
    return sum;
  }

  /// Extends the low half of each byte.
  static Expr nibblesAsBytes(Expr word, bool isSigned) {
    const Expr low = word & 0x0F0F0F0F;
    return isSigned ? low | ((word & 0x08080808) * (0xF0 / 0x08)) : low;
  }

  /// An index in the metadata counts bytes for the narrow types, and pairs of bytes otherwise.
  bool indexesBytes() const { return bitsOf(product_.a) <= 8; }

  /// The indices for one row of a tile of A (ISA 9.7.14.6.2): 32 bits if they count bytes, else 16.
  Expr indicesOf(Expr metadata, uint32_t step, uint32_t half) const {
    const uint32_t perStep = indexesBytes() ? 2 : 1;
    const uint32_t first = *product_.sparsitySelector * perStep * (steps_ / 2);
    const Expr word =
        valueInLane(metadata, laneOfRow(first + perStep * step + (indexesBytes() ? half : 0)));
    return indexesBytes() ? word : word >> (16 * half);
  }

  Expr pick(const Exprs& words, Expr indices, uint32_t part) const {
    const unsigned count = indexesBytes() ? 4 : 2;
    Exprs units;
    for (unsigned i = 0; i < count; ++i) {
      const Expr index = indices.field(2 * (part * count + i), 2);
      const Expr word = indexesBytes() ? words[i / 2] : select(index > 1, words[1], words[0]);
      units.push_back(
          (word >> (indexesBytes() ? index << 3 : (index & 1) << 4)).resized(32 / count));
    }
    return join(units);
  }

  const MatrixProduct& product_;
  uint32_t rowTiles_;
  uint32_t steps_;
  Quad quad_;
  llvm::ArrayRef<Expr> aTiles_;
  llvm::ArrayRef<Expr> bTiles_;
  Exprs sums_;
};

Exprs multiplyTiles(const MatrixProduct& product, llvm::ArrayRef<Expr> in, bool inLoop) {
  const auto take = [&](MatrixRole role) {
    const llvm::ArrayRef<Expr> registers = in.take_front(product.registerCount(role));
    in = in.drop_front(registers.size());
    return registers;
  };
  const llvm::ArrayRef<Expr> a = take(MatrixRole::A);
  const llvm::ArrayRef<Expr> b = take(MatrixRole::B);
  const Exprs initial = unpackAccumulators(take(MatrixRole::C), product.c);
  // The products alone cannot overflow.
  TileMultiplier multiplier(
      product, a, b, product.saturates ? Exprs(initial.size(), initial[0].like(0)) : initial);
  Exprs sums;
  if (product.sparsitySelector) {
    sums = multiplier.multiplySparse(in.front());
  } else {
    sums = inLoop ? multiplier.multiplyDenseInLoop() : multiplier.multiplyDense();
  }
  for (size_t i = 0; product.saturates && i < sums.size(); ++i) {
    sums[i] = apply(llvm::Intrinsic::sadd_sat, sums[i], initial[i]);
  }
  return packAccumulators(sums, product.d);
}

/// For FragmentLayout::QuadPairs.
class QuadPairMultiplier {
 public:
  explicit QuadPairMultiplier(const MatrixProduct& product) : product_(product) {}

  /// The arguments are the registers of A, B and C.
  Exprs multiply(llvm::ArrayRef<Expr> in) const {
    const Expr lane = emit(in[0].builder(), Intrinsic::Lane);
    const Exprs initial = unpackAccumulators(in.drop_front(4), product_.c);
    Exprs sums;
    for (uint32_t i = 0; i < 8; ++i) {
      const auto [row, column] = product_.placeOf(MatrixRole::D, lane, i);
      Expr sum =
          product_.c == product_.d ? initial[i] : halfOfC(in.drop_front(4), lane, row, i, column);
      for (uint32_t k = 0; k < 4; ++k) {
        const Expr a = factor(join(in.slice(0, 2)), product_.aAlongK, lane, row, k);
        sum = fusedMultiplyAdd(a, factor(join(in.slice(2, 2)), product_.bAlongK, lane, column, k),
                               sum);
      }
      sums.push_back(sum);
    }
    return packAccumulators(sums, product_.d);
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
    return widen((valueInLane(halves, lane) >> shift).resized(16), Format::F16);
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

  const MatrixProduct& product_;
};

void defineProduct(llvm::Function& function, const MatrixProduct& product, bool inLoop) {
  function.setName(expandedNameOf(product));
  makeThreadFunction(function);
  function.addFnAttr(llvm::Attribute::NoInline);  // it is large, and kernels call it many times
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(function.getContext(), "", &function));
  const Exprs in = parametersOf(builder, function);
  emitReturn(builder, product.layout == FragmentLayout::Tiles
                          ? multiplyTiles(product, in, inLoop)
                          : QuadPairMultiplier(product).multiply(in));
}

Exprs loadRowsByLanes(RowLoad load, Expr rows) {
  llvm::IRBuilderBase& ir = rows.builder();
  const Quad quad(ir);
  Exprs tiles;
  emitWarpWideAccess(ir, [&] {
    for (uint32_t i = 0; i < load.count; ++i) {
      llvm::Value* place =
          ir.CreateIntToPtr(quad.placeInRows(rows, i).get(), ir.getPtrTy(kSharedSpace));
      const Expr tile(ir, ir.CreateAlignedLoad(ir.getInt32Ty(), place, llvm::Align(4)));
      tiles.push_back(load.transposes ? quad.transposed(tile) : tile);
    }
  });
  return tiles;
}

bool callsMatrixOperation(const llvm::Instruction& call) { return isMatrixOperation(call); }

constexpr std::array kExpansionRules{forbid<callsMatrixOperation>("no call to one is left")};

}  // namespace

const Form kExpandedMatrixProducts{"expanded matrix products", kExpansionRules};

std::string expandedNameOf(const MatrixProduct& product) {
  return kOperationPrefix + ("mma." + product.spelling());
}

llvm::Function* expandedProduct(llvm::Module& module, const MatrixProduct& product) {
  auto* function = llvm::cast<llvm::Function>(
      module.getOrInsertFunction(expandedNameOf(product), product.functionType(module.getContext()))
          .getCallee());
  if (function->isDeclaration()) {
    defineProduct(*function, product, /*inLoop=*/false);
  }
  return function;
}

void expandMatrixProducts(llvm::Module& module) {
  expandMatrixProductsIf(module, [](const MatrixProduct& /*product*/) { return true; });
  expandRowLoads(module);
}

void expandMatrixProductsIf(llvm::Module& module,
                            llvm::function_ref<bool(const MatrixProduct&)> wanted) {
  for (llvm::Function& function : module) {
    if (const auto product = matrixProductOf(function); product && wanted(*product)) {
      defineProduct(function, *product, /*inLoop=*/false);
    }
  }
}

void expandMatrixProductsInLoops(llvm::Module& module) {
  for (llvm::Function& function : module) {
    if (const auto product = matrixProductOf(function)) {
      defineProduct(function, *product, /*inLoop=*/true);
    }
  }
}

void expandRowLoads(llvm::Module& module) {
  for (llvm::Function& function : llvm::make_early_inc_range(module)) {
    if (const std::optional<RowLoad> load = rowLoadOf(function)) {
      for (llvm::User* user : llvm::to_vector(function.users())) {
        auto& call = llvm::cast<llvm::CallInst>(*user);
        llvm::IRBuilder<> ir(&call);
        replaceResults(call, loadRowsByLanes(*load, {ir, call.getOperand(0)}));
      }
      function.eraseFromParent();
    }
  }
}

}  // namespace anywarp::compiler
