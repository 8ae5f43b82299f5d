// eigh and svd of one matrix with its vectors: a reduction to two diagonals, divide and conquer,
// and the reflectors applied in blocks.
#pragma once

#include "math/host/host.h"
#include "math/view.h"

namespace anywarp::math {

bool suitsReduction(const HostMatrix& a);

/// `largest` is the matrix's largestPart(), and finite. They return false if an iteration fails.
bool eighByReduction(Host& host, const HostMatrix& a, Triangle triangle, double largest,
                     const HostVector& values);
/// U and V get as many vectors as they have columns, and may lie where A does.
bool svdByReduction(Host& host, const HostMatrix& a, double largest, const HostVector& values,
                    const HostMatrix& u, const HostMatrix& v);

}  // namespace anywarp::math
