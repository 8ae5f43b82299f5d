#include "device/gpu/migration/mirror.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "device/gpu/stream/transfers.h"

namespace anywarp::gpu {
namespace {

/// Smaller pages would take more round trips, and more mappings than a process may have.
constexpr uint64_t kMirrorPageBytes = 2 * kMebibyte;

/// The host's pages that hold a range.
struct HostPages {
  HostPages(Address address, uint64_t length)
      : slack(address % getpagesize()),
        start(reinterpret_cast<void*>(address - slack)),
        bytes(roundUp(slack + length, getpagesize())) {}

  uint64_t slack;
  void* start;
  uint64_t bytes;
};

void checkMirroring(bool succeeded) {
  if (!succeeded) {
    fail(Status::LaunchFailed, "cannot bring device memory to the CPU for a kernel: {}.",
         std::strerror(errno));
  }
}

}  // namespace

void Mirror::during(const std::function<Gate::Closure()>& closeGate,
                    const std::function<void()>& action) {
  join(closeGate);
  std::exception_ptr thrown;
  try {
    action();
  } catch (...) {
    thrown = std::current_exception();
  }
  if (const std::optional<Error> failure = leave()) {
    throw Error(*failure);
  }
  if (thrown) {
    std::rethrow_exception(thrown);
  }
}

void Mirror::join(const std::function<Gate::Closure()>& closeGate) {
  const std::scoped_lock turn(usersMutex_);
  if (users_ == 0) {
    host::expectPageFaults(*this);
    closure_ = closeGate();
    const std::scoped_lock lock(mutex_);
    open_ = true;
    failure_.reset();
  }
  ++users_;
}

std::optional<Error> Mirror::leave() {
  std::unique_lock turn(usersMutex_);
  if (--users_ == 0) {
    const std::scoped_lock lock(mutex_);
    open_ = false;
    putBack();
    closure_.reset();
    ++closings_;
    closed_.notify_all();
  } else if (channel_.map.isShared()) {  // the gate does not keep other processes from stale pages
    closed_.wait(turn, [this, before = closings_] { return closings_ != before; });
  }
  const std::scoped_lock lock(mutex_);
  return failure_;
}

bool Mirror::serve(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  const Segment segment = channel_.map.around(address);
  if (!open_ || segment.onHost) {
    return false;
  }
  const Address aligned = address - address % kMirrorPageBytes;
  const Address start = std::max(aligned, segment.start);
  const uint64_t bytes =
      std::min(aligned + kMirrorPageBytes, segment.start + segment.bytes) - start;
  try {
    if (const auto known = pages_.find(start); known != pages_.end()) {
      Page& page = known->second;
      const HostPages pages(start, bytes);
      if (!page.written && channel_.map.isShared()) {
        page.before.assign(page.copy + pages.slack, page.copy + pages.slack + bytes);
      }
      checkMirroring(mprotect(pages.start, pages.bytes, PROT_READ | PROT_WRITE) == 0);
      page.written = true;
    } else {
      pages_[start] = fetch(start, bytes);
    }
    return true;
  } catch (const Error& error) {
    failure_ = error;
    return false;
  }
}

/// The page is filled elsewhere, so that no thread sees it half done.
Mirror::Page Mirror::fetch(Address start, uint64_t bytes) const {
  const HostPages pages(start, bytes);
  void* copy =
      mmap(nullptr, pages.bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  checkMirroring(copy != MAP_FAILED);
  try {
    copyNow(channel_, {{reinterpret_cast<Address>(copy) + pages.slack}, {start}, {bytes}});
    checkMirroring(mprotect(copy, pages.bytes, PROT_READ) == 0 &&
                   mremap(copy, 0, pages.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pages.start) !=
                       MAP_FAILED);
  } catch (const Error&) {
    munmap(copy, pages.bytes);
    throw;
  }
  return {start, bytes, static_cast<std::byte*>(copy)};
}

void Mirror::putBack() {
  for (const auto& [start, page] : std::exchange(pages_, {})) {
    const HostPages pages(start, page.bytes);
    try {
      checkMirroring(mmap(pages.start, pages.bytes, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1,
                          0) != MAP_FAILED);
      if (!page.before.empty()) {
        copyChanges(page);
      } else if (page.written) {
        copyNow(channel_,
                {{start}, {reinterpret_cast<Address>(page.copy + pages.slack)}, {page.bytes}});
      }
    } catch (const Error& error) {
      failure_ = error;
    }
    munmap(page.copy, pages.bytes);
  }
}

/// The rest of the page may be stale by now.
void Mirror::copyChanges(const Page& page) const {
  const std::span<const std::byte> now(page.copy + HostPages(page.start, page.bytes).slack,
                                       page.bytes);
  DirectFeed feed(channel_);
  for (uint64_t first = 0; first < page.bytes; ++first) {
    uint64_t end = first;
    while (end < page.bytes && now[end] != page.before[end]) {
      ++end;
    }
    if (end != first) {
      recordCopy(feed,
                 {{page.start + first}, {reinterpret_cast<Address>(&now[first])}, {end - first}});
      first = end;
    }
  }
  feed.drain();
}

}  // namespace anywarp::gpu
