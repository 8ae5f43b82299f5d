#include "device/cpu/host.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>

namespace anywarp::cpu {
namespace {

/// The numbers at the start of a file; 0 stands for a missing one, "max" and -1.
std::array<uint64_t, 2> readLimits(const std::string& path) {
  int64_t first = 0;
  int64_t second = 0;
  std::ifstream(path) >> first >> second;
  return {static_cast<uint64_t>(std::max<int64_t>(first, 0)), static_cast<uint64_t>(second)};
}

template <typename Number>
void tighten(std::optional<Number>& limit, uint64_t value) {
  if (value != 0 && (!limit || value < *limit)) {
    limit = value;
  }
}

void applyGroup(const std::string& folder, bool unified, ControlGroupLimits& limits) {
  auto [quota, period] = readLimits(folder + (unified ? "/cpu.max" : "/cpu.cfs_quota_us"));
  if (!unified && quota != 0) {
    period = readLimits(folder + "/cpu.cfs_period_us")[0];
  }
  if (period != 0) {
    tighten(limits.cores, (quota + period - 1) / period);
  }
  tighten(limits.memoryBytes,
          readLimits(folder + (unified ? "/memory.max" : "/memory.limit_in_bytes"))[0]);
}

const ControlGroupLimits& ownLimits() {
  static const ControlGroupLimits limits = readControlGroupLimits();
  return limits;
}

}  // namespace

ControlGroupLimits readControlGroupLimits(const std::string& membershipFile,
                                          const std::string& root) {
  ControlGroupLimits limits;
  std::ifstream membership(membershipFile);
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(membership, id, ':') && std::getline(membership, controllers, ':') &&
         std::getline(membership, group)) {
    const std::string listed = "," + controllers + ",";
    const bool unified = controllers.empty();
    if (!unified && listed.find(",cpu,") == std::string::npos &&
        listed.find(",memory,") == std::string::npos) {
      continue;
    }
    const std::string hierarchy = (root + "/").append(controllers);
    for (size_t end = group.size(); end != std::string::npos; end = group.rfind('/')) {
      group.resize(end);
      applyGroup(hierarchy + group, unified, limits);
    }
  }
  return limits;
}

uint32_t usableCores() {
  std::array<cpu_set_t, 8> mask{};  // one set holds only 1024 processors
  const uint32_t allowed = sched_getaffinity(0, sizeof mask, mask.data()) == 0
                               ? CPU_COUNT_S(sizeof mask, mask.data())
                               : sysconf(_SC_NPROCESSORS_ONLN);
  return std::max(1U, std::min(allowed, ownLimits().cores.value_or(allowed)));
}

uint64_t usableMemoryBytes() {
  const uint64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(installed, ownLimits().memoryBytes.value_or(installed));
}

uint64_t monotonicNanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

}  // namespace anywarp::cpu
