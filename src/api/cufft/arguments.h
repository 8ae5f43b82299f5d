#pragma once

#include <cufftXt.h>

#include <optional>

#include "api/math/binding.h"
#include "math/fft/transform.h"

namespace anywarp::math::cufft {

extern const StatusCodes kStatusCodes;
extern const Version kVersionInCuda11;
extern const Version kVersionInCuda12;
extern const Version kVersionInCuda13;

struct Types {
  Type input;
  Type output;

  bool operator==(const Types&) const = default;
};

using math::decode;
Types decode(cufftType type);

struct Decoder {
  static decltype(auto) decode(int /*position*/, auto argument) { return cufft::decode(argument); }
};

/// An array of the width that the entry point has. It may be null.
class Sides {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  Sides(const int* values) : narrow_(values) {}
  Sides(const long long* values) : wide_(values) {}
  // NOLINTEND(google-explicit-constructor)
  Sides() = default;

  bool given() const { return narrow_ != nullptr || wide_ != nullptr; }
  int64_t operator[](int index) const { return narrow_ != nullptr ? narrow_[index] : wide_[index]; }

 private:
  const int* narrow_ = nullptr;
  const long long* wide_ = nullptr;
};

/// The program's advanced layout.
struct Embedding {
  Sides sides;
  int64_t stride = 1;
  int64_t distance = 0;
};

struct Layout {
  /// Throws unless it is valid.
  Layout(Types types, int rank, Sides n, int64_t batch, const Embedding& input = {},
         const Embedding& output = {});

  FourierTransform between(Address input, Address output, bool forward) const;

  Types types;
  Axes sides{};
  /// Without them the signals are dense, but a real one is padded for a transform in place.
  std::optional<std::array<Axes, 2>> steps;
};

}  // namespace anywarp::math::cufft
