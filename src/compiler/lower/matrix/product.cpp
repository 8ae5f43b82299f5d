#include "compiler/lower/matrix/product.h"

#include "compiler/lower/families/rounding_modifier.h"
#include "compiler/lower/numeric/dot_product.h"
#include "compiler/lower/numeric/formats.h"
#include "compiler/lower/operation.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kFactorTypes = {Type::F16,  Type::Bf16, Type::Tf32, Type::F64,
                                     Type::E4m3, Type::E5m2, Type::U8,   Type::S8,
                                     Type::U4,   Type::S4,   Type::B1};
constexpr std::array kSumTypes = {Type::F16, Type::F32, Type::F64, Type::S32};

/// The type that sums of products of `factor` are kept in.
Type sumTypeOf(Type factor) {
  if (!ptx::isFloat(factor)) {
    return Type::S32;
  }
  return factor == Type::F64 ? Type::F64 : Type::F32;
}

/// Emits the body of one product's routine.
class Multiplier {
 public:
  Multiplier(const MatrixProduct& product, llvm::ArrayRef<Expr> aTiles, llvm::ArrayRef<Expr> bTiles,
             Exprs sums)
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
        rows.push_back(factorsIn(aTiles_[step * rowTiles_ + tile], product_.a));
      }
      for (uint32_t tile = 0; tile < product_.shape.columnTiles(); ++tile) {
        columns.push_back(factorsIn(bTiles_[tile * steps_ + step], product_.b));
      }
      for (uint32_t part = 0; part < 4; ++part) {
        addOuterProduct(rows, columns, part);
      }
    }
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
              factorsIn(valueInLane(aTiles_[2 * step + half], laneOfRow(part)), product_.a);
          for (uint32_t column = 0; column < 2; ++column) {
            const Expr partners = pick(candidates[column], indices[half], part);
            accumulate(sums_[2 * half + column], row, factorsIn(partners, product_.b));
          }
        }
      }
    }
    return sums_;
  }

 private:
  Expr laneOfRow(uint32_t part) const { return (quad_.lane & ~3) | part; }
  /// `column` is 0 or 1, for the running lane's two columns of C.
  Expr laneOfColumn(uint32_t column, uint32_t part) const {
    return (quad_.part << 3) | (4 * column + part);
  }

  /// Integers stay packed.
  static Exprs factorsIn(Expr tile, Type type) {
    if (!ptx::isFloat(type)) {
      return {tile};
    }
    Exprs factors = split(tile, ptx::bitsOf(type));
    for (Expr& factor : factors) {
      factor = widen(factor, type);
    }
    return factors;
  }

  static Exprs fetch(Exprs values, Expr lane) {
    for (Expr& value : values) {
      value = valueInLane(value, lane);
    }
    return values;
  }

  void addOuterProduct(llvm::ArrayRef<Exprs> rows, llvm::ArrayRef<Exprs> columns, uint32_t part) {
    llvm::SmallVector<Exprs> ownRows;
    for (const Exprs& row : rows) {
      ownRows.push_back(fetch(row, laneOfRow(part)));
    }
    for (uint32_t column = 0; column < 2 * columns.size(); ++column) {
      const Exprs ownColumn = fetch(columns[column / 2], laneOfColumn(column % 2, part));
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
    const bool xIsSigned = ptx::isSigned(product_.a);
    const bool yIsSigned = ptx::isSigned(product_.b);
    if (product_.a == Type::B1) {
      return sum + populationCount(product_.xors ? x ^ y : x & y);
    }
    if (ptx::bitsOf(product_.a) == 8) {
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
  bool indexesBytes() const { return ptx::bitsOf(product_.a) <= 8; }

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

}  // namespace

MatrixProduct MatrixProduct::take(Site& site, MatrixShape shape, bool halvesImplied) {
  MatrixProduct product{.shape = shape, .d = site.type(kSumTypes)};
  if (!halvesImplied || llvm::count_if(site.instruction().modifiers, ptx::typeNamed) > 2) {
    product.a = site.type(kFactorTypes);
    product.b = site.type(kFactorTypes);
  }
  product.c = site.type(kSumTypes);
  const Type sum = sumTypeOf(product.a);
  const auto holdsSum = [&](Type type) {
    return type == sum || (type == Type::F16 && sum == Type::F32);
  };
  if (ptx::bitsOf(product.a) != ptx::bitsOf(product.b) || sumTypeOf(product.b) != sum ||
      !holdsSum(product.c) || !holdsSum(product.d)) {
    site.invalid("these types do not go together");
  }
  if (product.a == Type::B1) {
    product.xors = site.expectAny({"xor", "and"}) == "xor";
    site.expect("popc");
  }
  product.saturates = sum == Type::S32 && site.take("satfinite");
  product.rounding = sum == Type::F64 ? takeRounding(site) : Rounding::Nearest;
  return product;
}

Exprs MatrixProduct::unpackAccumulators(llvm::ArrayRef<Expr> registers) const {
  if (c != Type::F16) {
    return Exprs(registers);
  }
  Exprs sums = regroup(registers, 16);
  for (Expr& sum : sums) {
    sum = widen(sum, c);
  }
  return sums;
}

Exprs MatrixProduct::packAccumulators(Exprs sums) const {
  if (d != Type::F16) {
    return sums;
  }
  for (Expr& sum : sums) {
    sum = narrow(sum, d);
  }
  return regroup(sums, 32);
}

void MatrixProduct::lower(Site& site, llvm::ArrayRef<Expr> aTiles,
                          llvm::ArrayRef<Expr> bTiles) const {
  const Exprs cRegisters = readFragment(site, 3, c, shape.accumulators());
  Exprs arguments(aTiles);
  arguments.append(bTiles.begin(), bTiles.end());
  arguments.append(cRegisters);
  std::string name = site.instruction().spelling();
  if (sparsitySelector) {
    arguments.push_back(site.read(4, Type::B32));
    name += formatted(".{}", *sparsitySelector);
  }
  site.writeVector(
      site.operand(0), callRoutine(name, arguments, [&](const Exprs& all) {
        const llvm::ArrayRef<Expr> in = all;
        const Exprs initial =
            unpackAccumulators(in.slice(aTiles.size() + bTiles.size(), cRegisters.size()));
        // The products alone cannot overflow.
        Multiplier multiplier(*this, in.take_front(aTiles.size()),
                              in.slice(aTiles.size(), bTiles.size()),
                              saturates ? Exprs(initial.size(), initial[0].like(0)) : initial);
        Exprs sums =
            sparsitySelector ? multiplier.multiplySparse(in.back()) : multiplier.multiplyDense();
        for (size_t i = 0; saturates && i < sums.size(); ++i) {
          sums[i] = apply(llvm::Intrinsic::sadd_sat, sums[i], initial[i]);
        }
        return packAccumulators(sums);
      }));
}

}  // namespace anywarp::compiler::lowering
