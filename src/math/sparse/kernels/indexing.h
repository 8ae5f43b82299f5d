// What the launches of conversions share.
#pragma once

#include "math/kernels/launch.h"
#include "math/sparse/kernels/conversion_parameters.h"

namespace anywarp::math {

ValueForm formOf(Type type);
/// Absent if it is empty.
Elements elementsIfAny(const Vector& vector);
LineParameters linesOf(const Vector& starts, const Vector& indices, int64_t base);

/// A kernel of integers, with at least so many threads.
void launchThreads(const Stream& stream, const char* ptx, const char* name, int64_t threads,
                   const auto& parameters) {
  launch(stream, {ptx, name, Type::I32}, {piecesOf(threads, kBlockThreads)}, parameters);
}

/// Fails the context if the offsets fall, or pass the entries.
void launchCheckOfStarts(const Stream& stream, const LineParameters& lines);

}  // namespace anywarp::math
