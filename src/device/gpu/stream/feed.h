#pragma once

#include <memory>
#include <string>

#include "device/gpu/hardware.h"
#include "device/gpu/memory/address_map.h"
#include "device/gpu/stream/batch.h"

namespace anywarp::gpu {

/// What it takes to give a GPU work.
struct Channel {
  Hardware& hardware;
  AddressMap& map;
  BatchPool& batches;
};

/// Takes commands to a device in batches, which run in order. One thread uses it.
class Feed {
 public:
  explicit Feed(const Channel& channel) : channel_(channel) {}
  virtual ~Feed() = default;

  const Channel& channel() const { return channel_; }

  /// A batch with room for one more command. Until the next call here, no segment moves.
  virtual Batch& open(const Demand& demand) = 0;
  /// Submits what has been recorded.
  virtual void flush() = 0;
  /// Also waits until the host can see the results.
  virtual void drain() = 0;
  /// Whether pageable memory has still to receive something.
  virtual bool hasDownloads() = 0;

  /// As Batch's.
  void endTransfer() {
    if (batch_) {
      batch_->endTransfer();
    }
  }

 protected:
  std::unique_ptr<Batch> batch_;  // the one that is being recorded

 private:
  Channel channel_;
};

/// Waits for each batch before it opens the next, and does not pass the device's Gate.
class DirectFeed final : public Feed {
 public:
  using Feed::Feed;
  DirectFeed(const DirectFeed&) = delete;
  DirectFeed& operator=(const DirectFeed&) = delete;
  /// Drops what was not submitted.
  ~DirectFeed() override;

  Batch& open(const Demand& demand) override;
  void flush() override { drain(); }
  void drain() override;
  bool hasDownloads() override { return batch_ && batch_->staging().hasDownloads(); }
};

/// Through a DirectFeed.
void copyNow(const Channel& channel, const Copy& copy);
/// Likewise, as a TextReader does.
std::string readTextNow(const Channel& channel, Address address);

}  // namespace anywarp::gpu
