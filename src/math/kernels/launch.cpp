#include "math/kernels/launch.h"

namespace anywarp::math {

KernelEntry::KernelEntry(const char* ptx, std::string_view stem, Type arithmetic)
    : ptx(ptx),
      name(formatted(
          "anywarp_{}_{}", stem,
          std::string_view("sdczi").substr(std::min(static_cast<int>(arithmetic), 4), 1))) {}

void launch(const Stream& stream, const KernelEntry& kernel, const Blocks& blocks,
            std::span<const std::byte> parameters) {
  constexpr int64_t kMostDepth = 65535;
  if (blocks.width == 0 || blocks.depth == 0) {
    return;
  }
  if (blocks.width > INT32_MAX) {
    fail(Status::NotSupported, "the operation is too large for one grid");
  }
  const Dim3 grid{static_cast<uint32_t>(blocks.width),
                  static_cast<uint32_t>(std::min(blocks.depth, kMostDepth))};
  throwIfFailed(services().launch(
      stream.handle(),
      {kernel.ptx, kernel.name, grid, {static_cast<uint32_t>(blocks.threads)}, parameters}));
}

Elements elementsOf(const Vector& vector) {
  return {.data = vector.data, .rowStep = vector.step, .type = vector.type};
}

Elements elementsOf(const Operand& operand) {
  const auto& [first, stride, listed] = operand.matrices;
  const bool swapped = swapsAxes(operand.op);
  return {
      first.data, swapped ? first.leading : 1, swapped ? 1 : first.leading, stride, 0, first.type,
      listed,     conjugates(operand.op)};
}

Factor factorOf(const Scalar& scalar, Type arithmetic) {
  Factor factor{{.data = scalar.address, .type = scalar.known.type()}};
  std::memcpy(factor.known, scalar.known.to(arithmetic).data(), sizeOf(arithmetic));
  return factor;
}

}  // namespace anywarp::math
