#include "queues.h"

#include <deque>
#include <thread>

#include "commands.h"
#include "memory.h"
#include "physical_device.h"
#include "settings.h"
#include "synchronization.h"

namespace pretend {

struct Batch {
  using Points = std::vector<std::pair<VkSemaphore, uint64_t>>;

  Points waits;
  std::vector<VkCommandBuffer> buffers;
  std::vector<std::function<void()>> bindings;
  Points signals;
  VkFence fence = nullptr;
  uint64_t number = 0;   // of its vkQueueSubmit
  uint32_t earlier = 0;  // batches of the device that were pending then
};

}  // namespace pretend

struct VkQueue_T {
  void* dispatchKey;
  pretend::Device& device;
  uint32_t family;
  uint32_t index;
  std::deque<pretend::Batch> batches;  // the first may be running
  bool isClosed = false;
  std::thread thread;
};

namespace pretend {
namespace {

using Kind = Command::Kind;

/// Runs the commands of a batch under the watchdog.
class Execution {
 public:
  Execution(const VkQueue_T& queue, const Batch& batch)
      : queue_(queue), device_(queue.device), batch_(batch) {}

  void run(uint32_t overlapped) {
    for (VkCommandBuffer buffer : batch_.buffers) {
      for (const Command& command : buffer->commands) {
        ++counts_.at(static_cast<size_t>(command.kind));
        (command.kind == Kind::Dispatch ? groups_ : bytes_) += command.amount;
        if (mayGoOn()) {
          run(command);
        }
      }
    }
    trace(
        "submit number=%lu family=%u queue=%u dispatches=%lu groups=%lu copies=%lu fills=%lu "
        "bytes=%lu earlier=%u overlapped=%u microseconds=%ld outcome=%s",
        batch_.number, queue_.family, queue_.index, counts_[0], groups_, counts_[1], counts_[2],
        bytes_, batch_.earlier, overlapped, total_ / std::chrono::microseconds(1),
        outcome_.c_str());
  }

 private:
  bool mayGoOn() {
    const std::scoped_lock lock(device_.mutex);
    const bool goesOn = device_.health == Health::Sound ||
                        (device_.health == Health::Reset && settings().killsOnlyWaves);
    if (!goesOn && outcome_ == "done") {
      outcome_ = "skipped";
    }
    return goesOn;
  }

  void run(const Command& command) {
    const std::chrono::milliseconds allowed(settings().watchdogMilliseconds);
    const Clock::duration left = allowed.count() != 0 ? allowed - watched_ : Clock::duration::max();
    Clock::duration taken{};
    if (command.dispatch) {
      taken = device_.engine.run(*command.dispatch, left);
    } else {
      const Clock::time_point start = Clock::now();
      command.action();
      taken = Clock::now() - start;
    }
    total_ += taken;
    watched_ += taken;
    if (taken >= left) {
      outcome_ = "killed";
      watched_ = {};
      const std::scoped_lock lock(device_.mutex);
      device_.health = std::max(device_.health, Health::Reset);
    }
  }

