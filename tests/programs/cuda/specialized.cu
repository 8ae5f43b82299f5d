// Products of a matrix and a vector, in shapes that a kernel may be specialized for. Every launch
// must give the host's sums.
// Usage: specialized varied|steady. The second repeats one shape until standard input ends.
#include <poll.h>

#include <string_view>

#include "check.cuh"

constexpr int kRows = 300;
constexpr int kMostColumns = 200;

// Only the first `count` are set.
struct Scales {
  int count;
  int values[2];
};

__global__ void multiply(const int* matrix, const int* vector, int columns, Scales scales, int step,
                         int* sums) {
  __shared__ int parts[128];
  int sum = 0;
  for (int column = threadIdx.x; column < columns; column += blockDim.x) {
    sum += matrix[blockIdx.x * columns + column] * vector[column];
  }
  parts[threadIdx.x] = sum;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (unsigned other = 1; other < blockDim.x; ++other) {
      sum += parts[other];
    }
    sum *= scales.count > 0 ? scales.values[0] : 1;
    sum *= scales.count > 1 ? scales.values[1] : 1;
    sums[blockIdx.x] = sum ^ step;
  }
}

void check(int threads, int columns, Scales scales, int step) {
  static int* const matrix = managed<int>(kRows * kMostColumns);
  static int* const vector = managed<int>(kMostColumns);
  static int* const sums = managed<int>(kRows);
  for (int index = 0; step == 0 && index < kRows * kMostColumns; ++index) {
    matrix[index] = index % 13 - 6;
  }
  for (int column = 0; column < columns; ++column) {
    vector[column] = (column + step) % 7;
  }
  multiply<<<kRows, threads>>>(matrix, vector, columns, scales, step, sums);
  finishKernels();
  for (int row = 0; row < kRows; ++row) {
    int sum = 0;
    for (int column = 0; column < columns; ++column) {
      sum += matrix[row * columns + column] * vector[column];
    }
    for (int index = 0; index < scales.count; ++index) {
      sum *= scales.values[index];
    }
    EXPECT(sums[row] == (sum ^ step));
  }
}

int main(int /*count*/, char** arguments) {
  pollfd input{.fd = 0, .events = POLLIN};
  for (int step = 0; std::string_view(arguments[1]) == "steady" && poll(&input, 1, 0) == 0;
       ++step) {
    check(128, 36, {1, {3, 0}}, step);
  }
  // The second differs from the first only in what is not read. Each other needs code of its own.
  check(128, 36, {1, {3, 0}}, 0);
  check(128, 36, {1, {3, 99}}, 0);
  check(128, 37, {1, {3, 0}}, 0);
  check(96, 36, {1, {3, 0}}, 0);
  check(128, 36, {2, {3, -5}}, 0);
  check(128, kMostColumns, {0, {3, 0}}, 0);
}
