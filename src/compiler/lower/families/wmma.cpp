// wmma (ISA 9.7.14.4). The ISA leaves its fragments' layout open; here they are tiles as for mma.
#include "compiler/ir/matrix/lanes.h"
#include "compiler/lower/families/matrix_operands.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kWmmaFactorTypes = {Type::F16, Type::Bf16, Type::Tf32, Type::F64, Type::U8,
                                         Type::S8,  Type::U4,   Type::S4,   Type::B1};
constexpr std::array kWmmaSumTypes = {Type::F16, Type::F32, Type::F64, Type::S32};

// A fragment of halves has this many registers whatever its shape, so its tiles repeat.
constexpr size_t kHalfRegisters = 8;

void checkDepth(Site& site, MatrixShape shape, Format format) {
  if (shape.steps(format) == 0 || shape.steps(format) > 2) {
    site.invalid("this type does not have this shape");
  }
}

/// A matrix in memory, whose lines are its rows or its columns.
class StoredMatrix {
 public:
  StoredMatrix(Site& site, size_t addressOperand, Type type, uint32_t rows, uint32_t columns)
      : start_(site.address(addressOperand, site.stateSpace())),
        width_(ptx::bitsOf(type)),
        byRows_(site.expectAny({"row", "col"}) == "row"),
        stride_(site.operandCount() > 2 ? site.read(2, Type::U32)
                                        : site.constant(byRows_ ? columns : rows)) {
    if (start_.space() == kConstantSpace || start_.space() == kLocalSpace) {
      site.invalid("a matrix lies in global or shared memory");
    }
  }

  bool byRows() const { return byRows_; }

  /// The element `down` and `across` from (row, column). Apart, the constant part folds into the
  /// access.
  Address at(Expr row, Expr column, uint32_t down, uint32_t across) const {
    const Expr line = (byRows_ ? row + down : column + across).resized(64);
    const Expr lineStart = line * bytesOf(stride_.resized(64));
    const Expr within = bytesOf((byRows_ ? column : row).resized(64));
    return start_ + (lineStart + within) + int64_t{(byRows_ ? across : down) * width_ / 8};
  }

 private:
  Expr bytesOf(Expr elements) const {
    return width_ < 8 ? (elements * width_) >> 3 : elements * (width_ / 8);
  }

  Address start_;
  unsigned width_;
  bool byRows_;
  Expr stride_;
};

void lowerLoadFactor(Site& site, MatrixShape shape, bool isA) {
  const Type type = site.type(kWmmaFactorTypes);
  checkDepth(site, shape, formatOf(type));
  const StoredMatrix matrix(site, 1, type, isA ? shape.m : shape.k, isA ? shape.k : shape.n);
  const unsigned registerWidth = registerWidthOf(formatOf(type));
  const uint32_t perRegister = registerWidth / ptx::bitsOf(type);
  // A register's elements follow one another along k, which may or may not be so in memory.
  const unsigned accessWidth = matrix.byRows() == isA ? registerWidth : ptx::bitsOf(type);
  if (accessWidth < 8) {
    site.invalid("elements of less than a byte must lie along k");
  }
  const Quad quad(site.builder());
  const Expr depth = quad.part * perRegister;
  const uint32_t steps = shape.steps(formatOf(type));
  const uint32_t outerTiles = isA ? shape.rowTiles() : shape.columnTiles();
  Exprs pieces;
  emitWarpWideAccess(site.builder(), [&] {
    for (uint32_t tile = 0; tile < steps * outerTiles; ++tile) {
      const uint32_t outer = 8 * (isA ? tile % outerTiles : tile / steps);
      const uint32_t first = 4 * perRegister * (isA ? tile / outerTiles : tile % steps);
      for (uint32_t k = first; k < first + registerWidth / accessWidth; ++k) {
        const Address place =
            isA ? matrix.at(quad.group, depth, outer, k) : matrix.at(depth, quad.group, k, outer);
        pieces.push_back(place.load(accessWidth));
      }
    }
  });
  Exprs tiles = regroup(pieces, registerWidth);
  for (size_t i = 0; type == Type::F16 && tiles.size() < kHalfRegisters; ++i) {
    tiles.push_back(tiles[i]);
  }
  site.writeVector(site.operand(0), tiles);
}

