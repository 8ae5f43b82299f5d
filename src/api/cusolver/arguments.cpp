#include "api/cusolver/arguments.h"

#include "math/dispatch.h"
#include "math/host/host.h"

namespace anywarp::math::cusolver {
namespace {

struct BadArgument : Error {
  BadArgument(int position, const std::string& message)
      : Error(Status::InvalidValue, message), position(position) {}

  int position;
};

auto decodeOption(int position, auto option) {
  try {
    return math::decode(option);
  } catch (const Error& error) {
    rejectArgument(position, error.what());
  }
}

}  // namespace

void rejectArgument(int position, std::string_view reason) {
  throw BadArgument(position, formatted("argument {} after the handle: {}", position, reason));
}

void Info::reportFailure(cusolverDnHandle_t handle, int* info) noexcept {
  try {
    try {
      throw;
    } catch (const BadArgument& error) {
      expect(info != nullptr);
      dispatchToHost(decode(0, handle).stream, "info", 0,
                     [info, position = error.position](Host& host) {
                       host.store(Integers(info).vector(1), 0, -position);
                     });
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the status tells of the failure
  }
}

int64_t Given::within(int64_t least, int64_t most) const {
  if (value < least || value > most) {
    rejectArgument(position, formatted("{} is {} than {}", value, value < least ? "less" : "more",
                                       value < least ? least : most));
  }
  return value;
}

Handle& decode(int /*position*/, cusolverDnHandle_t handle) {
  return *handles<Handle>().get(handle);
}

bool decode(int position, cusolverEigMode_t mode) {
  return Given{mode, position}.within(CUSOLVER_EIG_MODE_NOVECTOR, CUSOLVER_EIG_MODE_VECTOR) != 0;
}

Triangle decode(int position, cublasFillMode_t mode) { return decodeOption(position, mode); }
Transpose decode(int position, cublasOperation_t op) { return decodeOption(position, op); }
Diagonal decode(int position, cublasDiagType_t kind) { return decodeOption(position, kind); }
Side decode(int position, cublasSideMode_t side) { return decodeOption(position, side); }

Matrix matrix(Type type, const void* data, Given rows, Given columns, Given leading) {
  const int64_t height = rows.within(0);
  const int64_t width = columns.within(0);
  return math::matrix(type, data, height, width, leading.within(std::max<int64_t>(height, 1)));
}

void expectTypes(Type type, bool holds) {
  if (!isBlasType(type) || !holds) {
    fail(Status::InvalidValue, "the data types do not go together");
  }
}

}  // namespace anywarp::math::cusolver
