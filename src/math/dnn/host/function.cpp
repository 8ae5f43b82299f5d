#include "math/dnn/host/function.h"

#include <algorithm>

#include "math/dnn/portable/evaluator.h"
#include "math/host/vectorized.h"

namespace anywarp::math::dnn {
namespace {

using Kind = Function::Kind;

constexpr int64_t kLongestRun = 512;

template <typename T>
struct Run {
  std::array<const T*, 3> operands;
  T* results;
  int64_t size;
};

template <typename T>
using RunCode = void (*)(const Function&, const Run<T>&);

template <typename T>
void runPlainly(const Function& function, const Run<T>& run) {
  const Evaluator<T> evaluator(function);
  const auto [a, b, c] = run.operands;
#pragma clang loop vectorize(disable) unroll(disable)
  for (int64_t at = 0; at < run.size; ++at) {
    run.results[at] = function.backward ? evaluator.slope(function.kind, a[at]) * b[at]
                                        : evaluator.value(function.kind, a[at], b[at], c[at]);
  }
}

template <Kind kKind>
void runInVectors(const Function& function, const Run<float>& run) {
  vectorized([&]() ANYWARP_INLINE {
    const Evaluator<float> evaluator(function);
    const auto [a, b, c] = run.operands;
    // The loop would not run in vectors if it wrote over an operand.
    std::array<float, kLongestRun> results;
    for (int64_t at = 0, size = run.size; at < size; ++at) {
      results[at] = evaluator.value(kKind, a[at], b[at], c[at]);
    }
    std::copy_n(results.begin(), run.size, run.results);
  });
}

template <Kind... kKinds>
RunCode<float> vectorCodeAmong(Kind kind) {
  RunCode<float> code = runPlainly<float>;
  ((code = kind == kKinds ? runInVectors<kKinds> : code), ...);
  return code;
}

/// What attention and the usual layers spend their time in has a loop of its own.
template <typename T>
RunCode<T> codeFor(const Function& function) {
  if constexpr (std::is_same_v<T, float>) {
    using enum Function::Kind;
    if (!function.backward) {
      return vectorCodeAmong<Select, Add, Subtract, Multiply, Divide, Minimum, Maximum, Greater,
                             AtLeast, Less, And, SubtractFromScore, DivideWeight, Identity,
                             Exponential, Relu, Sigmoid, Tanh, Swish>(function.kind);
    }
  }
  return runPlainly<T>;
}

/// Gives contiguous runs of an operand, which it copies if it must.
template <typename T>
class RunReader {
 public:
  const T* read(const Plane<const T>& start, int64_t size) {
    if (start.columnStep == 1 || size == 1) {
      return start.data;
    }
    if (start.data != copied_ || size > copiedSize_) {
      if (start.columnStep == 0) {
        std::fill_n(copy_.begin(), size, *start.data);
      } else {
        for (int64_t at = 0; at < size; ++at) {
          copy_[at] = start.at(0, at);
        }
      }
      copied_ = start.data;
      copiedSize_ = size;
    }
    return copy_.data();
  }

 private:
  std::array<T, kLongestRun> copy_;
  const T* copied_ = nullptr;
  int64_t copiedSize_ = 0;
};

}  // namespace

template <typename T>
void applyFunction(const Function& function, const std::array<Plane<const T>, 3>& operands,
                   int64_t rows, int64_t columns, const Plane<T>& results) {
  const RunCode<T> code = codeFor<T>(function);
  const int arity = function.arity();
  std::array<RunReader<T>, 3> readers;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t first = 0; first < columns; first += kLongestRun) {
      Run<T> run{{}, &results.at(row, 0) + first, std::min(kLongestRun, columns - first)};
      for (int which = 0; which < 3; ++which) {
        run.operands[which] = which < arity
                                  ? readers[which].read(operands[which].from(row, first), run.size)
                                  : run.operands[0];
      }
      code(function, run);
    }
  }
}

template void applyFunction(const Function&, const std::array<Plane<const float>, 3>&, int64_t,
                            int64_t, const Plane<float>&);
template void applyFunction(const Function&, const std::array<Plane<const double>, 3>&, int64_t,
                            int64_t, const Plane<double>&);

}  // namespace anywarp::math::dnn
