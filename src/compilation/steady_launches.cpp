#include "compilation/steady_launches.h"

#include <set>

namespace anywarp {
namespace {

using SeenValue = std::tuple<std::array<uint32_t, 3>, ParameterField, uint64_t>;

std::set<SeenValue> valuesIn(std::span<const LaunchSample> samples) {
  std::set<SeenValue> values;
  for (const LaunchSample& sample : samples) {
    for (const auto& [field, value] : sample.values.parameters) {
      values.emplace(sample.values.block, field, value);
    }
  }
  return values;
}

}  // namespace

bool covers(const KnownLaunch& general, const KnownLaunch& particular) {
  const auto order = [](const KnownParameter& each) { return std::pair(each.field, each.value); };
  return general.block == particular.block &&
         std::ranges::includes(particular.parameters, general.parameters, {}, order, order);
}

std::vector<LaunchSample> steadyLaunches(std::span<const LaunchSample> samples) {
  const std::array halves{samples.first(samples.size() / 2), samples.subspan(samples.size() / 2)};
  const std::array seen{valuesIn(halves[0]), valuesIn(halves[1])};
  std::vector<LaunchSample> steady(samples.begin(), samples.end());
  for (LaunchSample& sample : steady) {
    std::erase_if(sample.values.parameters, [&](const KnownParameter& each) {
      const SeenValue value{sample.values.block, each.field, each.value};
      return !seen[0].contains(value) || !seen[1].contains(value);
    });
  }
  // A sample that has lost values must not take the time of those that have not.
  std::ranges::stable_sort(steady, std::greater(),
                           [](const LaunchSample& each) { return each.values.parameters.size(); });
  std::vector<LaunchSample> kinds;
  for (LaunchSample& sample : steady) {
    const auto kind = std::ranges::find(kinds, sample.values, &LaunchSample::values);
    if (kind != kinds.end()) {
      kind->nanoseconds += sample.nanoseconds;
    } else {
      kinds.push_back(std::move(sample));
    }
  }
  std::erase_if(kinds, [&](const LaunchSample& kind) {
    const auto isOfKind = [&](const LaunchSample& each) {
      return covers(kind.values, each.values);
    };
    return std::ranges::none_of(halves[0], isOfKind) || std::ranges::none_of(halves[1], isOfKind);
  });
  return kinds;
}

}  // namespace anywarp
