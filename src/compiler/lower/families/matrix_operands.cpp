#include "compiler/lower/families/matrix_operands.h"

#include "compiler/lower/families/rounding_modifier.h"

namespace anywarp::compiler::lowering {
namespace {

/// F32 is our own addition, with the layout of Tf32, for the math libraries.
constexpr std::array kFactorTypes = {Type::F32, Type::F16,  Type::Bf16, Type::Tf32,
                                     Type::F64, Type::E4m3, Type::E5m2, Type::U8,
                                     Type::S8,  Type::U4,   Type::S4,   Type::B1};
constexpr std::array kSumTypes = {Type::F16, Type::F32, Type::F64, Type::S32};

}  // namespace

MatrixShape takeShape(Site& site, std::initializer_list<std::string_view> allowed) {
  site.expect("sync");
  site.take("aligned");
  llvm::StringRef name = site.expectAny(allowed);
  MatrixShape shape;
  for (uint32_t* extent : {&shape.m, &shape.n, &shape.k}) {
    name = name.substr(1);
    name.consumeInteger(10, *extent);
  }
  return shape;
}

MatrixProduct takeProduct(Site& site, MatrixShape shape, bool halvesImplied) {
  MatrixProduct product{.shape = shape, .d = formatOf(site.type(kSumTypes))};
  if (!halvesImplied || llvm::count_if(site.instruction().modifiers, ptx::typeNamed) > 2) {
    product.a = formatOf(site.type(kFactorTypes));
    product.b = formatOf(site.type(kFactorTypes));
  }
  product.c = formatOf(site.type(kSumTypes));
  const Format sum = sumFormatOf(product.a);
  const auto holdsSum = [&](Format format) {
    return format == sum || (format == Format::F16 && sum == Format::F32);
  };
  if (bitsOf(product.a) != bitsOf(product.b) || sumFormatOf(product.b) != sum ||
      !holdsSum(product.c) || !holdsSum(product.d)) {
    site.invalid("these types do not go together");
  }
  if (product.a == Format::B1) {
    product.xors = site.expectAny({"xor", "and"}) == "xor";
    site.expect("popc");
  }
  product.saturates = sum == Format::S32 && site.take("satfinite");
  product.rounding = sum == Format::F64 ? takeRounding(site) : Rounding::Nearest;
  return product;
}

Exprs readFragment(Site& site, size_t index, Format format, size_t count) {
  // A floating-point constant may stand in an accumulator.
  const Type word = format == Format::F32 ? Type::F32 : Type::B32;
  return site.readVector(site.operand(index), format == Format::F64 ? Type::F64 : word,
                         count * bitsOf(format) / registerWidthOf(format));
}

void lowerProduct(Site& site, const MatrixProduct& product, Exprs factors) {
  factors.append(readFragment(site, 3, product.c, product.elementCount(MatrixRole::C)));
  if (product.sparsitySelector) {
    factors.push_back(site.read(4, Type::B32));
  }
  site.writeVector(site.operand(0), emitMatrixProduct(product, factors));
}

}  // namespace anywarp::compiler::lowering
