#include "driver/allocation.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <sstream>

#include "driver/failure.h"
#include "driver/kfd_interface.h"
#include "driver/machine.h"

namespace simulator {
namespace {

/// A dma-buf's name has this, and then its traits.
constexpr std::string_view kDmaBufName = "simulated-dma-buf";

struct DmaBufs {
  std::mutex mutex;
  std::map<ino_t, std::weak_ptr<Allocation>> byInode;
};

DmaBufs& dmaBufs() {
  static auto* const all = new DmaBufs;
  return *all;
}

struct stat statusOf(int file) {
  struct stat status{};
  refuseUnless(fstat(file, &status) == 0, EBADF);
  return status;
}

void* mapPages(void* at, uint64_t bytes, int flags, int file, uint64_t offset) {
  void* pages = mmap(at, bytes, PROT_READ | PROT_WRITE,
                     flags | MAP_NORESERVE | (at != nullptr ? MAP_FIXED : 0), file, offset);
  refuseUnless(pages != MAP_FAILED, ENOMEM);
  madvise(pages, bytes, MADV_DONTFORK);
  madvise(pages, bytes, MADV_DONTDUMP);
  return pages;
}

}  // namespace

Allocation::Allocation(const Traits& traits, void* data, bool ownsPages)
    : traits_(traits), data_(static_cast<std::byte*>(data)), ownsPages_(ownsPages) {}

Allocation::~Allocation() {
  if (ownsPages_) {
    if ((traits_.flags & KFD_IOC_ALLOC_MEM_FLAGS_GTT) != 0) {
      madvise(data_, traits_.bytes, MADV_REMOVE);
    }
    munmap(data_, traits_.bytes);
  }
  if (account_ != nullptr) {
    *account_ -= traits_.bytes;
  }
  if (exported_ >= 0) {
    close(exported_);
  }
}

bool Allocation::isOnDevice() const { return (traits_.flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM) != 0; }

std::shared_ptr<Allocation> Allocation::onDevice(const Traits& traits, int garbage,
                                                 Account& account) {
  std::shared_ptr<Allocation> memory(new Allocation(
      traits, mapPages(nullptr, traits.bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), true));
  for (uint64_t done = 0; done < traits.bytes; done += kGarbageBytes) {
    mapPages(memory->data_ + done, std::min(kGarbageBytes, traits.bytes - done), MAP_PRIVATE,
             garbage, 0);
  }
  account += traits.bytes;
  memory->account_ = &account;
  return memory;
}

std::shared_ptr<Allocation> Allocation::inFile(const Traits& traits, int file, uint64_t offset) {
  return std::shared_ptr<Allocation>(
      new Allocation(traits, mapPages(nullptr, traits.bytes, MAP_SHARED, file, offset), true));
}

std::shared_ptr<Allocation> Allocation::ofProgram(const Traits& traits, uint64_t address) {
  return std::shared_ptr<Allocation>(
      new Allocation(traits, reinterpret_cast<void*>(address), false));
}

int Allocation::exportFile(const std::shared_ptr<Allocation>& allocation) {
  refuseUnless(allocation->isOnDevice(), EPERM);
  const std::scoped_lock lock(dmaBufs().mutex);
  if (allocation->exported_ < 0) {
    const auto [gpu, flags, bytes] = allocation->traits_;
    const int file =
        memfd_create(std::format("{} {} {}", kDmaBufName, gpu, flags).c_str(), MFD_CLOEXEC);
    refuseUnless(file >= 0, EMFILE);
    allocation->exported_ = file;
    for (uint64_t done = 0; done < bytes;) {
      const ssize_t written = write(file, allocation->data_ + done, bytes - done);
      refuseUnless(written > 0, ENOMEM);
      done += written;
    }
    mapPages(allocation->data_, bytes, MAP_SHARED, file, 0);
    dmaBufs().byInode[statusOf(file).st_ino] = allocation;
  }
  const int copy = fcntl(allocation->exported_, F_DUPFD_CLOEXEC, 0);
  refuseUnless(copy >= 0, EMFILE);
  return copy;
}

std::shared_ptr<Allocation> Allocation::import(int file) {
  const struct stat status = statusOf(file);
  std::error_code unreadable;
  std::istringstream name(
      std::filesystem::read_symlink(std::format("/proc/self/fd/{}", file), unreadable).string());
  std::string kind;
  Traits traits{.bytes = static_cast<uint64_t>(status.st_size)};
  refuseUnless(name >> kind >> traits.gpu >> traits.flags && kind.ends_with(kDmaBufName), EINVAL);

  const std::scoped_lock lock(dmaBufs().mutex);
  std::weak_ptr<Allocation>& known = dmaBufs().byInode[status.st_ino];
  std::shared_ptr<Allocation> allocation = known.lock();
  if (!allocation) {
    known = allocation = inFile(traits, file, 0);
    allocation->exported_ = fcntl(file, F_DUPFD_CLOEXEC, 0);
  }
  return allocation;
}

}  // namespace simulator
