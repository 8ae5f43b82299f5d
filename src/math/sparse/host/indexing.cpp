#include "math/sparse/indexing.h"

#include <numeric>

#include "math/dispatch.h"
#include "math/host/convert.h"
#include "math/sparse/host/rows.h"

namespace anywarp::math {
namespace {

Indices indicesOf(Host& host, const SparseVector& vector) {
  const Indices indices{host.read(vector.indices), vector.base};
  indices.checkRange(0, vector.indices.size, vector.size);
  return indices;
}

std::vector<int64_t> identityOrder(int64_t size) {
  std::vector<int64_t> order(size);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

void permute(Host& host, const std::vector<int64_t>& order, std::initializer_list<Vector> vectors) {
  for (const Vector& vector : vectors) {
    if (vector.data != 0) {
      const HostVector stored = host.write(vector);
      const HostVector before = host.temporary(vector.type, vector.size);
      std::copy_n(stored.data, vector.size * sizeOf(vector.type), before.data);
      for (int64_t index = 0; index < vector.size; ++index) {
        copyElement(before, order[index], stored, index);
      }
    }
  }
}

}  // namespace

void SparseMove::computeOnHost(Host& host) const {
  const Indices indices = indicesOf(host, sparse);
  const HostVector from = host.read(scatters ? sparse.values : dense);
  const HostVector to = host.write(scatters ? dense : sparse.values);
  for (int64_t entry = 0; entry < sparse.values.size; ++entry) {
    copyElement(from, scatters ? entry : indices[entry], to, scatters ? indices[entry] : entry);
  }
}

void addSparseVector(const Stream& stream, const Scalar& alpha, const SparseVector& x,
                     const Scalar& beta, const Vector& y) {
  dispatchToHost(stream, "axpby", 0, [=](Host& host) {
    const Type type = arithmeticOf(y.type);
    const Indices indices = indicesOf(host, x);
    const HostVector values = inType(host, host.read(x.values), type);
    const HostVector stored = host.write(y);
    const HostVector sums = inType(host, stored, type);
    withBlasType(type, [&]<typename T>(T) {
      const T sparseFactor = host.read(alpha).to(type).as<T>();
      const T denseFactor = host.read(beta).to(type).as<T>();
      for (int64_t index = 0; index < sums.size; ++index) {
        sums.at<T>(index) = denseFactor == T{} ? T{} : denseFactor * sums.at<T>(index);
      }
      for (int64_t entry = 0; entry < values.size; ++entry) {
        sums.at<T>(indices[entry]) += sparseFactor * values.at<T>(entry);
      }
    });
    if (stored.type != type) {
      convert(sums, stored);
    }
  });
}

void dotSparse(const Stream& stream, bool conjugate, const SparseVector& x, const Vector& y,
               const Result& result) {
  dispatchToHost(stream.awaited(result.onHost), "a sparse dot product", 0, [=](Host& host) {
    const Indices indices = indicesOf(host, x);
    const HostVector values = host.read(x.values);
    const HostVector dense = host.read(y);
    std::complex<double> sum;
    for (int64_t entry = 0; entry < values.size; ++entry) {
      sum += conjugateIf(conjugate, elementOf(values, entry)) * elementOf(dense, indices[entry]);
    }
    setElement(host.write(result), 0, sum);
  });
}

void countLarger(const Stream& stream, const SparseMatrix& matrix, double level,
                 const Vector& counts, const Result& total) {
  dispatchToHost(stream.awaited(total.onHost), "a count of entries", 0, [=](Host& host) {
    const Indices starts{host.read(matrix.starts), matrix.base};
    const HostVector values = host.read(matrix.values);
    const Indices output{host.write(counts)};
    starts.checkStarts(values.size);
    int64_t sum = 0;
    withBlasType(values.type, [&]<typename T>(T) {
      for (int64_t row = 0; row < matrix.rows; ++row) {
        output.set(row, std::count_if(&values.at<T>(starts[row]), &values.at<T>(starts[row + 1]),
                                      [&](T value) { return !(std::abs(value) <= level); }));
        sum += output[row];
      }
    });
    setElement(host.write(total), 0, static_cast<double>(sum));
  });
}

void IdentityPermutation::computeOnHost(Host& host) const {
  const Indices output{host.write(indices)};
  for (int64_t index = 0; index < indices.size; ++index) {
    output.set(index, index);
  }
}

void IndexCompression::computeOnHost(Host& host) const {
  const Indices input{host.read(indices), base};
  const Indices output{host.write(starts), base};
  for (int64_t row = 0, entry = 0; row < starts.size; ++row) {
    while (entry < indices.size && input[entry] < row) {
      ++entry;
    }
    output.set(row, entry);
  }
}

void IndexExpansion::computeOnHost(Host& host) const {
  const Indices input{host.read(starts), base};
  const Indices output{host.write(indices), base};
  input.checkStarts(indices.size);
  for (int64_t row = 0; row + 1 < starts.size; ++row) {
    for (int64_t entry = input[row]; entry < input[row + 1]; ++entry) {
      output.set(entry, row);
    }
  }
}

void PairSort::computeOnHost(Host& host) const {
  const Indices first{host.read(major)};
  const Indices second{host.read(minor)};
  std::vector<int64_t> order = identityOrder(major.size);
  std::ranges::sort(order, {}, [&](int64_t at) { return std::tuple(first[at], second[at], at); });
  permute(host, order, {major, minor, carried});
}

void RowSort::computeOnHost(Host& host) const {
  const Indices rows{host.read(starts), base};
  const Indices keys{host.read(indices)};
  rows.checkStarts(indices.size);
  std::vector<int64_t> order = identityOrder(indices.size);
  forEachRun(host, starts.size - 1, [&](Host& /*task*/, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) {
      std::ranges::sort(order.begin() + rows[row], order.begin() + rows[row + 1], {},
                        [&](int64_t at) { return std::pair(keys[at], at); });
    }
  });
  permute(host, order, {indices, carried});
}

}  // namespace anywarp::math
