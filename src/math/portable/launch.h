// Starts the portable kernels, and turns operands into their parameters.
#pragma once

#include <span>
#include <string>

#include "math/blas/view.h"
#include "math/portable/parameters.h"
#include "math/stream.h"

namespace anywarp::math::portable {

/// A file in kernels/.
enum class Source { Product, Vectors, Bands, Sparse, Spectral, Unfolding };

struct Kernel {
  /// For arithmetic in a precision of BLAS, or in integers.
  Kernel(Source source, std::string_view stem, Type arithmetic);

  Source source;
  std::string name;
};

/// `depth` is cut to what a grid allows, and the kernel loops over the rest.
struct Blocks {
  int64_t width;
  int64_t depth = 1;
  int threads = kBlockThreads;
};

void launch(const Stream& stream, const Kernel& kernel, const Blocks& blocks,
            std::span<const std::byte> parameters);

template <typename Parameters>
void launch(const Stream& stream, const Kernel& kernel, const Blocks& blocks,
            const Parameters& parameters) {
  launch(stream, kernel, blocks,
         std::span<const std::byte>(std::as_bytes(std::span(&parameters, 1))));
}

Elements elementsOf(const Vector& vector);
Elements elementsOf(const Operand& operand);
Factor factorOf(const Scalar& scalar, Type arithmetic);

/// Device memory that lasts, in the stream's order, as long as this does.
class Scratch {
 public:
  Scratch(const Stream& stream, int64_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  Address address() const { return address_; }

 private:
  void* stream_;
  Address address_ = 0;
};

}  // namespace anywarp::math::portable
