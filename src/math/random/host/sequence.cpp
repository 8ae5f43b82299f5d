#include "math/random/sequence.h"

#include <atomic>

#include "math/host/host.h"
#include "math/random/host/sequences.h"

namespace anywarp::math {
namespace {

constinit std::atomic<uint64_t> lastSequenceNumber = 0;

}  // namespace

Sequence::Sequence(const SequenceStart& start) : start(start), number(++lastSequenceNumber) {}

std::shared_ptr<Sequence> Sequence::from(const SequenceStart& start) {
  return start.isQuasirandom() ? sobolSequence(start) : pseudorandomSequence(start);
}

void Sequence::draw(const Distribution& distribution, void* output, int64_t count) {
  draw(distribution, {distribution.type, static_cast<std::byte*>(output), count},
       [](int64_t tasks, const auto& task) {
         for (int64_t index = 0; index < tasks; ++index) {
           task(index);
         }
       });
}

void Sequence::draw(const Distribution& distribution, const HostVector& output,
                    const Share& share) {
  const std::scoped_lock lock(mutex_);
  fill(distribution, output, share);
}

void Draw::computeOnHost(Host& host) const {
  sequence->draw(distribution, host.write(output), [&](int64_t tasks, const auto& task) {
    host.forEach(tasks, [&](Host& /*task*/, int64_t index) { task(index); });
  });
}

}  // namespace anywarp::math
