// What the command processor reads of AQL packets, and the rules that they must keep.
#pragma once

#include <hsa/hsa.h>

#include <array>
#include <cstdint>

#include "processor.h"

namespace simulator {

/// AMD's own packet, which has the command processor run PM4 commands.
struct Pm4Packet {
  uint16_t header;
  uint16_t format;
  uint32_t command;
  uint32_t addressLow;
  uint32_t addressHigh;
  uint32_t control;
};

union Packet {
  uint16_t header;
  hsa_kernel_dispatch_packet_t dispatch;  // each kind has its completion signal where this does
  hsa_barrier_and_packet_t barrier;
  Pm4Packet pm4;

  hsa_packet_type_t type() const { return static_cast<hsa_packet_type_t>(header & 0xff); }
  bool hasBarrier() const { return (header >> HSA_PACKET_HEADER_BARRIER & 1) != 0; }
  FenceScope acquire() const { return scopeAt(HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE); }
  FenceScope release() const { return scopeAt(HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE); }
  FenceScope scopeAt(unsigned bit) const { return static_cast<FenceScope>(header >> bit & 3); }
};

/// See "Kernel Descriptor" in LLVM's AMDGPUUsage.
struct alignas(64) DescriptorHead {
  uint32_t groupBytes;
  uint32_t privateBytes;
  uint32_t argumentBytes;
  std::array<uint32_t, 11> others;
  uint16_t properties;

  bool hasWavesOf32() const { return (properties >> 10 & 1) != 0; }
};

/// These end the process unless all is well.
void checkHeader(const Packet& packet);
void checkDispatch(const hsa_kernel_dispatch_packet_t& packet, const DescriptorHead& descriptor);

}  // namespace simulator
