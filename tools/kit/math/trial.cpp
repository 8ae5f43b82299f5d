#include "trial.h"

#include <algorithm>
#include <bit>
#include <cfloat>
#include <chrono>
#include <cmath>
#include <cstring>
#include <random>
#include <span>
#include <stdexcept>

#include "support/format.h"

namespace anywarp::kit {
namespace {

using Reals = std::vector<double>;

/// In units of the order times the precision, as in LAPACK's tests, which allow 50.
constexpr double kMostError = 10;

bool isEigh(Routine routine) { return routine == Routine::Syevd || routine == Routine::Syevj; }

/// Whole numbers from -most to most, without 0, times `unit`.
Reals randomReals(size_t count, int most, double unit, unsigned seed) {
  std::mt19937 random(seed);
  Reals reals(count);
  for (double& each : reals) {
    const uint32_t bits = random();
    each = (bits / 2 % most + 1) * (bits % 2 == 0 ? unit : -unit);
  }
  return reals;
}

template <typename Convert>
std::vector<std::byte> storedBy(const Reals& reals, const Convert& convert) {
  std::vector<std::byte> bytes(reals.size() * sizeof convert(0.0));
  for (std::byte* next = bytes.data(); const double each : reals) {
    const auto element = convert(each);
    next = static_cast<std::byte*>(mempcpy(next, &element, sizeof element));
  }
  return bytes;
}

/// The element holds each exactly, as a normal number.
std::vector<std::byte> stored(const Reals& reals, Element element) {
  const auto bitsOf = [](double real) { return std::bit_cast<uint32_t>(static_cast<float>(real)); };
  switch (element) {
    case Element::F16:
      return storedBy(reals, [&](double real) -> uint16_t {
        return (real < 0 ? 0x8000 : 0) | bitsOf(std::abs(real) * 0x1p-112) >> 13;
      });
    case Element::Bf16:
      return storedBy(reals, [&](double real) -> uint16_t { return bitsOf(real) >> 16; });
    case Element::I8:
      return storedBy(reals, [](double real) { return static_cast<int8_t>(real); });
    case Element::F32:
      return storedBy(reals, bitsOf);
    default:
      return storedBy(reals, [](double real) { return real; });
  }
}

template <typename T>
Reals downloaded(Library& library, const void* from, size_t count) {
  std::vector<T> elements(count);
  library.download(elements.data(), from, count * sizeof(T));
  return {elements.begin(), elements.end()};
}

Reals resultsOf(Library& library, Element element, const void* from, size_t count) {
  if (element == Element::I8) {
    return downloaded<int32_t>(library, from, count);
  }
  return element == Element::F64 ? downloaded<double>(library, from, count)
                                 : downloaded<float>(library, from, count);
}

/// Its other side follows from the vector that it multiplies.
struct Matrix {
  std::span<const double> elements;
  bool isTransposed = false;

  Matrix transposed() const { return {elements, !isTransposed}; }

