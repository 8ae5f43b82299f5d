#include "device/cpu/memory/virtual_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>
#include <set>

#include "support/error.h"
#include "support/sizes.h"

namespace anywarp::cpu {
namespace {

constexpr int kReserving = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
constexpr int kReadWrite = PROT_READ | PROT_WRITE;
/// A shared allocation's offset in the sparse file is its address.
constexpr uint64_t kAddressSpaceBytes = uint64_t{1} << 48;

void* pointer(Address address) { return reinterpret_cast<void*>(address); }

void check(bool succeeded, const char* action) {
  if (!succeeded) {
    fail(errno == ENOMEM ? Status::OutOfMemory : Status::OperatingSystem, "cannot {}: {}", action,
         std::strerror(errno));
  }
}

Address checkedMapping(void* result, const char* action) {
  check(result != MAP_FAILED, action);
  return reinterpret_cast<Address>(result);
}

File createFile(uint64_t bytes) {
  File file(memfd_create("anywarp-memory", MFD_CLOEXEC));
  check(file && ftruncate(file.descriptor(), static_cast<off_t>(bytes)) == 0,
        "create shareable memory");
  return file;
}

/// Counts bytes as used.
class Charge {
 public:
  Charge(MemoryBudget& budget, uint64_t bytes) : budget_(budget), bytes_(bytes) {
    if (!budget.charge(bytes)) {
      fail(Status::OutOfMemory, "cannot create {} bytes of device memory: {} are free.", bytes,
           budget.freeBytes());
    }
  }
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { budget_.refund(bytes_); }

 private:
  MemoryBudget& budget_;
  uint64_t bytes_;
};

/// Programs hold thousands of these, so only an exportable one takes a file descriptor. Any other
/// is an anonymous shared mapping, which mremap can duplicate.
class Pages : public PhysicalMemory {
 public:
  Pages(uint64_t bytes, File file, std::unique_ptr<Charge> charge)
      : bytes_(bytes), file_(std::move(file)), charge_(std::move(charge)) {
    if (!file_) {
      home_ = checkedMapping(mmap(nullptr, bytes, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1, 0),
                             "create device memory");
    }
  }
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() override {
    if (home_ != 0) {
      munmap(pointer(home_), bytes_);
    }
  }

  uint64_t bytes() const override { return bytes_; }
  bool isExportable() const override { return static_cast<bool>(file_); }
  int descriptor() const override { return file_.descriptor(); }

  void mapAt(Address address, uint64_t bytes, uint64_t offset, int protection = PROT_NONE) const {
    checkedMapping(file_ ? mmap(pointer(address), bytes, protection, MAP_SHARED | MAP_FIXED,
                                file_.descriptor(), static_cast<off_t>(offset))
                         : mremap(pointer(home_ + offset), 0, bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
                                  pointer(address)),
                   "map device memory");
  }

 private:
  uint64_t bytes_;
  File file_;
  std::unique_ptr<Charge> charge_;
  Address home_ = 0;
};

/// Moves the arena's pages into a file, in place. A page at an allocation's edge holds its
/// neighbours too, so it moves once and stays.
class SharedPages {
 public:
  const Pages& file() {
    const std::scoped_lock lock(mutex_);
    if (!file_) {
      file_ = std::make_unique<Pages>(kAddressSpaceBytes, createFile(kAddressSpaceBytes), nullptr);
    }
    return *file_;
  }

  void share(Address address, uint64_t bytes) {
    const Pages& pages = file();
    const std::scoped_lock lock(mutex_);
    const Address end = roundUp(address + bytes, page_);
    for (Address at = address / page_ * page_; at < end;) {
      const auto nextEdge = edges_.lower_bound(at);
      const Address stop = nextEdge == edges_.end() ? end : std::min(end, *nextEdge);
      moveInto(pages, at, stop - at);
      at = stop + page_;
    }
    for (const Address edge : {address, address + bytes}) {
      if (edge % page_ != 0) {
        edges_.insert(edge / page_ * page_);
      }
    }
  }

  /// The contents are lost.
  void unshare(Address address, uint64_t bytes) noexcept {
    const Address begin = roundUp(address, page_);
    const Address end = (address + bytes) / page_ * page_;
    if (begin >= end) {
      return;
    }
    const std::scoped_lock lock(mutex_);
    if (mmap(pointer(begin), end - begin, kReadWrite, kReserving | MAP_FIXED, -1, 0) !=
        MAP_FAILED) {
      madvise(pointer(begin), end - begin, MADV_HUGEPAGE);
      fallocate(file_->descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                static_cast<off_t>(begin), static_cast<off_t>(end - begin));
      edges_.erase(edges_.lower_bound(begin), edges_.lower_bound(end));
    }
  }

  uint64_t pageBytes() const { return page_; }

 private:
  static void moveInto(const Pages& pages, Address address, uint64_t bytes) {
    for (uint64_t done = 0; done < bytes;) {
      const ssize_t written = pwrite(pages.descriptor(), pointer(address + done), bytes - done,
                                     static_cast<off_t>(address + done));
      check(written > 0 || errno == EINTR, "share device memory");
      done += std::max<ssize_t>(written, 0);
    }
    if (bytes > 0) {
      pages.mapAt(address, bytes, address, kReadWrite);
    }
  }

