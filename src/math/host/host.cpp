#include "math/host/host.h"

#include <cstdlib>
#include <utility>

#include "math/dispatch.h"
#include "math/host/convert.h"

namespace anywarp::math {
namespace {

/// Some microseconds of work, which is what a second thread takes to join.
constexpr double kLeastParallelCost = 1 << 17;

/// Ends an operation whose failure the executor already knows.
struct Abandoned {};

void reportException(HostExecutor& place) noexcept {
  try {
    throw;
  } catch (const Abandoned&) {
    return;
  } catch (const Error& error) {
    place.fail(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    place.fail(Status::OutOfMemory, "the host is out of memory");
  } catch (const std::exception& error) {
    place.fail(Status::LaunchFailed, error.what());
  }
}

}  // namespace

void dispatching::queueOnHost(const Stream& stream, const char* name, double cost, HostCode code) {
  stream.enqueue({name, cost >= kLeastParallelCost,
                  [code = std::move(code)](HostExecutor& place) { Host::lead(place, code); }});
}

void Host::lead(HostExecutor& place, const std::function<void(Host&)>& operation) noexcept {
  try {
    Host host(place, place.threads());
    operation(host);
  } catch (...) {
    reportException(place);
  }
}

HostMatrix Host::reach(const Matrix& matrix, HostExecutor::Access access) {
  std::byte* data = nullptr;
  if (matrix.size() > 0) {
    const uint64_t element = sizeOf(matrix.type);
    const Extent extent{matrix.rows * element, static_cast<uint64_t>(matrix.columns)};
    data = place_.reach({matrix.data, matrix.leading * element}, extent, access);
    if (data == nullptr) {
      throw Abandoned{};
    }
  }
  return {matrix.type, data, matrix.rows, matrix.columns, matrix.leading};
}

HostVector Host::reach(const Vector& vector, HostExecutor::Access access) {
  const int64_t step = std::abs(vector.step);
  const Matrix box = step <= 1 ? Matrix{vector.type, vector.lowest(),
                                        step == 0 ? std::min<int64_t>(vector.size, 1) : vector.size,
                                        1, vector.size}
                               : Matrix{vector.type, vector.lowest(), 1, vector.size, step};
  std::byte* lowest = reach(box, access).data;
  return {vector.type, lowest + (vector.data - vector.lowest()), vector.size, vector.step};
}

Number Host::read(const Scalar& scalar) {
  const Type type = scalar.known.type();
  return scalar.address == 0 ? scalar.known
                             : Number(type, read(Vector{type, scalar.address, 1}).data);
}

HostVector Host::write(const Result& result) {
  const Vector& place = result.place;
  return result.onHost
             ? HostVector{place.type, reinterpret_cast<std::byte*>(place.data), place.size}
             : write(place);
}

Matrix Host::member(const Matrices& batch, int64_t index) {
  Matrix matrix = batch.first;
  if (!batch.listed) {
    matrix.data += index * batch.stride * sizeOf(matrix.type);
  } else if (matrix.size() > 0) {
    matrix.data = read(Vector{Type::I64, matrix.data + index * sizeof(Address), 1}).at<Address>(0);
  }
  return matrix;
}

void Host::store(const Vector& vector, int64_t index, double value) {
  setElement(write(vector.slice(index, 1)), 0, value);
}

HostMatrix Host::temporary(Type type, int64_t rows, int64_t columns) {
  const int64_t leading = std::max<int64_t>(rows, 1);
  int64_t bytes = 0;
  if (__builtin_mul_overflow(leading * sizeOf(type), columns, &bytes)) {
    throw std::bad_alloc();
  }
  return {type, temporaries_.emplace_back(allocateTemporary(bytes)).get(), rows, columns, leading};
}

void Host::share(int64_t count, const void* task, void (*call)(const void*, Host&, int64_t)) {
  if (threads_ == 1 || count <= 1) {
    for (int64_t index = 0; index < count; ++index) {
      Host host(place_, threads_);
      call(task, host, index);
    }
    return;
  }
  const auto guarded = [&](int64_t index) {
    try {
      Host host(place_, 1);
      call(task, host, index);
    } catch (...) {
      reportException(place_);
    }
  };
  place_.share(
      count, [](const void* it, uint64_t index) { (*static_cast<decltype(&guarded)>(it))(index); },
      &guarded);
}

}  // namespace anywarp::math
