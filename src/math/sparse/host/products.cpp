#include "math/sparse/products.h"

#include "math/dispatch.h"
#include "math/host/convert.h"
#include "math/host/vectorized.h"
#include "math/sparse/host/rows.h"

namespace anywarp::math {
namespace {

/// A term whose factor is zero may hold anything.
template <typename T>
ANYWARP_INLINE inline T scaledSum(T alpha, T sum, T beta, T old) {
  return beta == T{} ? alpha * sum : alpha * sum + beta * old;
}

/// `b` and `c` have a column for each row.
template <typename T>
void multiplyRows(Host& host, T alpha, const Rows& a, const HostMatrix& b, T beta,
                  const HostMatrix& c) {
  forEachRun(host, a.rows, [&](Host& task, int64_t first, int64_t end) {
    T* const sums = &task.temporary(c.type, c.rows).at<T>(0);
    vectorized([=]() ANYWARP_INLINE {
      const auto* values = reinterpret_cast<const T*>(a.values.data);
      for (int64_t row = first; row < end && c.rows == 1; ++row) {
        T sum{};
        for (int64_t entry = a.starts[row], stop = a.starts[row + 1]; entry < stop; ++entry) {
          sum += values[entry] * b.at<T>(0, a.indices[entry]);
        }
        c.at<T>(0, row) = scaledSum(alpha, sum, beta, c.at<T>(0, row));
      }
      for (int64_t row = first; row < end && c.rows > 1; ++row) {
        std::fill_n(sums, c.rows, T{});
        for (int64_t entry = a.starts[row]; entry < a.starts[row + 1]; ++entry) {
          const T value = values[entry];
          const T* line = &b.at<T>(0, a.indices[entry]);
          for (int64_t column = 0; column < c.rows; ++column) {
            sums[column] += value * line[column];
          }
        }
        const HostVector line = c.column(row);
        for (int64_t column = 0; column < line.size; ++column) {
          line.at<T>(column) = scaledSum(alpha, sums[column], beta, line.at<T>(column));
        }
      }
    });
  });
}

template <typename T>
void sampleRows(Host& host, T alpha, const HostMatrix& a, const HostMatrix& b, T beta,
                const Rows& c, const HostVector& values) {
  forEachRun(host, c.rows, [&](Host& /*task*/, int64_t first, int64_t end) {
    for (int64_t row = first; row < end; ++row) {
      for (int64_t entry = c.starts[row]; entry < c.starts[row + 1]; ++entry) {
        T sum{};
        for (int64_t inner = 0, column = c.indices[entry]; inner < a.rows; ++inner) {
          sum += a.column(row).at<T>(inner) * b.at<T>(inner, column);
        }
        T& value = values.at<T>(c.placeOf(entry));
        value = scaledSum(alpha, sum, beta, value);
      }
    }
  });
}

View readMember(Host& host, const Operand& operand, int64_t index) {
  return {host.read(host.member(operand.matrices, index)), operand.op};
}

}  // namespace

void SparseDenseProduct::computeOnHost(Host& all) const {
  const Type type = arithmeticOf(alpha.known.type());
  const Number productFactor = all.read(alpha).to(type);
  const Number addendFactor = all.read(beta).to(type);
  all.forEachMember(count, [&](Host& host, int64_t index) {
    const Rows rows = rowsOf(host, {a.matrix.member(index), a.op}, type);
    const HostMatrix input = denseRows(host, readMember(host, b, index), type);
    const View stored{host.write(host.member(c.matrices, index)), c.op};
    const HostMatrix output = denseRows(host, stored, type);
    withBlasType(type, [&]<typename T>(T) {
      multiplyRows(host, productFactor.as<T>(), rows, input, addendFactor.as<T>(), output);
    });
    storeDenseRows(output, stored);
  });
}

void multiplySampled(const Stream& stream, const Scalar& alpha, const Operand& a, const Operand& b,
                     const Scalar& beta, const SparseMatrix& c) {
  dispatchToHost(
      stream, "a sampled product", 1.0 * c.count * c.values.size * a.columns(), [=](Host& all) {
        const Type type = arithmeticOf(alpha.known.type());
        const Number productFactor = all.read(alpha).to(type);
        const Number addendFactor = all.read(beta).to(type);
        all.forEachMember(c.count, [&](Host& host, int64_t index) {
          const Rows pattern = rowsOf(host, {c.member(index).pattern()}, type);
          const HostMatrix rows = denseRows(host, readMember(host, a, index), type);
          const HostMatrix columns = denseRows(host, readMember(host, b, index).transpose(), type);
          const HostVector stored = host.write(c.member(index).values);
          const HostVector values = inType(host, stored, type);
          withBlasType(type, [&]<typename T>(T) {
            sampleRows(host, productFactor.as<T>(), rows, columns, addendFactor.as<T>(), pattern,
                       values);
          });
          if (stored.type != type) {
            convert(values, stored);
          }
        });
      });
}

}  // namespace anywarp::math
