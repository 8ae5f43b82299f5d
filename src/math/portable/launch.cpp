#include "math/portable/launch.h"

namespace anywarp::math::portable {
namespace {

// NOLINTBEGIN(modernize-avoid-c-arrays)
#pragma clang diagnostic ignored "-Wc23-extensions"
constexpr char kProductCode[]{
#embed "product.ptx" suffix(, 0)
};
constexpr char kVectorsCode[]{
#embed "vectors.ptx" suffix(, 0)
};
constexpr char kBandsCode[]{
#embed "bands.ptx" suffix(, 0)
};
constexpr char kSparseCode[]{
#embed "sparse.ptx" suffix(, 0)
};
constexpr char kSpectralCode[]{
#embed "spectral.ptx" suffix(, 0)
};
constexpr char kUnfoldingCode[]{
#embed "unfolding.ptx" suffix(, 0)
};
// NOLINTEND(modernize-avoid-c-arrays)

/// In the order of Source.
constexpr std::array<const char*, 6> kCode{kProductCode, kVectorsCode,  kBandsCode,
                                           kSparseCode,  kSpectralCode, kUnfoldingCode};

}  // namespace

Kernel::Kernel(Source source, std::string_view stem, Type arithmetic)
    : source(source),
      name(formatted(
          "anywarp_{}_{}", stem,
          std::string_view("sdczi").substr(std::min(static_cast<int>(arithmetic), 4), 1))) {}

void launch(const Stream& stream, const Kernel& kernel, const Blocks& blocks,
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
  throwIfFailed(services().launch(stream.handle(), {kCode[static_cast<size_t>(kernel.source)],
                                                    kernel.name,
                                                    grid,
                                                    {static_cast<uint32_t>(blocks.threads)},
                                                    parameters}));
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

Scratch::Scratch(const Stream& stream, int64_t bytes) : stream_(stream.handle()) {
  if (bytes > 0) {
    throwIfFailed(services().allocate(stream_, bytes, address_));
  }
}

Scratch::~Scratch() {
  if (address_ != 0) {
    // This fails only if the context has, which the program learns from its next call.
    services().free(stream_, address_);
  }
}

}  // namespace anywarp::math::portable
