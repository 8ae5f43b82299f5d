// A generator's place in its sequence. It moves on when numbers are drawn, in the stream's order.
#pragma once

#include <memory>
#include <mutex>

#include "math/random/distribution.h"
#include "math/stream.h"

namespace anywarp::math {

class Sequence {
 public:
  /// Runs tasks 0 to `count` - 1, on any threads.
  using Share = std::function<void(int64_t count, const std::function<void(int64_t)>& task)>;

  virtual ~Sequence() = default;

  /// Into the host's memory, at once.
  void draw(const Distribution& distribution, void* output, int64_t count);
  static void draw(const Stream& stream, std::shared_ptr<Sequence> sequence,
                   const Distribution& distribution, Address output, int64_t count);

 private:
  virtual void fill(const Distribution& distribution, const HostVector& output,
                    const Share& share) = 0;

  std::mutex mutex_;
};

enum class Engine { Xorwow, Mrg32k3a, Philox, Twister };

/// `ways` subsequences take turns. `offset` counts numbers of one word each.
std::shared_ptr<Sequence> pseudorandomSequence(Engine engine, uint64_t seed, int64_t ways,
                                               uint64_t offset);

/// A draw gives all its points' first coordinates, then all their second ones, and so on.
std::shared_ptr<Sequence> sobolSequence(bool wide, bool scrambled, int64_t dimensions,
                                        uint64_t offset);

}  // namespace anywarp::math
