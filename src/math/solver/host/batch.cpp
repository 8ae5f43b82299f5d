#include "math/solver/host/batch.h"

#include "math/dispatch.h"

namespace anywarp::math {

void computeMembers(Host& all, int64_t count, const Vector& info, const MemberRoutine& routine) {
  const HostVector codes = info.data != 0 ? all.write(info) : HostVector{};
  all.forEachMember(count, [&](Host& host, int64_t index) {
    const int code = routine(host, index);
    if (index < codes.size) {
      codes.at<int>(index) = code;
    }
  });
}

void dispatchMatrix(const Stream& stream, const char* name, const Matrix& shape, const Vector& info,
                    std::function<int(Host&)> routine) {
  dispatchToHost(
      stream, name, costInLapack(shape, 1), [=, routine = std::move(routine)](Host& all) {
        computeMembers(all, 1, info, [&](Host& host, int64_t /*index*/) { return routine(host); });
      });
}

}  // namespace anywarp::math
