#include "api/cufft/arguments.h"

namespace anywarp::math::cufft {
namespace {

void expectSize(bool holds, std::string_view reason) {
  if (!holds) {
    throw LibraryStatus{CUFFT_INVALID_SIZE, std::string(reason)};
  }
}

int64_t checkedProduct(int64_t a, int64_t b) {
  constexpr int64_t kMostElements = int64_t{1} << 48;
  expectSize(b == 0 || a <= kMostElements / b, "a signal is too large");
  return a * b;
}

Axes denseSteps(const Axes& sides, int64_t lineLength) {
  const int64_t plane = checkedProduct(lineLength, sides[2]);
  return {checkedProduct(plane, sides[1]), plane, lineLength, 1};
}

Axes embeddedSteps(const Axes& sides, int rank, int64_t lineLength, const Embedding& embedding) {
  expectSize(embedding.stride > 0, "a stride is not positive");
  expectSize(embedding.distance >= 0 || sides[0] == 1, "a distance is negative");
  Axes steps{sides[0] == 1 ? 0 : embedding.distance, 0, 0, embedding.stride};
  // The outermost side of an embedding has no bearing on addresses.
  for (int inner = 1; inner < rank; ++inner) {
    const int64_t side = embedding.sides[rank - inner];
    expectSize(side >= (inner == 1 ? lineLength : sides[4 - inner]),
               "an embedding is smaller than its signal");
    steps[3 - inner] = checkedProduct(steps[4 - inner], side);
  }
  for (size_t axis = 0; axis < steps.size(); ++axis) {
    checkedProduct(steps[axis], sides[axis]);
  }
  return steps;
}

int64_t lineLengthOf(const Layout& layout, Type type) {
  const bool halved = isComplex(type) && layout.types.input != layout.types.output;
  return halved ? layout.sides[3] / 2 + 1 : layout.sides[3];
}

}  // namespace

Types decode(cufftType type) {
  switch (type) {
    case CUFFT_C2C:
      return {Type::C32, Type::C32};
    case CUFFT_R2C:
      return {Type::F32, Type::C32};
    case CUFFT_C2R:
      return {Type::C32, Type::F32};
    case CUFFT_Z2Z:
      return {Type::C64, Type::C64};
    case CUFFT_D2Z:
      return {Type::F64, Type::C64};
    case CUFFT_Z2D:
      return {Type::C64, Type::F64};
    default:
      throw LibraryStatus{CUFFT_INVALID_TYPE, "that is not a cufftType"};
  }
}

Layout::Layout(Types types, int rank, Sides n, int64_t batch, const Embedding& input,
               const Embedding& output)
    : types(types), sides{batch, 1, 1, 1} {
  expect(n.given());
  expectSize(rank >= 1 && rank <= 3, "the rank is not 1, 2 or 3");
  for (int index = 0; index < rank; ++index) {
    sides[4 - rank + index] = n[index];
  }
  expectSize(std::ranges::min(sides) > 0, "a side or the batch is not positive");
  checkedProduct(denseSteps(sides, sides[3])[0], batch);
  if (input.sides.given() && output.sides.given()) {
    steps = {embeddedSteps(sides, rank, lineLengthOf(*this, types.input), input),
             embeddedSteps(sides, rank, lineLengthOf(*this, types.output), output)};
  }
}

FourierTransform Layout::between(Address input, Address output, bool forward) const {
  const auto basic = [&](Type type) {
    const bool padded = input == output && !isComplex(type);
    return denseSteps(sides, padded ? 2 * (sides[3] / 2 + 1) : lineLengthOf(*this, type));
  };
  return {sides,
          {types.input, input, steps ? (*steps)[0] : basic(types.input)},
          {types.output, output, steps ? (*steps)[1] : basic(types.output)},
          forward};
}

}  // namespace anywarp::math::cufft
