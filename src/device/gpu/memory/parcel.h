// Device memory on its way to another process. A GPU's descriptors cannot be opened again through
// /proc, and do not tell their size, so they travel in one message on a socket.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "device/gpu/hardware.h"

namespace anywarp::gpu {

/// Buffers that lie end to end. All but the last have Specification::largestBuffer bytes.
struct Parcel {
  /// Exports them. `start` is their address in this process, if they have one.
  static Parcel of(const Hardware& hardware, std::span<const Buffer* const> buffers, Address start);
  /// Leaves the message on the socket, for others to read. Throws Status::InvalidValue unless there
  /// is one, from a process with the same GPU and driver.
  static Parcel readFrom(const File& socket, const Hardware& hardware);

  void sendTo(const File& socket) const;
  /// A socket that holds it. The memory lasts for as long as any process has that open.
  File seal() const;

  std::string identity;
  Address start = 0;
  uint64_t bytes = 0;
  std::vector<File> files;

  void fields(auto& visit) { visit(identity, start, bytes); }
};

/// Throws Status::NotSupported if there is an obstacle. `what` is the kind of memory.
void expectSharing(const Hardware& hardware, std::string_view what, const std::string& obstacle);
/// Throws Status::OperatingSystem, with the cause in errno, if a call has failed.
void checkSharing(bool succeeded);

}  // namespace anywarp::gpu
