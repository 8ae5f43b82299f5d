#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "device/gpu/stream/feed.h"
#include "device/gpu/stream/gate.h"
#include "device/host/page_faults.h"

namespace anywarp::gpu {

/// Lets the host follow the program's addresses of device memory for a while. A page is copied when
/// it is first touched, and copied back at the end if it was written.
class Mirror final : private host::PageServer {
 public:
  explicit Mirror(const Channel& channel) : channel_(channel) {}

  /// Any thread may touch the memory while `action` runs.
  void during(const Gate::Closure& closure, const std::function<void()>& action);

 private:
  /// Mapped both at the program's addresses, and at `copy`.
  struct Page {
    Address start = 0;  // of the device memory in it
    uint64_t bytes = 0;
    std::byte* copy = nullptr;  // of the host's page that holds `start`
    bool written = false;
    std::vector<std::byte> before;  // what it held then, if another process may write to it too
  };

  bool serve(uint64_t address) override;
  Page fetch(Address start, uint64_t bytes) const;
  void putBack();
  void copyChanges(const Page& page) const;

  Channel channel_;
  std::mutex mutex_;
  bool open_ = false;
  std::map<Address, Page> pages_;
  std::optional<Error> failure_;
};

}  // namespace anywarp::gpu
