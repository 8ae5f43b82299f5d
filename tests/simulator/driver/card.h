#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>

#include "driver/allocation.h"
#include "driver/machine.h"
#include "processor.h"

namespace simulator {

/// One GPU, as one process has it: its page tables and its compute units. Thread-safe.
class Card final : public PageTables {
 public:
  Card(const Machine& machine, uint32_t number) : machine_(machine), number_(number) {}

  const Model& model() const { return *machine_.model; }
  uint32_t number() const { return number_; }
  uint32_t id() const { return Machine::idOf(number_); }
  uint64_t freeBytes() const;
  Allocation::Account& usedBytes() { return usedBytes_; }

  /// Refuses to lay it over another allocation.
  void map(uint64_t address, uint64_t bytes, const std::shared_ptr<Allocation>& memory,
           uint64_t offset, bool writable, bool executable);
  /// Of the mapping that starts there.
  void unmap(uint64_t address);
  /// Maps the program's own pages at their own addresses, as the SVM interface does.
  void mirror(uint64_t address, uint64_t bytes);
  /// The program is about to unmap those pages.
  void dropMirrored(uint64_t address, uint64_t bytes);
  std::optional<Mapping> find(uint64_t address) const override;

  /// They start at the first call.
  Processor& units();
  void pause(const std::function<void()>& action);

  /// After a page fault, KFD never runs that process's queues on the card again.
  std::atomic<bool> evicted = false;

 private:
  struct Entry {
    Mapping mapping;
    std::shared_ptr<Allocation> memory;  // null for mirrored pages
  };

  bool isTaken(uint64_t address, uint64_t bytes) const;
  bool cutMirrored(uint64_t address, uint64_t bytes);
  void replace(uint64_t address, uint64_t bytes, Entry entry);

  const Machine& machine_;
  uint32_t number_;
  Allocation::Account usedBytes_ = 0;
  mutable std::shared_mutex mutex_;
  std::map<uint64_t, Entry> entries_;
  std::once_flag starting_;
  std::unique_ptr<Processor> units_;
  std::atomic<bool> started_ = false;
};

}  // namespace simulator