/// Calls `visit` with the place of each of a lane's elements of C or D, in their order.
void forEachAccumulator(Site& site, size_t addressOperand, MatrixShape shape, Type type,
                        llvm::function_ref<void(uint32_t, const Address&)> visit) {
  const StoredMatrix matrix(site, addressOperand, type, shape.m, shape.n);
  const Quad quad(site.builder());
  const Expr column = quad.part << 1;
  emitWarpWideAccess(site.builder(), [&] {
    for (uint32_t i = 0; i < shape.accumulators(); i += 2) {
      const uint32_t down = 8 * (i / 2 % shape.rowTiles());
      const uint32_t across = 8 * (i / 2 / shape.rowTiles());
      const Address first = matrix.at(quad.group, column, down, across);
      const Address second = matrix.byRows() ? first + int64_t{ptx::bytesOf(type)}
                                             : matrix.at(quad.group, column, down, across + 1);
      visit(i, first);
      visit(i + 1, second);
    }
  });
}

void lowerLoad(Site& site, MatrixShape shape) {
  const std::string_view which = site.expectAny({"a", "b", "c"});
  if (which != "c") {
    lowerLoadFactor(site, shape, which == "a");
    return;
  }
  const Type type = site.type(kWmmaSumTypes);
  Exprs elements;
  forEachAccumulator(site, 1, shape, type, [&](uint32_t /*index*/, const Address& place) {
    elements.push_back(place.load(site.llvmType(type)));
  });
  site.writeVector(site.operand(0), type == Type::F16 ? regroup(elements, 32) : elements);
}

void lowerStore(Site& site, MatrixShape shape) {
  site.expect("d");
  const Type type = site.type(kWmmaSumTypes);
  const Exprs registers = readFragment(site, 1, formatOf(type), shape.accumulators());
  const Exprs elements = type == Type::F16 ? regroup(registers, 16) : registers;
  forEachAccumulator(site, 0, shape, type,
                     [&](uint32_t index, const Address& place) { place.store(elements[index]); });
}

void lowerFragmentMultiply(Site& site, MatrixShape shape) {
  site.expectAny({"row", "col"});
  site.expectAny({"row", "col"});
  const MatrixProduct product = takeProduct(site, shape, true);
  checkDepth(site, shape, product.a);
  const auto readTiles = [&](size_t index, MatrixRole role) {
    const Format format = product.formatOf(role);
    Exprs tiles =
        readFragment(site, index, format,
                     format == Format::F16 ? 2 * kHalfRegisters : product.elementCount(role));
    tiles.truncate(product.registerCount(role));
    return tiles;
  };
  Exprs factors = readTiles(1, MatrixRole::A);
  factors.append(readTiles(2, MatrixRole::B));
  lowerProduct(site, product, factors);
}

constexpr std::array kMatrixActions = std::to_array<Choice<void (*)(Site&, MatrixShape)>>({
    {"load", lowerLoad},
    {"store", lowerStore},
    {"mma", lowerFragmentMultiply},
});

void lowerWmma(Site& site) {
  const MatrixShape shape = takeShape(
      site, {"m16n16k16", "m8n32k16", "m32n8k16", "m16n16k8", "m8n8k4", "m8n8k32", "m8n8k128"});
  site.expectRow(kMatrixActions, ".load, .store or .mma").value(site, shape);
}

constexpr std::array kWmmaForms =
    std::to_array<InstructionForm>({{"wmma", lowerWmma, Guarding::Branch}});

}  // namespace

Family wmmaInstructions() { return kWmmaForms; }

}  // namespace anywarp::compiler::lowering
