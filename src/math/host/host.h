// What an operation has while the host computes it: memory and threads.
#pragma once

#include <functional>
#include <vector>

#include "device/host_executor.h"
#include "math/host/temporary.h"
#include "math/operands.h"

namespace anywarp::math {

/// One thread's. Failures are thrown, and become the context's sticky error.
class Host {
 public:
  static void lead(HostExecutor& place, const std::function<void(Host&)>& operation) noexcept;

  /// 1 inside a task.
  int64_t threads() const { return threads_; }
  HostExecutor& executor() const { return place_; }
  /// One that shares nothing out, for sums that must not depend on the number of threads.
  Host alone() const { return {place_, 1}; }
  /// With the same threads, for temporaries that are to be freed sooner than this one's.
  Host withOwnTemporaries() const { return {place_, threads_}; }

  HostMatrix read(const Matrix& matrix) { return reach(matrix, HostExecutor::Access::Read); }
  HostVector read(const Vector& vector) { return reach(vector, HostExecutor::Access::Read); }
  Number read(const Scalar& scalar);
  /// What is written may be read as well.
  HostMatrix write(const Matrix& matrix) {
    return reach(matrix, HostExecutor::Access::ReadAndWrite);
  }
  HostVector write(const Vector& vector) {
    return reach(vector, HostExecutor::Access::ReadAndWrite);
  }
  HostVector write(const Result& result);

  Matrix member(const Matrices& batch, int64_t index);
  /// Stores one element, in the vector's type.
  void store(const Vector& vector, int64_t index, double value);

  /// Not initialized, aligned for any vector, and freed with this Host.
  HostMatrix temporary(Type type, int64_t rows, int64_t columns);
  HostVector temporary(Type type, int64_t size) { return temporary(type, size, 1).column(0); }

  /// Calls `task(host, index)` for each index below `count`, on all threads.
  template <typename Task>
  void forEach(int64_t count, const Task& task) {
    share(count, &task, [](const void* it, Host& host, int64_t index) {
      (*static_cast<const Task*>(it))(host, index);
    });
  }

  /// The same for the members of a batch. If they are too few to share, each gets all threads.
  template <typename Task>
  void forEachMember(int64_t count, const Task& task) {
    const bool inTurn = count < threads_;
    const int64_t run = inTurn ? count : piecesOf(count, kRunsPerThread * threads_);
    forEach(count == 0 ? 0 : piecesOf(count, run), [&](Host& outer, int64_t piece) {
      for (int64_t index = piece * run; index < std::min(count, (piece + 1) * run); ++index) {
        Host host(place_, outer.threads_);
        task(host, index);
      }
    });
  }

 private:
  static constexpr int64_t kRunsPerThread = 16;

  Host(HostExecutor& place, int64_t threads) : place_(place), threads_(threads) {}

  HostMatrix reach(const Matrix& matrix, HostExecutor::Access access);
  HostVector reach(const Vector& vector, HostExecutor::Access access);
  void share(int64_t count, const void* task, void (*call)(const void*, Host&, int64_t));

  HostExecutor& place_;
  int64_t threads_;
  std::vector<Temporary> temporaries_;
};

}  // namespace anywarp::math
