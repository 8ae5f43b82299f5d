#include "math/dnn/ctc.h"

#include <cmath>
#include <numeric>

#include "math/dnn/host/arrays.h"

namespace anywarp::math::dnn {
namespace {

constexpr double kImpossible = -INFINITY;

double logOfSum(double a, double b) {
  const auto [least, greatest] = std::minmax(a, b);
  return least == kImpossible ? greatest : greatest + std::log1p(std::exp(least - greatest));
}

/// Each is from 0 to `greatest`.
std::span<const int> integersOf(Host& host, const IntegerList& list, int64_t count,
                                int64_t greatest) {
  const std::span<const int> values =
      list.address == 0 ? std::span(list.given)
                        : std::span(reinterpret_cast<const int*>(
                                        host.read(Vector{Type::I32, list.address, count}).data),
                                    count);
  if (std::ranges::any_of(values, [&](int value) { return value < 0 || value > greatest; })) {
    fail(Status::IllegalAddress, "a label or a length is out of range");
  }
  return values;
}

/// The ways to read one label out of one sequence. All numbers are logarithms of probabilities.
class Alignments {
 public:
  /// `chances` has a row for each step.
  Alignments(std::span<const int> label, std::vector<std::vector<double>> chances)
      : chances_(std::move(chances)), symbols_(2 * label.size() + 1) {
    for (size_t index = 0; index < label.size(); ++index) {
      symbols_[2 * index + 1] = label[index];
    }
    before_ = arrivals();
    std::ranges::reverse(symbols_);
    std::ranges::reverse(chances_);
    after_ = arrivals();
    std::ranges::reverse(after_);
    std::ranges::reverse(symbols_);
    std::ranges::reverse(chances_);
    for (size_t state = 0; state < symbols_.size() && !chances_.empty(); ++state) {
      total = logOfSum(total, through(0, state));
    }
  }

  template <typename T>
  void storeGradient(size_t step, T* gradient) const {
    std::ranges::transform(chances_[step], gradient, [](double it) { return std::exp(it); });
    for (size_t state = 0; state < symbols_.size(); ++state) {
      gradient[symbols_[state]] -= std::exp(through(step, state) - total);
    }
  }

  double total = kImpossible;

 private:
  double through(size_t step, size_t state) const {
    const size_t at = step * symbols_.size() + state;
    return before_[at] + chances_[step][symbols_[state]] + after_[at];
  }

  /// Of being in each state at each step, before that step's symbol counts.
  std::vector<double> arrivals() const {
    const size_t states = symbols_.size();
    std::vector<double> table(chances_.size() * states, kImpossible);
    std::fill_n(table.begin(), std::min({size_t{2}, states, table.size()}), 0);
    for (size_t at = 0; at + states < table.size(); ++at) {
      const size_t state = at % states;
      const double leaving = table[at] + chances_[at / states][symbols_[state]];
      const bool skipsBlank = state + 2 < states && symbols_[state + 2] != symbols_[state];
      for (size_t move = 0; move < (skipsBlank ? 3U : 2U) && state + move < states; ++move) {
        table[at + states + move] = logOfSum(table[at + states + move], leaving);
      }
    }
    return table;
  }

  std::vector<std::vector<double>> chances_;
  std::vector<int> symbols_;  // the label, with a blank before, between and after
  std::vector<double> before_;
  std::vector<double> after_;
};

template <typename T>
std::vector<double> logarithmsOf(std::span<const T> scores, bool appliesSoftmax) {
  const double normalizer =
      appliesSoftmax ? std::accumulate(scores.begin(), scores.end(), kImpossible, logOfSum) : 0;
  std::vector<double> logarithms(scores.size());
  std::ranges::transform(scores, logarithms.begin(), [&](double score) {
    return appliesSoftmax ? score - normalizer : std::log(score);
  });
  return logarithms;
}

template <typename T>
void computeLoss(Arrays<T>& arrays, const CtcLoss& loss) {
  const int64_t batch = loss.scores.size(1);
  const int64_t symbols = loss.scores.size(2);
  const auto steps = integersOf(arrays.host, loss.inputLengths, batch, loss.scores.size(0));
  const auto lengths = integersOf(arrays.host, loss.labelLengths, batch, INT32_MAX);
  std::vector<int64_t> starts(batch + 1);
  std::inclusive_scan(lengths.begin(), lengths.end(), starts.begin() + 1, std::plus(), int64_t{});
  const auto labels = integersOf(arrays.host, loss.labels, starts.back(), symbols - 1);
  const T* scores = arrays.read(loss.scores);
  T* costs = arrays.write({loss.costs});
  const T* former = arrays.read(loss.skipsImpossible ? loss.gradients : Tensor{});
  T* gradients = arrays.write({loss.gradients});
  arrays.host.forEach(batch, [&](Host& /*task*/, int64_t member) {
    const auto offset = [&](int64_t step) { return (step * batch + member) * symbols; };
    std::vector<std::vector<double>> chances(steps[member]);
    for (int step = 0; step < steps[member]; ++step) {
      chances[step] = logarithmsOf(std::span(scores + offset(step), symbols), loss.appliesSoftmax);
    }
    const Alignments alignments(labels.subspan(starts[member], lengths[member]),
                                std::move(chances));
    const bool possible = alignments.total != kImpossible;
    costs[member] = possible ? -alignments.total : 0;
    for (int step = 0; gradients != nullptr && step < loss.scores.size(0); ++step) {
      T* const gradient = gradients + offset(step);
      if (possible && step < steps[member]) {
        alignments.storeGradient(step, gradient);
      } else if (possible || former == nullptr) {
        std::fill_n(gradient, symbols, 0);
      } else {
        std::memmove(gradient, former + offset(step), symbols * sizeof(T));
      }
    }
  });
}

}  // namespace

void ctcLoss(const Stream& stream, const CtcLoss& loss) {
  if (loss.gradients.data != 0) {
    expectSameSizes(loss.scores, loss.gradients);
  }
  dispatchOnArrays(stream, "CTC loss", 50.0 * loss.scores.elements(), loss.scores.type,
                   [=](auto& arrays) { computeLoss(arrays, loss); });
}

}  // namespace anywarp::math::dnn
