#pragma once

#include <condition_variable>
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

  /// Any thread may touch the memory while `action` runs. Actions may overlap, so that one can wait
  /// for another: the first closes the gate, and the last puts the pages back and opens it.
  void during(const std::function<Gate::Closure()>& closeGate, const std::function<void()>& action);

 private:
  /// Mapped both at the program's addresses, and at `copy`.
  struct Page {
    Address start = 0;  // of the device memory in it
    uint64_t bytes = 0;
    std::byte* copy = nullptr;  // of the host's page that holds `start`
    bool written = false;
    std::vector<std::byte> before;  // what it held then, if another process may write to it too
  };

  void join(const std::function<Gate::Closure()>& closeGate);
  std::optional<Error> leave();
  bool serve(uint64_t address) override;
  Page fetch(Address start, uint64_t bytes) const;
  void putBack();
  void copyChanges(const Page& page) const;

  Channel channel_;

  std::mutex usersMutex_;  // taken before the other
  uint32_t users_ = 0;
  uint64_t closings_ = 0;
  std::condition_variable closed_;
  Gate::Closure closure_{nullptr, nullptr};

  std::mutex mutex_;
  bool open_ = false;
  std::map<Address, Page> pages_;
  std::optional<Error> failure_;
};

}  // namespace anywarp::gpu
