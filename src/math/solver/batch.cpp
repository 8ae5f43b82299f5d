#include "math/solver/batch.h"

#include "math/host/host.h"

namespace anywarp::math {

void runOnBatch(const Stream& stream, const char* name, const Matrix& shape, int64_t count,
                const Vector& info, std::function<int(Host&, int64_t)> routine) {
  // However small the matrix, a call of LAPACK takes as long as this many multiplications.
  constexpr double kCallCost = 2000;
  const double cost = count * (kCallCost + 1.0 * shape.size() * shape.shorterSide());
  stream.run(name, cost, [=, routine = std::move(routine)](Host& all) {
    const HostVector codes = info.data != 0 ? all.write(info) : HostVector{};
    all.forEachMember(count, [&](Host& host, int64_t index) {
      const int code = routine(host, index);
      if (index < codes.size) {
        codes.at<int>(index) = code;
      }
    });
  });
}

void runOnMatrix(const Stream& stream, const char* name, const Matrix& shape, const Vector& info,
                 std::function<int(Host&)> routine) {
  runOnBatch(stream, name, shape, 1, info,
             [routine = std::move(routine)](Host& host, int64_t) { return routine(host); });
}

}  // namespace anywarp::math
