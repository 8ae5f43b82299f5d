#include "compilation/specializer.h"

#include <atomic>
#include <mutex>

#include "compilation/background_thread.h"
#include "compilation/steady_launches.h"
#include "support/log.h"

namespace anywarp {
namespace {

constexpr uint64_t kMillisecond = 1'000'000;
/// In the kernel's own time. The first review only looks for what earlier runs have left.
constexpr uint64_t kFirstPeriod = kMillisecond;
constexpr uint64_t kShortestPeriod = 60 * kMillisecond;
constexpr uint64_t kLongestPeriod = 1000 * kMillisecond;
constexpr uint64_t kSamplesInPeriod = 64;
constexpr size_t kFewestSamples = 4;

/// Roughly, on a Zen 3.
constexpr uint64_t compileNanoseconds(size_t codeBytes) {
  return 20 * kMillisecond + 10'000 * codeBytes;
}
/// Of that time, what a kind of launch must have taken.
constexpr double kShareForFinisher = 1.0 / 64;
constexpr double kShareForHurry = 4;
constexpr uint64_t kLeastForFinisher = 10 * kMillisecond;

class SamplingSpecializer final : public Specializer,
                                  public std::enable_shared_from_this<SamplingSpecializer> {
 public:
  SamplingSpecializer(KernelOrder order, const CompiledKernel& general)
      : order_(std::move(order)),
        fields_(general.openFields),
        cost_(static_cast<double>(compileNanoseconds(general.code.size()))) {}

  void whenSpecialized(Add add) override {
    const std::scoped_lock lock(deciding_);
    users_.push_back(std::move(add));
  }

  void beforeLaunch(const LaunchView& launch) override {
    if (settings().specializing != Specializing::Always) {
      return;
    }
    const std::scoped_lock lock(deciding_);
    if (const KnownLaunch values = KnownLaunch::of(launch, fields_); isWanted(values)) {
      const KernelOrder order = order_.specializedFor(values);
      const std::optional<CompiledKernel> cached = order.find(Drafting::Never);
      add(cached ? *cached : order.compile(Drafting::Never));
    }
  }

  void afterLaunch(const LaunchView& launch, uint64_t nanoseconds) noexcept override {
    unsampled_ += nanoseconds;
    if (unsampled_ < period_ / kSamplesInPeriod || !sampling_.try_lock()) {
      return;
    }
    const std::scoped_lock lock(std::adopt_lock, sampling_);
    try {
      sample(launch);
    } catch (const std::exception&) {
      samples_.clear();
    }
  }

 private:
  struct Specialization {
    KnownLaunch assumed;
    std::vector<ParameterField> openFields;
  };

  struct Request {
    KnownLaunch values;
    uint64_t nanoseconds = 0;
    bool isLeft = false;
    bool isHurried = false;
  };

  void sample(const LaunchView& launch) {
    if (reviewing_ || settings().specializing != Specializing::IfHot) {
      unsampled_ = 0;
      return;
    }
    samples_.push_back({KnownLaunch::of(launch, fields_), unsampled_.exchange(0)});
    sampled_ += samples_.back().nanoseconds;
    if (sampled_ < period_ || (period_ != kFirstPeriod && samples_.size() < kFewestSamples)) {
      return;
    }
    sampled_ = 0;
    period_ = std::clamp(period_ * 3 / 2, kShortestPeriod, kLongestPeriod);
    reviewing_ = true;
    startBackgroundThread([self = shared_from_this(), samples = std::exchange(samples_, {})] {
      try {
        self->review(samples);
        self->reviewing_ = false;
      } catch (const std::exception& error) {
        logLine(LogLevel::Warning, "{} It is not specialized any further.", error.what());
      }
    });
  }

  void review(std::span<const LaunchSample> samples) {
    const std::scoped_lock lock(deciding_);
    recall();
    for (const LaunchSample& kind : steadyLaunches(samples)) {
      if (Request* request = isWanted(kind.values) ? requestFor(kind.values) : nullptr) {
        request->nanoseconds += kind.nanoseconds;
        pursue(*request);
      }
    }
  }

  /// What the finisher has compiled, for this run or an earlier one.
  void recall() {
    for (const CacheKey& key : userCache().relativesOf(order_.key())) {
      if (std::ranges::find(recalled_, key) == recalled_.end()) {
        if (const std::optional<CompiledKernel> kernel = userCache().find(key)) {
          recalled_.push_back(key);
          add(*kernel);
        }
      }
    }
  }

  bool isWanted(const KnownLaunch& values) const {
    const auto servesAsWell = [&](const Specialization& known) {
      return covers(known.assumed, values) &&
             std::ranges::none_of(values.parameters, [&](const KnownParameter& each) {
               return std::ranges::binary_search(known.openFields, each.field);
             });
    };
    return added_.size() < kMostSpecializations && std::ranges::none_of(added_, servesAsWell);
  }

  Request* requestFor(const KnownLaunch& values) {
    const auto known = std::ranges::find(requests_, values, &Request::values);
    if (known != requests_.end()) {
      return &*known;
    }
    if (requests_.size() == 2 * kMostSpecializations) {
      const auto least = std::ranges::min_element(requests_, {}, &Request::nanoseconds);
      if (least->isLeft) {
        return nullptr;
      }
      requests_.erase(least);
    }
    return &requests_.emplace_back(values);
  }

  void pursue(Request& request) {
    const double share = static_cast<double>(request.nanoseconds) / cost_;
    if (share >= kShareForFinisher && request.nanoseconds >= kLeastForFinisher &&
        !std::exchange(request.isLeft, true)) {
      const KernelOrder order = order_.specializedFor(request.values);
      userCache().addRelative(order_.key(), order.key(), kMostSpecializations);
      order.leaveToFinisher();
    }
    if (share >= kShareForHurry && !std::exchange(request.isHurried, true)) {
      add(order_.specializedFor(request.values).compile(Drafting::Never));
    }
  }

  void add(const CompiledKernel& kernel) {
    if (added_.size() == kMostSpecializations ||
        std::ranges::find(added_, kernel.assumed, &Specialization::assumed) != added_.end()) {
      return;
    }
    added_.push_back({kernel.assumed, kernel.openFields});
    for (const Add& user : users_) {
      user(kernel);
    }
  }

  const KernelOrder order_;
  const std::vector<ParameterField> fields_;
  const double cost_;

  std::atomic<uint64_t> unsampled_ = 0;
  std::atomic<uint64_t> period_ = kFirstPeriod;
  std::atomic<bool> reviewing_ = false;
  std::mutex sampling_;  // for the next two
  uint64_t sampled_ = 0;
  std::vector<LaunchSample> samples_;

  std::mutex deciding_;  // for the rest
  std::vector<Add> users_;
  std::vector<CacheKey> recalled_;
  std::vector<Specialization> added_;
  std::vector<Request> requests_;
};

}  // namespace

std::shared_ptr<Specializer> makeSpecializer(const KernelOrder& order,
                                             const CompiledKernel& general) {
  return std::make_shared<SamplingSpecializer>(order, general);
}

}  // namespace anywarp
