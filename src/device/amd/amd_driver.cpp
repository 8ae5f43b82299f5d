#include <unistd.h>

#include <algorithm>

#include "device/amd/amd_hardware.h"
#include "device/amd/amd_settings.h"
#include "device/amd/code/residency.h"
#include "device/amd/memory/dma_buffer.h"
#include "device/gpu/gpu_driver.h"
#include "device/gpu/self_test.h"
#include "support/process_wide.h"

namespace anywarp::amd {
namespace {

std::string obstacleTo(const Agent& agent) {
  if (agent.target == nullptr) {
    std::string known;
    for (const Target& target : kTargets) {
      known += formatted("{}{}", known.empty() ? "" : ", ", target.name);
    }
    return formatted("it is a {}, and anywarp compiles only for {}", agent.targetName, known);
  }
  if (!agent.availableBytes()) {
    return "the kernel's amdgpu driver is too old. It takes Linux 6.1 or later";
  }
  return "";
}

/// The card, and then as many as are all peers of each other.
std::vector<const Agent*> groupAround(const Agent& card) {
  std::vector group{&card};
  for (const Agent& other : agents()) {
    if (std::ranges::all_of(group, [&](const Agent* member) { return member->isPeerOf(other); })) {
      group.push_back(&other);
    }
  }
  return group;
}

Adapter describe(const Agent& agent, uint32_t number) {
  Adapter adapter{.number = number,
                  .name = agent.product,
                  .details = formatted("{}; ROCr is {}", agent.targetName, rocr().origin),
                  .identity = formatted("{} {}", agent.place, agent.targetName),
                  .kind = agent.isIntegrated ? AdapterKind::Integrated : AdapterKind::Discrete,
                  .memoryBytes = agent.memoryBytes,
                  .obstacle = obstacleTo(agent),
                  .facts = agent.targetName};
  if (!adapter.obstacle.empty()) {
    return adapter;
  }
  adapter.summary =
      formatted("{} compute units, waves of {}", agent.computeUnits, agent.target->waveSize);
  if (const size_t cards = groupAround(agent).size(); cards > 1) {
    adapter.summary +=
        formatted(", one of {} cards that --devices {} takes together", cards, cards);
  }
  if (!hasVirtualMemory()) {
    adapter.shortcomings.push_back({"has no virtual memory or IPC, which take Linux 6.8 or later"});
  }
  return adapter;
}

/// Stands for the cards that ROCr cannot show, so that `auto` says why it passes them over.
Adapter unreachable(std::string_view obstacle) {
  return {.name = "an AMD GPU",
          .details = kKernelNode,
          .kind = AdapterKind::Discrete,
          .obstacle = std::string(obstacle.substr(0, obstacle.find_last_not_of('.') + 1))};
}

class AmdDriver : public gpu::GpuDriver {
 public:
  AmdDriver()
      : GpuDriver({.name = "amd", .title = "ROCr", .tellingVariables = {"HSA_", "ROCR_"}}) {}

  void checkSettings() const override { amdSettings(); }

  std::vector<std::string> deviceNodes() const override {
    return access(kKernelNode, F_OK) == 0 ? std::vector<std::string>{kKernelNode}
                                          : std::vector<std::string>{};
  }

  gpu::Dependencies dependencies() const override {
    return {.variablePrefixes = {"HSA_", "ROCR_", "ANYWARP_ROCR="}, .files = rocrCandidates()};
  }

  void configure(Adapter& adapter) const override {
    if (findTarget(adapter.facts)->matrices == MatrixFamily::Cdna2) {
      adapter.shortcomings.push_back(
          {amdSettings().exactHalves
               ? "multiplies matrices of halves as floats, to keep subnormals. "
                 "ANYWARP_AMD_HALVES=fast takes those for zero, and uses the faster instruction"
               : "takes subnormal halves for zero in matrix products, as ANYWARP_AMD_HALVES=fast "
                 "allows"});
    }
  }

  std::vector<Adapter> enumerate() const override {
    if (deviceNodes().empty()) {
      fail(Status::NoDevice, "there is no {}, which Linux makes for AMD's GPUs.", kKernelNode);
    }
    if (access(kKernelNode, R_OK | W_OK) != 0) {
      return {
          unreachable(formatted("this user may not open {}. Join the group that owns it, usually "
                                "render, and log in again",
                                kKernelNode))};
    }
    try {
      agents();
    } catch (const Error& error) {
      return {unreachable(error.what())};
    }
    if (agents().empty()) {
      fail(Status::NoDevice,
           "ROCr ({}) finds no GPU. Check that this user may open /dev/dri/renderD*, which a "
           "container needs too, and ROCR_VISIBLE_DEVICES. Or it may be older than the card.",
           rocr().origin);
    }
    std::vector<Adapter> adapters;
    for (const Agent& agent : agents()) {
      adapters.push_back(describe(agent, adapters.size()));
    }
    return adapters;
  }

  std::unique_ptr<gpu::Hardware> connect(const Adapter& adapter) const override {
    return std::move(connectPeers(adapter, 1).front());
  }

  std::vector<std::unique_ptr<gpu::Hardware>> connectPeers(const Adapter& adapter,
                                                           uint32_t count) const override {
    std::vector<const Agent*> group = groupAround(agents().at(adapter.number));
    group.resize(std::min<size_t>(group.size(), count));
    return openCards(group);
  }

  void selfTest(Device& device, Adapter& adapter) const override {
    GpuDriver::selfTest(device, adapter);
    if (adapter.obstacle.empty() && !gpu::multipliesMatrices(device)) {
      adapter.obstacle = "in the self-test, a product of matrices came out wrong";
    }
  }
};

}  // namespace

const Driver& driver() { return processWide<AmdDriver>(); }

}  // namespace anywarp::amd
