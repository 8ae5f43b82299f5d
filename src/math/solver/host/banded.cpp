#include "math/solver/banded.h"

#include "math/host/convert.h"
#include "math/host/fortran.h"
#include "math/view.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE(kGtsv, gtsv);
ANYWARP_ROUTINE(kGbsv, gbsv);

/// Returns LAPACK's `info`.
int solveSystem(Host& host, const std::vector<View>& diagonals, int64_t member,
                const HostMatrix& sides) {
  const int64_t order = sides.rows;
  const int64_t reach = std::ssize(diagonals) / 2;
  if (reach == 1) {
    const HostMatrix copies = host.temporary(sides.type, order, 3);
    for (int64_t index = 0; index < 3; ++index) {
      convert(diagonals[index].column(member), copies.column(index));
    }
    return callLapack(host, kGtsv, sides.type,
                      {order, sides.columns, copies.address(1, 0), copies.address(0, 1),
                       copies.address(0, 2), sides});
  }
  // Pivoting fills as many diagonals again above.
  const HostMatrix band = host.temporary(sides.type, 3 * reach + 1, order);
  fill(band, 0);
  for (int64_t offset = -reach; offset <= reach; ++offset) {
    if (const int64_t size = order - std::abs(offset); size > 0) {
      convert(diagonals[reach + offset].column(member).slice(std::max<int64_t>(-offset, 0), size),
              band.row(2 * reach - offset).slice(std::max<int64_t>(offset, 0), size));
    }
  }
  return callLapack(
      host, kGbsv, sides.type,
      {order, reach, reach, sides.columns, band, host.temporary(Type::I32, order).data, sides});
}

}  // namespace

void BandedSystems::computeOnHost(Host& all) const {
  const Transpose op = interleaved ? Transpose::Yes : Transpose::No;
  std::vector<View> bands;
  bands.reserve(diagonals.size());
  for (const Matrix& diagonal : diagonals) {
    bands.push_back({all.read(diagonal), op});
  }
  const View solutions{all.write(sides), op};
  const int64_t count = bands[0].columns();
  const int64_t width = solutions.columns() / count;
  all.forEachMember(count, [&](Host& host, int64_t member) {
    const HostMatrix work = host.temporary(solutions.stored.type, solutions.rows(), width);
    for (int64_t column = 0; column < width; ++column) {
      convert(solutions.column(member * width + column), work.column(column));
    }
    if (solveSystem(host, bands, member, work) != 0) {
      fill(work, kNotANumber);
    }
    for (int64_t column = 0; column < width; ++column) {
      convert(work.column(column), solutions.column(member * width + column));
    }
  });
}

}  // namespace anywarp::math
