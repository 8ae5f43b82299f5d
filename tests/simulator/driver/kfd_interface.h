// KFD's ioctls, with what versions 1.12 to 1.17 add to the build's own header.
#pragma once

#include <linux/kfd_ioctl.h>

#include <cstdint>

namespace simulator {

inline constexpr unsigned kExportDmaBuf = 0x24;
inline constexpr unsigned kRuntimeEnable = 0x25;

struct ExportDmaBuf {
  uint64_t handle;
  uint32_t flags;
  uint32_t file;
};

struct RuntimeEnable {
  uint64_t debugRecord;
  uint32_t mode;
  uint32_t capabilities;
};

inline constexpr uint32_t kSdmaQueueOfEngine = 4;
inline constexpr uint32_t kExtendedCoherence = 1 << 24;

/// The start of a queue's area for saved waves.
struct SaveAreaHeader {
  uint64_t sizes[3];  // NOLINT(modernize-avoid-c-arrays)
  uint64_t errorAddress;
  uint32_t errorEvent;
};

/// The bit of EC_QUEUE_WAVE_TRAP.
inline constexpr int64_t kWaveTrap = 1 << 1;

}  // namespace simulator
