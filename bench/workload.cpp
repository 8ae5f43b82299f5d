#include "workload.h"

#include <sys/mman.h>

#include <algorithm>

namespace bench {

void Workload::cover(std::array<uint32_t, 3> threads, std::array<uint32_t, 3> blockSize) {
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    block[axis] = std::max(blockSize[axis], 1U);
    grid[axis] = (std::max(threads[axis], 1U) + block[axis] - 1) / block[axis];
  }
}

void* Workload::add(Argument::Kind kind, size_t bytes) {
  // Native code gets huge pages, as anywarp's kernels do.
  constexpr size_t kPage = 4096;
  const size_t rounded = (bytes / kPage + 1) * kPage;
  void* data = std::aligned_alloc(kPage, rounded);
  madvise(data, rounded, MADV_HUGEPAGE);
  arguments_.push_back({kind, bytes, {data, std::free}});
  return data;
}

std::string Workload::check() const {
  for (const auto& check : checks_) {
    if (std::string problem = check(); !problem.empty()) {
      return problem;
    }
  }
  return {};
}

std::string Workload::compare(size_t count, const Numbers& actual, const Numbers& expected,
                              Tolerance tolerance) {
  auto allowed = static_cast<size_t>(tolerance.outliers * count / tolerance.stride);
  for (size_t index = 0; index < count; index += tolerance.stride) {
    const double wanted = expected(index);
    const bool close =
        std::abs(actual(index) - wanted) <= tolerance.error * std::max(1.0, std::abs(wanted));
    if (!close && allowed-- == 0) {
      return "result " + std::to_string(index) + " is " + std::to_string(actual(index)) + ", not " +
             std::to_string(wanted);
    }
  }
  return {};
}

}  // namespace bench
