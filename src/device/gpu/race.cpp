#include "device/gpu/race.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "device/gpu/trial_kernel.h"
#include "device/host/resources.h"

namespace anywarp::gpu {
namespace {

constexpr std::string_view kRaceOpening = R"(.version 8.0
.target sm_80
.address_size 64
.entry race(.param .u64 words) {
.reg .b64 %own; .reg .b32 %thread, %block, %round; .reg .f32 %f<4>; .reg .pred %p;
ld.param.u64 %own, [words];
mov.u32 %thread, %tid.x;
mov.u32 %block, %ctaid.x;
mad.lo.u32 %thread, %block, 256, %thread;
mad.wide.u32 %own, %thread, 16, %own;
ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%own];
)";

constexpr std::string_view kArithmetic = R"(
mov.u32 %round, 256;
again:
fma.rn.f32 %f0, %f0, 0.5, 1.0;
fma.rn.f32 %f1, %f1, 0.5, 2.0;
fma.rn.f32 %f2, %f2, 0.5, 3.0;
fma.rn.f32 %f3, %f3, 0.5, 4.0;
sub.u32 %round, %round, 1;
setp.ne.u32 %p, %round, 0;
@%p bra again;
st.global.v4.f32 [%own], {%f0, %f1, %f2, %f3};
)";

constexpr std::string_view kStreaming = "st.global.v4.f32 [%own], {%f1, %f2, %f3, %f0};";

constexpr uint32_t kRaceThreads = 256;
constexpr uint64_t kRaceBytes = 128 * kMebibyte;  // more than most caches

struct Course {
  std::string_view body;
  uint32_t blocks;
};

constexpr std::array kCourses{Course{kArithmetic, 1024},
                              Course{kStreaming, kRaceBytes / 16 / kRaceThreads}};

class Runner {
 public:
  explicit Runner(Device& device)
      : device_(device), memory_(device.allocate(kRaceBytes, MemoryKind::Device)) {
    queue_->wait(queue_->submit(Fill{{memory_}, {kRaceBytes}}));
  }

  /// The first run compiles, and is not timed.
  void enter(const Course& course) {
    launch_ = launchOfTrial(device_, formatted("{}{}}}", kRaceOpening, course.body),
                            {course.blocks}, {kRaceThreads}, memory_);
    run(1);
  }

  /// Long enough for a card to raise its clocks, and for a launch's latency not to count.
  double launchesPerNanosecond() {
    constexpr uint64_t kLeastNanoseconds = 10'000'000;
    for (uint32_t launches = 1;; launches *= 2) {
      if (const uint64_t time = run(launches); time >= kLeastNanoseconds) {
        return 1.0 * launches / time;
      }
    }
  }

 private:
  uint64_t run(uint32_t launches) {
    const uint64_t start = host::monotonicNanoseconds();
    for (uint32_t count = 0; count < launches; ++count) {
      queue_->submit(launch_);
    }
    queue_->wait(queue_->lastSubmitted());
    if (const std::optional<Error> fault = group_->fault()) {
      throw Error(*fault);
    }
    return host::monotonicNanoseconds() - start;
  }

  Device& device_;
  Address memory_;
  std::shared_ptr<QueueGroup> group_ = device_.createQueueGroup();
  std::shared_ptr<Queue> queue_ = group_->createQueue();
  Launch launch_;
};

}  // namespace

double speedAgainst(Device& device, Device& other) {
  constexpr int kTurns = 3;
  Runner first(device);
  Runner second(other);
  double product = 1;
  for (const Course& course : kCourses) {
    first.enter(course);
    second.enter(course);
    std::array<double, 2> best{};
    for (int turn = 0; turn < kTurns; ++turn) {
      best[0] = std::max(best[0], first.launchesPerNanosecond());
      best[1] = std::max(best[1], second.launchesPerNanosecond());
    }
    product *= best[0] / best[1];
  }
  return std::pow(product, 1.0 / kCourses.size());
}

}  // namespace anywarp::gpu