  Reals operator*(const Reals& x) const {
    Reals y(elements.size() / x.size());
    const double* next = elements.data();
    const size_t rows = isTransposed ? x.size() : y.size();
    for (size_t column = 0; column < elements.size() / rows; ++column) {
      for (size_t row = 0; row < rows; ++row) {
        y[isTransposed ? column : row] += *next++ * x[isTransposed ? row : column];
      }
    }
    return y;
  }
};

void expectClose(const char* what, const Reals& found, const Reals& wanted, double unit) {
  double errors = 0;
  double squares = 0;
  for (size_t index = 0; index < found.size(); ++index) {
    errors += std::pow(found[index] - wanted[index], 2);
    squares += std::pow(wanted[index], 2);
  }
  if (const double error = std::sqrt(errors / squares); !(error <= kMostError * unit)) {
    throw std::runtime_error(formatted("{} is off by {:.1e}", what, error));
  }
}

}  // namespace

Trial::Trial(Library& library, const Problem& problem) : library_(library), problem_(problem) {
  // What a call fails to write is NaN, or -1.
  const auto fresh = [&](size_t bytes) {
    void* address = library.allocate(bytes);
    library.upload(address, std::vector(bytes, std::byte{0xff}).data(), bytes);
    return address;
  };
  const size_t n = problem.n;
  const size_t size = sizeOf(problem.element);
  if (problem.routine == Routine::Gemm) {
    // Sums of these are exact in any order.
    a_ = randomReals(size_t{1} * problem.m * problem.k, 4, 1, 1);
    b_ = randomReals(n * problem.k, 4, 1, 2);
    at_ = {.u = fresh(n * problem.m * std::max(size, sizeof(float))),
           .v = library.allocate(b_.size() * size)};
    library.upload(at_.v, stored(b_, problem.element).data(), b_.size() * size);
  } else {
    a_ = randomReals(n * n * problem.count, 1 << 20, 0x1p-20, 1);
    for (size_t index = 0; isEigh(problem.routine) && index < a_.size(); ++index) {
      a_[index] = a_[index - index % (n * n) + index % n * n + index / n % n];
    }
    at_ = {.u = fresh(a_.size() * size),
           .v = fresh(a_.size() * size),
           .values = fresh(n * problem.count * size),
           .info = static_cast<int*>(fresh(problem.count * sizeof(int)))};
  }
  storedA_ = stored(a_, problem.element);
  at_.a = library.allocate(storedA_.size());
  library.upload(at_.a, storedA_.data(), storedA_.size());
  call_ = library.prepare(problem, at_);
}

double Trial::run() {
  if (problem_.routine != Routine::Gemm) {
    library_.upload(at_.a, storedA_.data(), storedA_.size());
  }
  library_.wait();
  const auto start = std::chrono::steady_clock::now();
  call_();
  library_.wait();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

void Trial::check() const {
  problem_.routine == Routine::Gemm ? checkProduct() : checkDecompositions();
}

void Trial::checkProduct() const {
  const Problem& p = problem_;
  const Reals product = resultsOf(library_, p.element, at_.u, size_t{1} * p.m * p.n);
  const Reals x = randomReals(p.n, 1000, 1, 3);
  if (Matrix{product} * x != Matrix{a_, p.transposesA} * (Matrix{b_, p.transposesB} * x)) {
    throw std::runtime_error("the product is wrong");
  }
}

void Trial::checkDecompositions() const {
  const Problem& p = problem_;
  const size_t n = p.n;
  for (const double info : downloaded<int32_t>(library_, at_.info, p.count)) {
    if (info != 0) {
      throw std::runtime_error(formatted("info is {}", info));
    }
  }
  const bool eigh = isEigh(p.routine);
  const Reals lefts = resultsOf(library_, p.element, eigh ? at_.a : at_.u, a_.size());
  const Reals rights = eigh ? lefts : resultsOf(library_, p.element, at_.v, a_.size());
  const Reals allValues = resultsOf(library_, p.element, at_.values, n * p.count);
  const double unit = n * (p.element == Element::F32 ? FLT_EPSILON : DBL_EPSILON);
  const Reals x = randomReals(n, 1000, 1, 3);
  for (int member = 0; member < p.count; ++member) {
    const auto own = [&](const Reals& all) {
      return std::span(all).subspan(member * (all.size() / p.count), all.size() / p.count);
    };
    const Matrix u{own(lefts)};
    const Matrix v{own(rights), !eigh && library_.transposesV(p.routine)};
    const std::span values = own(allValues);
    if (eigh ? !std::ranges::is_sorted(values)
             : !std::ranges::is_sorted(values, std::greater()) || values.back() < 0) {
      throw std::runtime_error("the values are out of order");
    }
    Reals scaled = v.transposed() * x;
    std::ranges::transform(scaled, values, scaled.begin(), std::multiplies());
    expectClose("the product of the factors", u * scaled, Matrix{own(a_)} * x, unit);
    for (const Matrix& vectors : {u, v}) {
      expectClose("the vectors' orthogonality", vectors.transposed() * (vectors * x), x, unit);
    }
  }
}

}  // namespace anywarp::kit
