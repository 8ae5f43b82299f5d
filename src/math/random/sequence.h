// A generator's place in its sequence. It moves on when numbers are drawn, in the stream's order.
#pragma once

#include <memory>
#include <mutex>

#include "math/dispatch.h"
#include "math/random/distribution.h"
#include "math/random/generator_memory.h"

namespace anywarp::math {

enum class Engine { Xorwow, Mrg32k3a, Philox, Twister, Sobol32, Sobol64 };

/// Which sequence it is, and where it starts.
struct SequenceStart {
  bool isQuasirandom() const { return engine >= Engine::Sobol32; }

  Engine engine;
  /// So many subsequences take turns. Sobol's are dimensions: a draw gives all its points' first
  /// coordinates, then all their second ones, and so on.
  int64_t ways;
  uint64_t offset;  // in numbers of one word each, or in points
  uint64_t seed = 0;
  bool scrambled = false;
};

/// The host keeps its place in here, and kernels keep theirs in a GeneratorMemory.
class Sequence {
 public:
  /// Runs tasks 0 to `count` - 1, on any threads.
  using Share = std::function<void(int64_t count, const std::function<void(int64_t)>& task)>;

  static std::shared_ptr<Sequence> from(const SequenceStart& start);
  virtual ~Sequence() = default;

  /// Into the host's memory, at once.
  void draw(const Distribution& distribution, void* output, int64_t count);
  void draw(const Distribution& distribution, const HostVector& output, const Share& share);

  const SequenceStart start;
  const uint64_t number;  // above zero, and above that of each earlier sequence

 protected:
  explicit Sequence(const SequenceStart& start);

 private:
  virtual void fill(const Distribution& distribution, const HostVector& output,
                    const Share& share) = 0;

  std::mutex mutex_;
};

/// All draws from one sequence must be on the host, or all on one GPU.
struct Draw {
  std::shared_ptr<Sequence> sequence;
  GeneratorMemory* memory;
  Distribution distribution;
  Vector output;

  const char* name() const { return "random numbers"; }
  double cost() const { return 10.0 * output.size; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math
