#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "driver/card.h"
#include "driver/events.h"
#include "driver/scheduler.h"

#define SIMULATOR_EXPORT extern "C" __attribute__((visibility("default")))

namespace simulator {

/// What KFD keeps for a process. Its functions serve the ioctls, and throw Refusal. Thread-safe.
class Process {
 public:
  /// The first call's folder counts. It is never destroyed.
  static Process& instance(const char* folder = nullptr);

  const Machine& machine() const { return machine_; }
  Card& cardWithId(uint32_t id);
  Events& events() { return events_; }
  Scheduler& scheduler() { return scheduler_; }

  /// Each gives a new descriptor. The program maps them as it would the real nodes.
  int openKfd() const;
  int openRenderNode(uint32_t minor);
  Card& cardOfRenderNode(int file);
  /// Where a render node has device memory. It is past the file's end, so a touch is SIGBUS.
  static constexpr uint64_t kUnreachableOffset = uint64_t{1} << 50;

  void allocate(kfd_ioctl_alloc_memory_of_gpu_args& request);
  void free(const kfd_ioctl_free_memory_of_gpu_args& request);
  void map(kfd_ioctl_map_memory_to_gpu_args& request);
  void unmap(kfd_ioctl_unmap_memory_from_gpu_args& request);
  void shareAddresses(const kfd_ioctl_svm_args& request);
  void dropAddresses(uint64_t address, uint64_t bytes);
  void exportMemory(ExportDmaBuf& request);
  void importMemory(kfd_ioctl_import_dmabuf_args& request);

  void createQueue(kfd_ioctl_create_queue_args& request);
  void enableRuntime(RuntimeEnable& request);

 private:
  struct Handle {
    std::shared_ptr<Allocation> memory;
    uint64_t address = 0;
    std::set<Card*> cards;  // that have it mapped
  };

  explicit Process(const std::string& folder);

  /// Runs the action while the cards from that number on stand still.
  void pauseCards(size_t first, const std::function<void()>& action);
  Handle& find(uint64_t handle);
  uint64_t add(std::shared_ptr<Allocation> memory, uint64_t address);

  Machine machine_;
  int garbage_;
  int kfd_;         // for each card, its doorbells and then a page of registers
  int hostMemory_;  // what render nodes map
  std::shared_ptr<Allocation> doorbells_;
  std::deque<Card> cards_;
  Events events_;
  Scheduler scheduler_{events_};

  std::mutex mutex_;
  std::map<int, Card*> renderNodes_;
  std::map<uint64_t, Handle> handles_;
  uint64_t lastHandle_ = 0;
  uint64_t usedHostBytes_ = 0;
  bool reportsExceptions_ = false;
};

}  // namespace simulator
