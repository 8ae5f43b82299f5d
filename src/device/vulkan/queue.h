// Each busy queue has a thread. It turns all the commands that are waiting into one batch, so the
// longer the device takes, the larger the batches become. Host calls and waits end a batch.
#pragma once

#include "device/vulkan/batch.h"

namespace anywarp::vulkan {

/// The batches of a device that no queue is using. Thread-safe.
class BatchPool {
 public:
  BatchPool(Gpu& gpu, Memory& memory) : gpu_(gpu), memory_(memory) {}

  const Memory& memory() const { return memory_; }

  std::unique_ptr<Batch> take();
  void giveBack(std::unique_ptr<Batch> batch);

 private:
  Gpu& gpu_;
  Memory& memory_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Batch>> idle_;
};

std::shared_ptr<QueueGroup> createQueueGroup(BatchPool& batches);

}  // namespace anywarp::vulkan
