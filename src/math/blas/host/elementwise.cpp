#include "math/blas/elementwise.h"

#include "math/dispatch.h"
#include "math/host/convert.h"

namespace anywarp::math {
namespace {

/// A transposed operand's lines stay in the first cache while a tile this wide is read.
constexpr int64_t kSumTile = 64;

struct Term {
  Number factor;
  View view;
};

template <typename T>
void addStrip(Type type, const std::array<Term, 2>& terms, const View& c, int64_t left) {
  std::array<T, kSumTile> sum;
  std::array<T, kSumTile> part;
  for (int64_t top = 0; top < c.rows(); top += kSumTile) {
    const int64_t height = std::min(kSumTile, c.rows() - top);
    const auto asVector = [&](auto& run) {
      return HostVector{type, reinterpret_cast<std::byte*>(run.data()), height};
    };
    for (int64_t column = left; column < std::min(left + kSumTile, c.columns()); ++column) {
      sum.fill(-T{});  // leaves the sign of a zero alone
      for (const auto& [factor, view] : terms) {
        if (view.stored.data != nullptr) {
          convert(view.column(column).slice(top, height), asVector(part));
          for (int64_t row = 0; row < height; ++row) {
            sum[row] += factor.as<T>() * conjugateIf(conjugates(view.op), part[row]);
          }
        }
      }
      convert(asVector(sum), c.column(column).slice(top, height));
    }
  }
}

}  // namespace

void MatrixSum::computeOnHost(Host& all) const {
  const Type type = arithmeticOf(alpha.known.type());
  all.forEachMember(count, [&](Host& host, int64_t index) {
    const auto termOf = [&](const Scalar& scalar, const Operand& operand) {
      Term term{host.read(scalar).to(type)};
      if (!term.factor.isZero()) {
        term.view = {host.read(host.member(operand.matrices, index)), operand.op};
      }
      return term;
    };
    const std::array terms{termOf(alpha, a), termOf(beta, b)};
    const View sum{host.write(host.member(c.matrices, index)), c.op};
    if (terms[0].factor.isZero() && terms[1].factor.isZero()) {
      fill(sum.stored, 0);
      return;
    }
    host.forEach(piecesOf(sum.columns(), kSumTile), [&](Host& /*task*/, int64_t strip) {
      withBlasType(type, [&]<typename T>(T) { addStrip<T>(type, terms, sum, strip * kSumTile); });
    });
  });
}

void DiagonalProduct::computeOnHost(Host& host) const {
  const HostMatrix input = host.read(a);
  const HostVector factors = host.read(x);
  const HostMatrix output = host.write(c);
  host.forEachMember(c.columns, [&](Host& /*task*/, int64_t column) {
    withBlasType(c.type, [&]<typename T>(T) {
      for (int64_t row = 0; row < c.rows; ++row) {
        output.at<T>(row, column) =
            input.at<T>(row, column) * factors.at<T>(side == Side::Left ? row : column);
      }
    });
  });
}

}  // namespace anywarp::math