  const VkQueue_T& queue_;
  Device& device_;
  const Batch& batch_;
  std::array<uint64_t, 4> counts_{};  // by kind
  uint64_t groups_ = 0;
  uint64_t bytes_ = 0;
  Clock::duration total_{};
  Clock::duration watched_{};
  std::string outcome_ = "done";
};

bool canStart(const VkQueue_T& queue) {
  return !queue.batches.empty() &&
         (queue.device.health == Health::Lost ||
          std::ranges::all_of(queue.batches.front().waits, [](const auto& point) {
            return point.first->value >= (point.first->isTimeline ? point.second : 1);
          }));
}

void finish(const Batch& batch) {
  for (const auto& [semaphore, value] : batch.waits) {
    semaphore->value = semaphore->isTimeline ? semaphore->value : 0;
  }
  for (const auto& [semaphore, value] : batch.signals) {
    semaphore->value = semaphore->isTimeline ? std::max(value, semaphore->value) : 1;
  }
  for (VkCommandBuffer buffer : batch.buffers) {
    --buffer->uses;
  }
  if (batch.fence != nullptr) {
    batch.fence->isSignalled = true;
  }
}

void serve(VkQueue queue) {
  Device& device = queue->device;
  std::unique_lock lock(device.mutex);
  while (true) {
    device.changed.wait(lock, [&] { return queue->isClosed || canStart(*queue); });
    if (queue->isClosed) {
      return;
    }
    const Batch& batch = queue->batches.front();
    const uint32_t overlapped = device.running++;
    lock.unlock();
    for (const auto& binding : batch.bindings) {
      binding();
    }
    if (!batch.buffers.empty()) {
      Execution(*queue, batch).run(overlapped);
    }
    lock.lock();
    finish(batch);
    queue->batches.pop_front();
    --device.running;
    --device.pending;
    device.changed.notify_all();
  }
}

void enqueue(VkQueue queue, std::vector<Batch> batches, VkFence fence, bool counts) {
  Device& device = queue->device;
  for (const Batch& batch : batches) {
    for (VkCommandBuffer buffer : batch.buffers) {
      require(buffer->isComplete, "a command buffer is submitted before its end");
      require(buffer->family == queue->family, "a command buffer is another queue family's");
    }
  }
  if (fence != nullptr) {
    (batches.empty() ? batches.emplace_back() : batches.back()).fence = fence;
  }
  std::unique_lock lock(device.mutex);
  if (device.health == Health::Lost ||
      (counts && (++device.submits == settings().loseAtSubmit || device.health == Health::Reset))) {
    device.lose(lock);
  }
  for (Batch& batch : batches) {
    batch.number = device.submits;
    batch.earlier = device.pending++;
    for (VkCommandBuffer buffer : batch.buffers) {
      ++buffer->uses;
    }
    queue->batches.push_back(std::move(batch));
  }
  device.changed.notify_all();
}

/// For VkSubmitInfo and VkBindSparseInfo.
Batch batchOf(const auto& info) {
  const auto* values = findIn<VkTimelineSemaphoreSubmitInfo>(
      &info, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
  Batch batch;
  for (uint32_t index = 0; index < info.waitSemaphoreCount; ++index) {
    VkSemaphore semaphore = info.pWaitSemaphores[index];
    batch.waits.emplace_back(semaphore,
                             semaphore->isTimeline ? values->pWaitSemaphoreValues[index] : 0);
  }
  for (uint32_t index = 0; index < info.signalSemaphoreCount; ++index) {
    VkSemaphore semaphore = info.pSignalSemaphores[index];
    batch.signals.emplace_back(semaphore,
                               semaphore->isTimeline ? values->pSignalSemaphoreValues[index] : 0);
  }
  return batch;
}

void submit(VkQueue queue, uint32_t count, const VkSubmitInfo* infos, VkFence fence) {
  std::vector<Batch> batches;
  for (const VkSubmitInfo& info : std::span(infos, count)) {
    batches.emplace_back(batchOf(info))
        .buffers.assign(info.pCommandBuffers, info.pCommandBuffers + info.commandBufferCount);
  }
  enqueue(queue, std::move(batches), fence, true);
}

void submit2(VkQueue queue, uint32_t count, const VkSubmitInfo2* infos, VkFence fence) {
  std::vector<Batch> batches;
  for (const VkSubmitInfo2& info : std::span(infos, count)) {
    Batch& batch = batches.emplace_back();
    for (const auto& wait : std::span(info.pWaitSemaphoreInfos, info.waitSemaphoreInfoCount)) {
      batch.waits.emplace_back(wait.semaphore, wait.value);
    }
    for (const auto& each : std::span(info.pCommandBufferInfos, info.commandBufferInfoCount)) {
      batch.buffers.push_back(each.commandBuffer);
    }
    for (const auto& each : std::span(info.pSignalSemaphoreInfos, info.signalSemaphoreInfoCount)) {
      batch.signals.emplace_back(each.semaphore, each.value);
    }
  }
  enqueue(queue, std::move(batches), fence, true);
}

void bindSparse(VkQueue queue, uint32_t count, const VkBindSparseInfo* infos, VkFence fence) {
  require((queueFamilies().at(queue->family).flags & VK_QUEUE_SPARSE_BINDING_BIT) != 0,
          "this queue family has no sparse binding");
  std::vector<Batch> batches;
  for (const VkBindSparseInfo& info : std::span(infos, count)) {
    Batch& batch = batches.emplace_back(batchOf(info));
    for (const auto& buffer : std::span(info.pBufferBinds, info.bufferBindCount)) {
      for (const VkSparseMemoryBind& bind : std::span(buffer.pBinds, buffer.bindCount)) {
        batch.bindings.push_back(prepareBinding(buffer.buffer, bind));
      }
    }
  }
  enqueue(queue, std::move(batches), fence, false);
}

VkResult waitForQueue(VkQueue queue) {
  return queue->device.wait(UINT64_MAX, [&] { return queue->batches.empty(); });
}

VkResult waitForDevice(VkDevice handle) {
  Device& device = deviceOf(handle);
  return device.wait(UINT64_MAX, [&] { return device.pending == 0; });
}

void getQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue* out) {
  require(deviceOf(device).queues.contains({family, index}), "the device has no such queue");
  *out = deviceOf(device).queues.at({family, index});
}

void getQueue2(VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* out) {
  getQueue(device, info->queueFamilyIndex, info->queueIndex, out);
}

}  // namespace

void startQueues(VkDevice handle, const VkDeviceCreateInfo& info) {
  Device& device = deviceOf(handle);
  for (const auto& family : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    for (uint32_t index = 0; index < family.queueCount; ++index) {
      auto* queue = new VkQueue_T{dispatchKeyOf(handle), device, family.queueFamilyIndex, index};
      device.queues[{queue->family, index}] = queue;
      queue->thread = std::thread(serve, queue);
    }
  }
}

void stopQueues(Device& device) {
  for (const auto& [place, queue] : device.queues) {
    {
      const std::scoped_lock lock(device.mutex);
      queue->isClosed = true;
      device.changed.notify_all();
    }
    queue->thread.join();
    delete queue;
  }
}

EntryPoints queueEntryPoints() {
  return {
      PRETEND_ENTRY(vkGetDeviceQueue, getQueue),      PRETEND_ENTRY(vkGetDeviceQueue2, getQueue2),
      PRETEND_ENTRY(vkQueueSubmit, submit),           PRETEND_ENTRY(vkQueueSubmit2, submit2),
      PRETEND_ENTRY(vkQueueBindSparse, bindSparse),   PRETEND_ENTRY(vkQueueWaitIdle, waitForQueue),
      PRETEND_ENTRY(vkDeviceWaitIdle, waitForDevice),
  };
}

}  // namespace pretend
