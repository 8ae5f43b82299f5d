#include "compiler/ir/matrix/product.h"

#include <llvm/ADT/StringExtras.h>

#include "compiler/ir/matrix/row_load.h"
#include "compiler/ir/operation.h"

namespace anywarp::compiler {
namespace {

constexpr std::array kProductFormats{&MatrixProduct::d, &MatrixProduct::a, &MatrixProduct::b,
                                     &MatrixProduct::c};

llvm::Type* registerTypeOf(Format format, llvm::LLVMContext& context) {
  switch (format) {
    case Format::F32:
      return llvm::Type::getFloatTy(context);
    case Format::F64:
      return llvm::Type::getDoubleTy(context);
    default:
      return llvm::Type::getInt32Ty(context);
  }
}

MatrixPlace placeInTiles(const MatrixProduct& product, MatrixRole role, Expr lane,
                         uint32_t element) {
  const Expr group = lane >> 2;
  const Expr part = lane & 3;
  const uint32_t rowTiles = product.shape.rowTiles();
  if (role == MatrixRole::C || role == MatrixRole::D) {
    const uint32_t tile = element / 2;
    return {group + 8 * (tile % rowTiles), (part << 1) + (8 * (tile / rowTiles) + element % 2)};
  }
  const Format format = product.formatOf(role);
  const uint32_t perRegister = registerWidthOf(format) / bitsOf(format);
  const uint32_t tile = element / perRegister;
  const auto alongK = [&](uint32_t step) {
    return (part + 4 * step) * perRegister + element % perRegister;
  };
  if (role == MatrixRole::A) {
    return {group + 8 * (tile % rowTiles), alongK(tile / rowTiles)};
  }
  const uint32_t steps = product.shape.steps(format);
  return {alongK(tile % steps), group + 8 * (tile / steps)};
}

MatrixPlace placeInQuadPair(const MatrixProduct& product, MatrixRole role, Expr lane,
                            uint32_t element) {
  const Expr upper = (lane >> 2) & 4;
  if (product.formatOf(role) == Format::F32) {
    return {upper | (lane & 1) | (element & 2), (lane & 2) | (element & 5)};
  }
  const bool isB = role == MatrixRole::B;
  const bool across = isB ? !product.bAlongK : role == MatrixRole::A && !product.aAlongK;
  const MatrixPlace place = across ? MatrixPlace{upper | element, lane & 3}
                                   : MatrixPlace{upper | (lane & 3), lane.like(element)};
  return isB ? MatrixPlace{place.column, place.row} : place;
}

/// Reads what spelling() writes after the formats.
void readVariant(llvm::StringRef word, MatrixProduct& product) {
  for (const Rounding rounding : {Rounding::Zero, Rounding::Down, Rounding::Up}) {
    product.rounding = word == llvm::StringRef(nameOf(rounding)) ? rounding : product.rounding;
  }
  product.layout = word == "quads" ? FragmentLayout::QuadPairs : product.layout;
  product.aAlongK &= word != "across_a";
  product.bAlongK &= word != "across_b";
  product.saturates |= word == "sat";
  product.xors |= word == "xor";
  if (uint32_t selector = 0; word.consume_front("sp") && llvm::to_integer(word, selector, 10)) {
    product.sparsitySelector = selector;
  }
}

std::optional<MatrixProduct> productSpelled(llvm::StringRef spelling) {
  MatrixProduct product;
  llvm::StringRef rest = spelling;
  for (uint32_t* extent : {&product.shape.m, &product.shape.n, &product.shape.k}) {
    rest = rest.substr(1);
    rest.consumeInteger(10, *extent);
  }
  for (size_t index = 0; const llvm::StringRef word : llvm::split(rest.substr(1), '.')) {
    if (index < kProductFormats.size()) {
      product.*kProductFormats[index++] = formatNamed(word).value_or(Format::F32);
    } else {
      readVariant(word, product);
    }
  }
  return product.spelling() == spelling ? std::optional(product) : std::nullopt;
}

}  // namespace

Format sumFormatOf(Format factor) {
  if (!isFloat(factor)) {
    return Format::S32;
  }
  return factor == Format::F64 ? Format::F64 : Format::F32;
}

Exprs unpackAccumulators(llvm::ArrayRef<Expr> registers, Format c) {
  if (c != Format::F16) {
    return Exprs(registers);
  }
  Exprs sums = regroup(registers, 16);
  for (Expr& sum : sums) {
    sum = widen(sum, c);
  }
  return sums;
}

Exprs packAccumulators(Exprs sums, Format d) {
  if (d != Format::F16) {
    return sums;
  }
  for (Expr& sum : sums) {
    sum = narrow(sum, d);
  }
  return regroup(sums, 32);
}

Format MatrixProduct::formatOf(MatrixRole role) const {
  return std::array{a, b, c, d}[static_cast<size_t>(role)];
}

uint32_t MatrixProduct::elementCount(MatrixRole role) const {
  const uint32_t lanes = layout == FragmentLayout::QuadPairs ? 8 : kWarpSize;
  switch (role) {
    case MatrixRole::A:
      return shape.m * shape.k / lanes / (sparsitySelector ? 2 : 1);
    case MatrixRole::B:
      return shape.k * shape.n / lanes;
    default:
      return shape.m * shape.n / lanes;
  }
}

uint32_t MatrixProduct::registerCount(MatrixRole role) const {
  return elementCount(role) * bitsOf(formatOf(role)) / registerWidthOf(formatOf(role));
}

MatrixPlace MatrixProduct::placeOf(MatrixRole role, Expr lane, uint32_t element) const {
  return layout == FragmentLayout::Tiles ? placeInTiles(*this, role, lane, element)
                                         : placeInQuadPair(*this, role, lane, element);
}

std::string MatrixProduct::spelling() const {
  std::string text = formatted("m{}n{}k{}", shape.m, shape.n, shape.k);
  const auto add = [&](bool applies, std::string_view word) {
    text += applies ? formatted(".{}", word) : "";
  };
  for (const auto format : kProductFormats) {
    add(true, nameOf(this->*format));
  }
  add(layout == FragmentLayout::QuadPairs, "quads");
  add(!aAlongK, "across_a");
  add(!bAlongK, "across_b");
  add(rounding != Rounding::Nearest, nameOf(rounding));
  add(saturates, "sat");
  add(xors, "xor");
  add(sparsitySelector.has_value(), formatted("sp{}", sparsitySelector.value_or(0)));
  add(split.has_value(), "split");
  add(split && split->roundsHead, "round_head");
  add(split && split->roundsTail, "round_tail");
  return text;
}

llvm::FunctionType* MatrixProduct::functionType(llvm::LLVMContext& context) const {
  llvm::SmallVector<llvm::Type*> operands;
  for (const MatrixRole role : {MatrixRole::A, MatrixRole::B, MatrixRole::C}) {
    operands.append(registerCount(role), registerTypeOf(formatOf(role), context));
  }
  operands.append(sparsitySelector ? 1 : 0, llvm::Type::getInt32Ty(context));
  const llvm::SmallVector<llvm::Type*> results(registerCount(MatrixRole::D),
                                               registerTypeOf(d, context));
  return llvm::FunctionType::get(resultType(context, results), operands, false);
}

Exprs emitMatrixProduct(const MatrixProduct& product, llvm::ArrayRef<Expr> arguments) {
  llvm::IRBuilderBase& builder = arguments.front().builder();
  auto* function = llvm::cast<llvm::Function>(
      builder.GetInsertBlock()
          ->getModule()
          ->getOrInsertFunction(kMatrixPrefix + product.spelling(),
                                product.functionType(builder.getContext()))
          .getCallee());
  function->setConvergent();
  function->setDoesNotThrow();
  return emitCall(builder, function, arguments);
}

std::optional<MatrixProduct> matrixProductOf(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  const auto* function =
      llvm::dyn_cast<llvm::Function>(call != nullptr ? call->getCalledOperand() : &value);
  llvm::StringRef name = function != nullptr ? function->getName() : "";
  return name.consume_front(kMatrixPrefix) ? productSpelled(name) : std::nullopt;
}

bool isMatrixOperation(const llvm::Value& value) {
  return rowLoadOf(value) || matrixProductOf(value);
}

}  // namespace anywarp::compiler
