#include "math/random/sequence.h"

#include "math/dispatch.h"
#include "math/host/host.h"

namespace anywarp::math {

void Sequence::draw(const Distribution& distribution, void* output, int64_t count) {
  const std::scoped_lock lock(mutex_);
  fill(distribution, {distribution.type, static_cast<std::byte*>(output), count},
       [](int64_t tasks, const auto& task) {
         for (int64_t index = 0; index < tasks; ++index) {
           task(index);
         }
       });
}

void Sequence::draw(const Stream& stream, std::shared_ptr<Sequence> sequence,
                    const Distribution& distribution, Address output, int64_t count) {
  dispatchToHost(
      stream, "random numbers", 10.0 * count, [=, sequence = std::move(sequence)](Host& host) {
        const std::scoped_lock lock(sequence->mutex_);
        sequence->fill(distribution, host.write(Vector{distribution.type, output, count}),
                       [&](int64_t tasks, const auto& task) {
                         host.forEach(tasks, [&](Host& /*task*/, int64_t index) { task(index); });
                       });
      });
}

}  // namespace anywarp::math
