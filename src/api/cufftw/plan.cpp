#include "api/cufftw/arguments.h"

namespace anywarp::math::cufftw {
namespace {

void checkDimensions(const std::vector<Dimension>& dimensions,
                     const std::vector<Dimension>& batch) {
  constexpr double kMostElements = 0x1p48;
  if (dimensions.size() > 3) {
    fail(Status::NotSupported, "a transform has at most 3 dimensions");
  }
  double elements = 1;
  for (const auto* list : {&dimensions, &batch}) {
    for (const auto& [size, inputStep, outputStep] : *list) {
      elements *= static_cast<double>(size);
      if (size < (list == &batch ? 0 : 1) || elements > kMostElements ||
          static_cast<double>(size - 1) * std::max(inputStep, outputStep) > kMostElements) {
        fail(Status::InvalidValue, "a size or a stride is out of range");
      }
      if (size > 1 && std::min(inputStep, outputStep) < 0) {
        fail(Status::NotSupported, "negative strides are not supported");
      }
    }
  }
}

}  // namespace

Plan::Plan(Type real, Form form, const std::vector<Dimension>& dimensions,
           std::vector<Dimension> batch, const void* input, const void* output, int sign)
    : real(real), form(form), loops(std::move(batch)) {
  checkDimensions(dimensions, loops);
  if (sign != FFTW_FORWARD && sign != FFTW_BACKWARD) {
    fail(Status::InvalidValue, "the sign is neither FFTW_FORWARD nor FFTW_BACKWARD");
  }
  const Type complex = real == Type::F32 ? Type::C32 : Type::C64;
  transform = {{1, 1, 1, 1},
               {form == Form::FromReal ? real : complex, addressOf(input)},
               {form == Form::ToReal ? real : complex, addressOf(output)},
               sign == FFTW_FORWARD};
  const auto place = [&](size_t axis, const Dimension& dimension) {
    transform.sides[axis] = dimension.size;
    transform.input.steps[axis] = dimension.size > 1 ? dimension.inputStep : 0;
    transform.output.steps[axis] = dimension.size > 1 ? dimension.outputStep : 0;
  };
  for (size_t index = 0; index < dimensions.size(); ++index) {
    place(transform.sides.size() - dimensions.size() + index, dimensions[index]);
  }
  // The axis whose signals lie closest goes to the transform, which takes care of overlaps.
  std::erase_if(loops, [](const Dimension& it) { return it.size == 1; });
  std::ranges::sort(loops, std::greater(), &Dimension::inputStep);
  if (!loops.empty()) {
    place(0, loops.back());
    loops.pop_back();
  }
  for (const Dimension& loop : loops) {
    if (input == output && loop.inputStep * sizeOf(transform.input.type) !=
                               loop.outputStep * sizeOf(transform.output.type)) {
      fail(Status::NotSupported, "in place, the outer axes of a batch cannot change their strides");
    }
  }
}

int64_t Plan::signals() const {
  int64_t count = transform.sides[0];
  for (const Dimension& loop : loops) {
    count *= loop.size;
  }
  return count;
}

void Plan::execute(Address input, Address output) const {
  if (input == 0 || output == 0) {
    fail(Status::InvalidValue, "a signal's address is null");
  }
  openDevice();
  for (int64_t first = 0; first < signals(); first += transform.sides[0]) {
    FourierTransform part = transform;
    part.input.data = input;
    part.output.data = output;
    int64_t rest = first / transform.sides[0];
    for (const Dimension& loop : loops) {
      part.input.data += rest % loop.size * loop.inputStep * sizeOf(part.input.type);
      part.output.data += rest % loop.size * loop.outputStep * sizeOf(part.output.type);
      rest /= loop.size;
    }
    math::transform(Stream().awaited(), part);
  }
}

}  // namespace anywarp::math::cufftw
