#pragma once

#include <optional>

#include "device.h"

namespace pretend {

struct Command {
  enum class Kind { Dispatch, Copy, Fill, Other };

  Kind kind;
  uint64_t amount = 0;  // workgroups, or bytes
  std::function<void()> action;
  std::optional<Dispatch> dispatch;  // in place of the action
};

}  // namespace pretend

struct VkCommandBuffer_T {
  void* dispatchKey;
  pretend::Device& device;
  uint32_t family;
  std::vector<pretend::Command> commands;
  pretend::Dispatch state;
  bool wasMisused = false;
  bool isComplete = false;
  uint32_t uses = 0;  // by pending batches, under the device's mutex
};
