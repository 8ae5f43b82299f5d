// Starts our own kernels, and turns operands into their parameters.
#pragma once

#include <span>
#include <string>

#include "math/kernels/parameters.h"
#include "math/stream.h"
#include "math/view.h"

namespace anywarp::math {

/// One that ANYWARP_KERNELS defines.
struct KernelEntry {
  /// `ptx` is the embedded code of its .cu file, which is loaded once for each address of it. The
  /// arithmetic is in a precision of BLAS, or in integers.
  KernelEntry(const char* ptx, std::string_view stem, Type arithmetic);

  /// The text that stands for <name> in the code.
  struct Choice {
    Choice(std::string_view name, const char* text) : name(name), text(text) {}
    Choice(std::string_view name, auto number)
        : name(name), text(std::to_string(static_cast<int>(number))) {}

    std::string_view name;
    std::string text;
  };

  /// Specializes the code, so that one kernel of nvcc's serves many forms at no cost to any.
  void choose(std::initializer_list<Choice> choices);

  const char* ptx;
  std::string name;
};

/// `depth` is cut to what a grid allows, and the kernel loops over the rest.
struct Blocks {
  int64_t width;
  int64_t depth = 1;
  int threads = kBlockThreads;
};

void launch(const Stream& stream, const KernelEntry& kernel, const Blocks& blocks,
            std::span<const std::byte> parameters);

template <typename Parameters>
void launch(const Stream& stream, const KernelEntry& kernel, const Blocks& blocks,
            const Parameters& parameters) {
  launch(stream, kernel, blocks,
         std::span<const std::byte>(std::as_bytes(std::span(&parameters, 1))));
}

Elements elementsOf(const Vector& vector);
Elements elementsOf(const Operand& operand);
Factor factorOf(const Scalar& scalar, Type arithmetic, bool conjugated = false);

}  // namespace anywarp::math