  uint64_t page_ = sysconf(_SC_PAGESIZE);
  std::mutex mutex_;
  std::unique_ptr<Pages> file_;
  std::set<Address> edges_;
};

class SharedRange : public SharedAllocation {
 public:
  SharedRange(SharedPages& pages, Address address, uint64_t bytes)
      : pages_(pages), address_(address), bytes_(bytes) {
    pages.share(address, bytes);
  }
  SharedRange(const SharedRange&) = delete;
  SharedRange& operator=(const SharedRange&) = delete;
  ~SharedRange() override { pages_.unshare(address_, bytes_); }

  uint64_t offset() const override { return address_; }

 private:
  SharedPages& pages_;
  Address address_;
  uint64_t bytes_;
};

class OpenRange : public OpenAllocation {
 public:
  OpenRange(int descriptor, uint64_t offset, uint64_t bytes)
      : slack_(offset % sysconf(_SC_PAGESIZE)),
        bytes_(slack_ + bytes),
        start_(checkedMapping(mmap(nullptr, bytes_, kReadWrite, MAP_SHARED, descriptor,
                                   static_cast<off_t>(offset - slack_)),
                              "map device memory")) {}
  OpenRange(const OpenRange&) = delete;
  OpenRange& operator=(const OpenRange&) = delete;
  ~OpenRange() override { munmap(pointer(start_), bytes_); }

  Address address() const override { return start_ + slack_; }

 private:
  uint64_t slack_;
  uint64_t bytes_;
  Address start_;
};

class CpuVirtualMemory : public VirtualMemory {
 public:
  CpuVirtualMemory(Arena& arena, MemoryBudget& budget) : arena_(arena), budget_(budget) {}

  uint64_t pageBytes() const override { return shared_.pageBytes(); }

  Address reserve(uint64_t bytes, uint64_t alignment, Address hint) override {
    const auto take = [](Address at, uint64_t size) {
      return checkedMapping(mmap(pointer(at), size, PROT_NONE, kReserving, -1, 0),
                            "reserve device addresses");
    };
    const Address first = take(hint, bytes);
    if (first % alignment == 0) {
      return first;
    }
    release(first, bytes);
    const Address wide = take(0, bytes + alignment);
    const Address aligned = roundUp(wide, alignment);
    release(wide, aligned - wide);
    release(aligned + bytes, wide + alignment - aligned);
    return aligned;
  }

  void release(Address address, uint64_t bytes) override { munmap(pointer(address), bytes); }

  std::shared_ptr<PhysicalMemory> create(uint64_t bytes, bool exportable) override {
    auto charge = std::make_unique<Charge>(budget_, bytes);
    return std::make_shared<Pages>(bytes, exportable ? createFile(bytes) : File(),
                                   std::move(charge));
  }

  std::shared_ptr<PhysicalMemory> import(File file) override {
    struct stat status{};
    if (!file || fstat(file.descriptor(), &status) != 0 || status.st_size <= 0) {
      fail(Status::InvalidValue, "the file descriptor is not one of exported device memory");
    }
    return std::make_shared<Pages>(status.st_size, std::move(file), nullptr);
  }

  void map(Address address, uint64_t bytes, const PhysicalMemory& memory,
           uint64_t offset) override {
    static_cast<const Pages&>(memory).mapAt(address, bytes, offset);
  }

  void unmap(Address address, uint64_t bytes) override {
    checkedMapping(mmap(pointer(address), bytes, PROT_NONE, kReserving | MAP_FIXED, -1, 0),
                   "unmap device memory");
  }

  void protect(Address address, uint64_t bytes, Access access) override {
    const int someAccess = access == Access::Read ? PROT_READ : kReadWrite;
    check(mprotect(pointer(address), bytes, access == Access::None ? PROT_NONE : someAccess) == 0,
          "set access to device memory");
  }

  const PhysicalMemory& sharedAllocations() override { return shared_.file(); }

  std::unique_ptr<SharedAllocation> share(Address address, uint64_t bytes) override {
    arena_.keepMappings();
    return std::make_unique<SharedRange>(shared_, address, bytes);
  }

  std::unique_ptr<OpenAllocation> open(const PhysicalMemory& allocations, uint64_t offset,
                                       uint64_t bytes) override {
    if (offset >= allocations.bytes() || bytes > allocations.bytes() - offset) {
      fail(Status::InvalidValue, "the IPC handle is not of memory on the CPU");
    }
    return std::make_unique<OpenRange>(allocations.descriptor(), offset, bytes);
  }

 private:
  Arena& arena_;
  MemoryBudget& budget_;
  SharedPages shared_;
};

}  // namespace

std::unique_ptr<VirtualMemory> createVirtualMemory(Arena& arena, MemoryBudget& budget) {
  return std::make_unique<CpuVirtualMemory>(arena, budget);
}

}  // namespace anywarp::cpu
