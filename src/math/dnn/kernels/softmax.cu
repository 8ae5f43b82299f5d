// Each row of each image is a distribution, which `ways` neighbouring threads share.
#include "math/dnn/kernels/blend.cuh"

namespace anywarp::math {
namespace {

template <typename R>
class Distribution {
 public:
  ANYWARP_LANES explicit Distribution(const SoftmaxParameters& given)
      : given_(given), way_(threadIdx.x % given.ways) {
    const int64_t number = threadInGrid() / given.ways;
    member_ = number / given.shape.rows;
    row_ = number % given.shape.rows;
  }

  ANYWARP_LANES R at(const Elements& images, int64_t column) const {
    return load<R>(memberOf(images, member_), row_, column);
  }

  /// Of `term(column)` over all columns, for each of the threads.
  template <typename Term, typename Merge>
  ANYWARP_LANES R reduce(R value, const Term& term, const Merge& merge) const {
    __shared__ R results[kBlockThreads];
    forOwn([&](int64_t column) { value = merge(value, term(column)); });
    value = mergeWays(value, way_, given_.ways, 1, merge);
    __syncthreads();
    results[threadIdx.x] = value;
    __syncthreads();
    return results[threadIdx.x - way_];
  }

  template <typename Term>
  ANYWARP_LANES R sum(const Term& term) const {
    return reduce(0, term, [](R one, R other) { return one + other; });
  }

  template <typename Result>
  ANYWARP_LANES void write(const Result& result) const {
    forOwn([&](int64_t column) { blend(given_.result, member_, row_, column, result(column)); });
  }

 private:
  template <typename Visit>
  ANYWARP_LANES void forOwn(const Visit& visit) const {
#pragma unroll 1
    for (int64_t column = way_; member_ < given_.shape.count && column < given_.shape.columns;
         column += given_.ways) {
      visit(column);
    }
  }

  const SoftmaxParameters& given_;
  int way_;
  int64_t member_;
  int64_t row_;
};

template <typename R>
ANYWARP_LANES void softmax(const SoftmaxParameters& given) {
  const Distribution<R> own(given);
  const auto x = [&](int64_t column) { return own.at(given.values, column); };
  const R greatest = own.reduce(-INFINITY, x, [](R one, R other) { return fmax(one, other); });
  const R sum = own.sum([&](int64_t column) { return exp(x(column) - greatest); });
  const R logarithm = log(sum);
  own.write([&](int64_t column) {
    return given.logarithmic ? x(column) - greatest - logarithm : exp(x(column) - greatest) / sum;
  });
}

template <typename R>
ANYWARP_LANES void softmaxGradient(const SoftmaxParameters& given) {
  const Distribution<R> own(given);
  const auto y = [&](int64_t column) { return own.at(given.values, column); };
  const auto dy = [&](int64_t column) { return own.at(given.gradients, column); };
  const R sum = own.sum(
      [&](int64_t column) { return given.logarithmic ? dy(column) : dy(column) * y(column); });
  own.write([&](int64_t column) {
    return given.logarithmic ? dy(column) - exp(y(column)) * sum : y(column) * (dy(column) - sum);
  });
}

}  // namespace

ANYWARP_REAL_KERNELS(softmax, SoftmaxParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(softmaxGradient, SoftmaxParameters, kBlockThreads)

}  // namespace anywarp::math
