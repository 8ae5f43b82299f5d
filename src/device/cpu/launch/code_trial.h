#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace anywarp::cpu {

/// Constants lead the compiler to other choices, and now and then to worse ones. So the first
/// launches that a specialization serves take it and the general code in turns, and are timed.
/// Thread-safe.
class CodeTrial {
 public:
  bool nextIsSpecialized() {
    const State state = state_.load(std::memory_order_relaxed);
    if (state != State::Open) {
      return state == State::Kept;
    }
    // Launches may be queued long before the first has been timed.
    const uint32_t turn = started_.fetch_add(1, std::memory_order_relaxed);
    return turn >= 2 * kRounds || turn % 2 == 0;
  }

  void note(bool wasSpecialized, double nanosecondsOfBlock) {
    if (state_.load(std::memory_order_relaxed) != State::Open) {
      return;
    }
    Side& own = sides_[wasSpecialized ? 1 : 0];
    if (own.count++ == 0 || nanosecondsOfBlock < own.best) {
      own.best = nanosecondsOfBlock;
    }
    const auto& [general, specialized] = sides_;
    if (general.count > 0 && specialized.count > 0 && specialized.best < kClearWin * general.best) {
      state_ = State::Kept;
    } else if (general.count >= kRounds && specialized.count >= kRounds) {
      state_ = specialized.best > kClearLoss * general.best ? State::Dropped : State::Kept;
    }
  }

 private:
  static constexpr uint32_t kRounds = 4;
  static constexpr double kClearWin = 0.75;
  static constexpr double kClearLoss = 1.05;

  enum class State : uint8_t { Open, Kept, Dropped };
  struct Side {
    std::atomic<uint32_t> count;
    std::atomic<double> best;
  };

  std::atomic<State> state_ = State::Open;
  std::atomic<uint32_t> started_;
  std::array<Side, 2> sides_;
};

}  // namespace anywarp::cpu
