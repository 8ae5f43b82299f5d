#include "device/cpu/transfer_job.h"

#include <algorithm>
#include <cstring>

#include "check/memory_map.h"
#include "device/host/move_bytes.h"
#include "device/host/worker.h"
#include "support/settings.h"

namespace anywarp::cpu {
namespace {

/// Less than this is not worth another thread.
constexpr uint64_t kPieceBytes = 512 << 10;

uint64_t bytesIn(const Extent& extent) { return extent.rowBytes * extent.rows * extent.slices; }

/// Numbers the bytes of a box row by row, and hands a subclass runs that lie within one row.
class TransferJob : public host::Job {
 public:
  TransferJob(const Extent& extent, std::shared_ptr<host::StickyFault> fault)
      : Job((bytesIn(extent) + kPieceBytes - 1) / kPieceBytes, std::move(fault), Sharing::AnyOrder),
        extent_(extent) {}

 protected:
  struct Place {
    uint64_t column;
    uint64_t row;
    uint64_t slice;

    std::byte* in(const Pitched& box) const {
      return reinterpret_cast<std::byte*>(box.address + slice * box.slicePitch +
                                          row * box.rowPitch + column);
    }
  };

  virtual void transfer(const Place& place, uint64_t bytes) const = 0;

 private:
  void run(host::Worker& worker) override {
    const host::Worker::Session session(worker);
    worker.start([](void* job) { static_cast<TransferJob*>(job)->transferPieces(); }, this);
  }

  void transferPieces() {
    while (const Items pieces = claimRun()) {
      const uint64_t end = std::min(pieces.end * kPieceBytes, bytesIn(extent_));
      for (uint64_t next = pieces.begin * kPieceBytes; next < end;) {
        const uint64_t row = next / extent_.rowBytes;
        const Place place{next % extent_.rowBytes, row % extent_.rows, row / extent_.rows};
        const uint64_t bytes = std::min(extent_.rowBytes - place.column, end - next);
        transfer(place, bytes);
        next += bytes;
      }
    }
  }

  Extent extent_;
};

class CopyJob : public TransferJob {
 public:
  CopyJob(Copy copy, std::shared_ptr<host::StickyFault> fault)
      : TransferJob(copy.extent, std::move(fault)), copy_(std::move(copy)) {}

 private:
  void transfer(const Place& place, uint64_t bytes) const override {
    if (settings().check) {
      check::memoryMap().noteTransfer("a memory copy",
                                      reinterpret_cast<Address>(place.in(copy_.destination)),
                                      reinterpret_cast<Address>(place.in(copy_.source)), bytes);
    }
    host::moveBytes(place.in(copy_.destination), place.in(copy_.source), bytes);
  }

  std::string subject() const override { return "a memory copy"; }

  Copy copy_;
};

class FillJob : public TransferJob {
 public:
  FillJob(const Fill& fill, std::shared_ptr<host::StickyFault> fault)
      : TransferJob(fill.extent, std::move(fault)), fill_(fill) {}

 private:
  template <typename Element>
  void repeat(std::byte* destination, uint64_t bytes) const {
    const auto element = static_cast<Element>(fill_.pattern);
    for (uint64_t offset = 0; offset + sizeof element <= bytes; offset += sizeof element) {
      std::memcpy(destination + offset, &element, sizeof element);
    }
  }

  void transfer(const Place& place, uint64_t bytes) const override {
    std::byte* destination = place.in(fill_.destination);
    if (settings().check) {
      check::memoryMap().noteTransfer("a memory fill", reinterpret_cast<Address>(destination), 0,
                                      bytes);
    }
    if (fill_.patternBytes == 1 || fill_.pattern == 0) {
      std::memset(destination, static_cast<uint8_t>(fill_.pattern), bytes);
    } else if (fill_.patternBytes == 2) {
      repeat<uint16_t>(destination, bytes);
    } else {
      repeat<uint32_t>(destination, bytes);
    }
  }

  std::string subject() const override { return "a memory fill"; }

  Fill fill_;
};

}  // namespace

std::unique_ptr<host::Job> makeCopyJob(Copy copy, std::shared_ptr<host::StickyFault> fault) {
  return std::make_unique<CopyJob>(std::move(copy), std::move(fault));
}

std::unique_ptr<host::Job> makeFillJob(const Fill& fill, std::shared_ptr<host::StickyFault> fault) {
  return std::make_unique<FillJob>(fill, std::move(fault));
}

}  // namespace anywarp::cpu
