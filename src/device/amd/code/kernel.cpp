#include "device/amd/code/kernel.h"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "device/amd/code/residency.h"
#include "device/kernel_host.h"
#include "support/bytes.h"
#include "support/log.h"

namespace anywarp::amd {
namespace {

constexpr uint32_t kSharedAlignment = 16;

/// What COMPUTE_TMPRING_SIZE can give a wave.
constexpr uint32_t kMostWaveScratchBytes = 8191 << 10;

}  // namespace

LoadedKernel::LoadedKernel(const Card& card, HeapFormatter formatHeap,
                           const CompiledKernel& compiled, std::string displayName)
    : card_(card),
      formatHeap_(std::move(formatHeap)),
      program_(decode<Program>(compiled.code)),
      code_(card.agent, std::move(program_.codeObject), kKernelSymbol),
      staticSharedBytes_(compiled.staticSharedBytes) {
  name = std::move(displayName);
  engine = compiled.engine;
  if (program_.spillsShared) {
    logLine(LogLevel::Warning,
            "kernel {} needs more shared memory than the device's {} KiB, and keeps it in slower "
            "memory",
            name, kMostLdsBytes >> 10);
  }
}

uint32_t LoadedKernel::workItems() const {
  return program_.workgroup[0] * program_.workgroup[1] * program_.workgroup[2];
}

uint32_t LoadedKernel::ldsBytes(uint32_t sharedBytes) const {
  const uint32_t resident = program_.spillsShared ? 0 : roundUp(sharedBytes, kSharedAlignment);
  return std::max(resident + program_.scratchBytes, code_.descriptor().ldsBytes);
}

uint32_t LoadedKernel::residentBlocks(uint64_t sharedBytes) const {
  const uint32_t blocks = residentWorkgroups(card_.agent, code_.descriptor(), workItems(),
                                             ldsBytes(sharedBytes), privateBytes() != 0);
  const uint64_t spillBytes = program_.spillsShared ? roundUp(sharedBytes, kSharedAlignment) : 0;
  return std::min<uint64_t>(blocks,
                            kSpillBytesOfMultiprocessor / std::max<uint64_t>(spillBytes, 1));
}

void LoadedKernel::checkFit(const Launch& launch, uint32_t sharedBytes) const {
  const auto refuse = [&](const std::string& reason) {
    fail(Status::NotSupported, "kernel {}: it cannot run on {}, because {}.", name,
         card_.agent.product, reason);
  };
  if (launch.cluster.value_or(Dim3{}).count() > 1) {
    refuse("it is launched in clusters");
  }
  if (ldsBytes(sharedBytes) > kMostLdsBytes) {
    refuse(formatted("it needs {} bytes of shared memory", ldsBytes(sharedBytes)));
  }
  if (uint64_t{privateBytes()} * card_.agent.target->waveSize > kMostWaveScratchBytes) {
    refuse(formatted("each thread needs {} bytes of local memory", privateBytes()));
  }
  if (launch.cooperative) {
    const uint32_t resident = residentBlocks(sharedBytes) * multiprocessorsOf(card_.agent);
    if (launch.grid.count() > resident) {
      refuse(formatted("its cooperative grid has {} blocks, and the card holds {} of them",
                       launch.grid.count(), resident));
    }
  }
}

std::unique_ptr<gpu::Dispatch> LoadedKernel::prepare(const Launch& launch) const {
  const uint32_t sharedBytes = staticSharedBytes_ + launch.dynamicSharedBytes;
  checkFit(launch, sharedBytes);
  const uint32_t spillBytes = program_.spillsShared ? roundUp(sharedBytes, kSharedAlignment) : 0;

  auto dispatch = std::make_unique<KernelDispatch>();
  dispatch->kernel = {launch.kernel, this};
  dispatch->grid = launch.grid;
  dispatch->block = launch.block;
  // A packet counts work-items, in 32 bits.
  const auto [x, y, z] = program_.workgroup;
  dispatch->longestPart = {UINT32_MAX / x, UINT32_MAX / y, UINT32_MAX / z};
  dispatch->mostBlocks =
      spillBytes == 0 ? UINT32_MAX / workItems()
                      : multiprocessorsOf(card_.agent) * kSpillBytesOfMultiprocessor / spillBytes;
  dispatch->reports = program_.reports;
  dispatch->prints = program_.prints;
  dispatch->program = &program_;
  dispatch->ldsBytes = ldsBytes(sharedBytes);
  dispatch->privateBytes = privateBytes();
  dispatch->cooperative = launch.cooperative;
  try {
    dispatch->descriptor = code_.address();
    dispatch->arguments = recordOf(launch, spillBytes);
  } catch (const Error& error) {
    fail(error.status(), "kernel {}: {}", name, error.what());
  }
  return dispatch;
}

std::vector<std::byte> LoadedKernel::recordOf(const Launch& launch, uint32_t spillBytes) const {
  static std::atomic<uint64_t> lastGridId;
  const size_t parameters = gpu::parameterOffset(program_.variables);
  std::vector<std::byte> record(
      std::max<size_t>(parameters + roundUp(launch.parameters.size(), sizeof(Address)),
                       code_.descriptor().argumentBytes));
  const std::span<std::byte> words = std::span(record).subspan(sizeof(gpu::LaunchHeader));
  if (program_.variables != 0) {
    std::memcpy(words.data(), launch.variables->data(), program_.variables * sizeof(Address));
  }
  std::ranges::copy(launch.parameters, record.begin() + parameters);

  if (program_.usesHeap && !launch.host) {
    fail(Status::NotSupported, "it calls malloc, and has no context to give it a heap.");
  }
  const gpu::LaunchHeader header{.heap = program_.usesHeap ? launch.host->heap(formatHeap_) : 0,
                                 .gridId = ++lastGridId,
                                 .gridSize = {launch.grid.x, launch.grid.y, launch.grid.z},
                                 .dynamicSharedBytes = launch.dynamicSharedBytes,
                                 .spillBytes = spillBytes,
                                 .explicitCluster = launch.cluster.has_value(),
                                 .locality = card_.peers.placement.localityFor(card_.agent, words)};
  std::memcpy(record.data(), &header, sizeof header);
  return record;
}

}  // namespace anywarp::amd
