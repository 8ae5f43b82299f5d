#include "device/usage.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <ctime>
#include <memory>
#include <optional>
#include <string_view>

#include "support/file.h"

namespace anywarp {
namespace {

/// The number is that of the record's layout.
constexpr const char* kRecordName = "anywarp-usage-1";
constexpr size_t kMostDevices = 16;

/// Hundredths of a second, on a clock that all processes share and that costs little to read.
uint32_t currentMoment() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 100 + now.tv_nsec / 10'000'000;
}

/// Samples whether there is work. It writes only when the work ends, and only for moments passed.
class Meter {
 public:
  void begin() {
    State seen = std::atomic_ref(state_).load(std::memory_order_relaxed);
    while (!replace(seen, {seen.periods + 1, seen.periods == 0 ? currentMoment() : seen.since})) {
    }
  }

  void end() {
    State seen = std::atomic_ref(state_).load(std::memory_order_relaxed);
    while (!replace(seen, {seen.periods - 1, seen.since})) {
    }
    if (seen.periods != 1) {
      return;
    }
    const uint32_t now = currentMoment();
    for (uint32_t age = 0; age < std::min(now - seen.since, kKept); ++age) {
      std::atomic_ref(moments_[(now - age) % kKept]).store(now - age, std::memory_order_relaxed);
    }
  }

  /// For a copy that nobody changes.
  BusyMoments until(uint32_t now) const {
    BusyMoments busy;
    for (uint32_t age = 0; age < busy.size(); ++age) {
      const uint32_t moment = now - age;
      busy[age] = moments_[moment % kKept] == moment ||
                  (state_.periods > 0 && static_cast<int32_t>(moment - state_.since) > 0);
    }
    return busy;
  }

 private:
  static constexpr uint32_t kKept = 128;

  struct alignas(8) State {
    uint32_t periods;
    uint32_t since;  // there has been one since then
  };

  bool replace(State& seen, State next) {
    return std::atomic_ref(state_).compare_exchange_weak(seen, next, std::memory_order_relaxed);
  }

  State state_{};
  std::array<uint32_t, kKept> moments_{};  // at which there was work, each in its place
};

struct Record {
  uint32_t process = 0;  // a child may inherit the file
  std::array<char, 124> deviceName{};
  std::array<int32_t, kMostDevices> contexts{};
  std::array<uint64_t, kMostDevices + 1> memoryBytes{};  // by slotOf()
  std::array<Meter, 2> meters;                           // by WorkKind
};

constinit Record unpublished;
constinit Record* ownRecord = &unpublished;
constinit std::array<const Device*, kMostDevices> ownDevices{};

/// Several indices may stand for one Device, whose memory they share.
size_t slotOf(const Device& device, const auto& devices) {
  return std::ranges::find(devices, &device) - devices.begin();
}

decltype(Record::deviceName) recordedName(const Device& device) {
  decltype(Record::deviceName) name{};
  device.name().copy(name.data(), name.size());
  return name;
}

/// Visits the entries of a folder whose names are numbers.
void forEachNumbered(const std::string& path, const auto& visit) {
  const auto close = [](DIR* folder) { closedir(folder); };
  const std::unique_ptr<DIR, decltype(close)> folder(opendir(path.c_str()));
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (uint32_t number = 0; std::from_chars(name.begin(), name.end(), number).ec == std::errc{}) {
      visit(number, formatted("{}/{}", path, name));
    }
  }
}

/// Opens nothing but a record.
std::optional<Record> recordBehind(const std::string& link) {
  std::array<char, 64> target{};
  if (readlink(link.c_str(), target.data(), target.size() - 1) < 0 ||
      !std::string_view(target.data()).starts_with(formatted("/memfd:{} ", kRecordName))) {
    return std::nullopt;
  }
  const File file(open(link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  Record record;
  const bool whole = file && pread(file.descriptor(), &record, sizeof record, 0) == sizeof record;
  return whole ? std::optional(record) : std::nullopt;
}

}  // namespace

void publishUsageOf(std::span<Device* const> devices) {
  require(devices.size() <= kMostDevices, "a record has room for every device");
  std::ranges::copy(devices, ownDevices.begin());
  // Growing a file past `ulimit -f` would raise a signal.
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const File fresh(limit.rlim_cur >= sizeof(Record) ? memfd_create(kRecordName, MFD_CLOEXEC) : -1);
  // It must not take the place of a standard stream that the program has closed.
  File file(fcntl(fresh.descriptor(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  void* memory =
      file && ftruncate(file.descriptor(), sizeof(Record)) == 0
          ? mmap(nullptr, sizeof(Record), PROT_READ | PROT_WRITE, MAP_SHARED, file.descriptor(), 0)
          : MAP_FAILED;
  if (memory == MAP_FAILED) {
    return;  // monitors miss the process
  }
  ownRecord = new (memory) Record{static_cast<uint32_t>(getpid()), recordedName(*devices.front())};
  pthread_atfork(nullptr, nullptr, [] { ownRecord = &unpublished; });
  file.release();
}

void countContexts(int deviceIndex, int change) {
  std::atomic_ref(ownRecord->contexts.at(deviceIndex)) += change;
}

MemoryCharge::MemoryCharge(const Device& device, uint64_t bytes)
    : slot_(slotOf(device, ownDevices)), bytes_(bytes) {
  std::atomic_ref(ownRecord->memoryBytes[slot_]) += bytes_;
}

MemoryCharge::~MemoryCharge() { std::atomic_ref(ownRecord->memoryBytes[slot_]) -= bytes_; }

BusyPeriod::BusyPeriod(WorkKind kind) : kind_(kind) {
  ownRecord->meters[static_cast<size_t>(kind_)].begin();
}

BusyPeriod::~BusyPeriod() { ownRecord->meters[static_cast<size_t>(kind_)].end(); }

std::vector<ProcessUsage> usageOf(std::span<Device* const> devices, int index) {
  const Device& device = *devices[index];
  const uint32_t now = currentMoment();
  std::vector<ProcessUsage> all;
  forEachNumbered("/proc", [&](uint32_t process, const std::string& folder) {
    forEachNumbered(folder + "/fd", [&](uint32_t /*descriptor*/, const std::string& link) {
      const std::optional<Record> record = recordBehind(link);
      if (record && record->process == process && record->deviceName == recordedName(device)) {
        all.push_back({process, record->contexts.at(index) > 0,
                       record->memoryBytes.at(slotOf(device, devices)),
                       record->meters[0].until(now), record->meters[1].until(now)});
      }
    });
  });
  return all;
}

}  // namespace anywarp
