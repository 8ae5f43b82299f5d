// Moves elements between types and layouts.
#pragma once

#include "math/host/host.h"

namespace anywarp::math {

/// Rounds to nearest, and saturates integers and 8-bit floats. A real number gains an imaginary
/// part of zero, and a complex one loses its own.
void convert(const HostVector& from, const HostVector& to);
void convert(const HostMatrix& from, const HostMatrix& to);

/// The operand itself if it has the type, or else a copy that has.
HostVector inType(Host& host, const HostVector& vector, Type type);
HostMatrix inType(Host& host, const HostMatrix& matrix, Type type);
HostMatrix copyOf(Host& host, const HostMatrix& matrix);

std::complex<double> elementOf(const HostVector& vector, int64_t index);
void setElement(const HostVector& vector, int64_t index, std::complex<double> value);
void fill(const HostVector& vector, std::complex<double> value);
void fill(const HostMatrix& matrix, std::complex<double> value);

}  // namespace anywarp::math
