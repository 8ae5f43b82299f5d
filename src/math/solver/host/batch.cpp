#include "math/solver/host/batch.h"

#include "math/dispatch.h"

namespace anywarp::math {

double costInLapack(const Matrix& shape, int64_t count) {
  // However small the matrix, a call of LAPACK takes as long as this many multiplications.
  constexpr double kCallCost = 2000;
  return count * (kCallCost + 1.0 * shape.size() * shape.shorterSide());
}

void computeMembers(Host& all, int64_t count, const Vector& info, const MemberRoutine& routine) {
  const HostVector codes = info.data != 0 ? all.write(info) : HostVector{};
  all.forEachMember(count, [&](Host& host, int64_t index) {
    const int code = routine(host, index);
    if (index < codes.size) {
      codes.at<int>(index) = code;
    }
  });
}

void dispatchBatch(const Stream& stream, const char* name, const Matrix& shape, int64_t count,
                   const Vector& info, MemberRoutine routine) {
  dispatchToHost(
      stream, name, costInLapack(shape, count),
      [=, routine = std::move(routine)](Host& all) { computeMembers(all, count, info, routine); });
}

void dispatchMatrix(const Stream& stream, const char* name, const Matrix& shape, const Vector& info,
                    std::function<int(Host&)> routine) {
  dispatchBatch(stream, name, shape, 1, info,
                [routine = std::move(routine)](Host& host, int64_t) { return routine(host); });
}

}  // namespace anywarp::math
