#include "device/host/resources.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <limits>

namespace anywarp::host {
namespace {

/// The numbers at the start of a file; 0 stands for a missing one, "max" and -1.
std::array<uint64_t, 2> readLimits(const std::string& path) {
  int64_t first = 0;
  int64_t second = 0;
  std::ifstream(path) >> first >> second;
  return {static_cast<uint64_t>(std::max<int64_t>(first, 0)), static_cast<uint64_t>(second)};
}

/// The number after a key that starts a line.
std::optional<uint64_t> readEntry(const std::string& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string word; file >> word;) {
    if (uint64_t value = 0; word == key && file >> value) {
      return value;
    }
    file.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return std::nullopt;
}

uint64_t installedMemoryBytes() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE); }

/// Free pages that Linux keeps ready for each core. MemAvailable leaves out these hundreds of MiB.
uint64_t bytesKeptForCores() {
  std::ifstream zones("/proc/zoneinfo");
  uint64_t pages = 0;
  for (std::string word; zones >> word;) {
    if (uint64_t count = 0; word == "count:" && zones >> count) {
      pages += count;
    }
    zones.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
  }
  return pages * sysconf(_SC_PAGESIZE);
}

uint64_t unreclaimableBytes(const std::string& folder, bool unified) {
  uint64_t used = readLimits(folder + (unified ? "/memory.current" : "/memory.usage_in_bytes"))[0];
  const std::string prefix = unified ? "" : "total_";
  for (const char* cache : {"active_file", "inactive_file"}) {
    used -= std::min(used, readEntry(folder + "/memory.stat", prefix + cache).value_or(0));
  }
  return used;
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
  const uint64_t most =
      readLimits(folder + (unified ? "/memory.max" : "/memory.limit_in_bytes"))[0];
  tighten(limits.memoryBytes, most);
  if (most != 0 && most < installedMemoryBytes()) {
    const uint64_t left = most - std::min(most, unreclaimableBytes(folder, unified));
    limits.availableBytes = std::min(left, limits.availableBytes.value_or(left));
  }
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

std::optional<Affinity> affinityOfThread() {
  Affinity mask{};
  return sched_getaffinity(0, sizeof mask, mask.data()) == 0 ? std::optional(mask) : std::nullopt;
}

uint32_t usableCores() {
  const std::optional<Affinity> mask = affinityOfThread();
  const uint32_t allowed =
      mask ? CPU_COUNT_S(sizeof *mask, mask->data()) : sysconf(_SC_NPROCESSORS_ONLN);
  return std::max(1U, std::min(allowed, ownLimits().cores.value_or(allowed)));
}

uint64_t usableMemoryBytes() {
  return std::min({installedMemoryBytes(), ownLimits().memoryBytes.value_or(UINT64_MAX),
                   addressSpaceLimit().value_or(UINT64_MAX)});
}

uint64_t availableMemoryBytes() {
  const std::optional<uint64_t> kibibytes = readEntry("/proc/meminfo", "MemAvailable:");
  const uint64_t ofMachine =
      kibibytes ? (*kibibytes << 10) + bytesKeptForCores() : installedMemoryBytes();
  return ownLimits().availableBytes
             ? std::min(ofMachine, readControlGroupLimits().availableBytes.value_or(ofMachine))
             : ofMachine;
}

uint64_t residentPrivateBytes() {
  return readEntry("/proc/self/status", "RssAnon:").value_or(0) << 10;
}

uint64_t residentSharedBytes() {
  return readEntry("/proc/self/status", "RssShmem:").value_or(0) << 10;
}

std::optional<uint64_t> addressSpaceLimit() {
  static const uint64_t bytes = [] {
    rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &limit);
    return limit.rlim_cur;
  }();
  return bytes != RLIM_INFINITY ? std::optional(bytes) : std::nullopt;
}

uint64_t addressSpaceLeft() {
  const std::optional<uint64_t> limit = addressSpaceLimit();
  if (!limit) {
    return UINT64_MAX;
  }
  return *limit - std::min(*limit, readLimits("/proc/self/statm")[0] * sysconf(_SC_PAGESIZE));
}

uint64_t monotonicNanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * uint64_t{1'000'000'000} + now.tv_nsec;
}

}  // namespace anywarp::host
