// What `simulate` tells the driver in each process. The variable names a folder, which has the
// topology, and the machine as a line of text.
#pragma once

#include <cstdint>
#include <string>

#include "driver/models.h"

namespace simulator {

inline constexpr const char* kFolderVariable = "SIMULATOR_FOLDER";
inline constexpr const char* kSeedVariable = "SIMULATOR_SEED";
inline constexpr const char* kCountsVariable = "SIMULATOR_COUNTS";

/// The exit status of a process that has broken a rule.
inline constexpr int kMisuseStatus = 86;

/// Fresh device memory repeats the folder's file of this size.
inline constexpr uint64_t kGarbageBytes = 4 << 20;

inline constexpr uint32_t kFirstRenderMinor = 128;

struct Machine {
  const Model* model = nullptr;
  uint32_t cards = 1;
  uint32_t computeUnits = 4;
  uint32_t mebibytes = 8192;
  uint32_t interface = 17;  // the minor version of KFD's ioctls
  bool hasPeers = true;     // cards can reach each other's memory
  bool isPermitted = true;  // the user may open /dev/kfd

  static constexpr uint32_t idOf(uint32_t card) { return 0x4a21 + 0x111 * card; }

  std::string describe() const;
  static Machine describedBy(const std::string& description);
};

}  // namespace simulator
