#include "driver/packets.h"

#include "driver/failure.h"

namespace simulator {

void checkHeader(const Packet& packet) {
  insist(packet.header >> 13 == 0 && packet.acquire() <= FenceScope::System &&
             packet.release() <= FenceScope::System,
         "the packet header {:#x} is malformed", packet.header);
}

void checkDispatch(const hsa_kernel_dispatch_packet_t& packet, const DescriptorHead& descriptor) {
  const std::array<uint32_t, 3> group{packet.workgroup_size_x, packet.workgroup_size_y,
                                      packet.workgroup_size_z};
  const std::array grid{packet.grid_size_x, packet.grid_size_y, packet.grid_size_z};
  insist(packet.setup >= 1 && packet.setup <= 3, "a dispatch has {} dimensions", packet.setup);
  for (uint32_t axis = 0; axis < 3; ++axis) {
    insist(group[axis] != 0 && grid[axis] != 0 &&
               (axis < packet.setup || (group[axis] == 1 && grid[axis] == 1)),
           "a dispatch of {} dimensions has {} work-items along axis {}, in workgroups of {}",
           packet.setup, grid[axis], axis, group[axis]);
  }
  insist(uint64_t{group[0]} * group[1] * group[2] <= 1024,
         "a workgroup of {}x{}x{} work-items is too large", group[0], group[1], group[2]);
  insist(packet.group_segment_size >= descriptor.groupBytes && packet.group_segment_size <= 65536,
         "a dispatch has {} bytes of LDS, and its kernel needs {}", packet.group_segment_size,
         descriptor.groupBytes);
  insist(packet.private_segment_size >= descriptor.privateBytes,
         "a dispatch has {} private bytes, and its kernel needs {}", packet.private_segment_size,
         descriptor.privateBytes);
  insist(reinterpret_cast<uint64_t>(packet.kernarg_address) % 16 == 0,
         "a dispatch's arguments at {} are misaligned", packet.kernarg_address);
  insist(packet.reserved0 == 0 && packet.reserved2 == 0, "a dispatch's reserved fields are not 0");
}

}  // namespace simulator
