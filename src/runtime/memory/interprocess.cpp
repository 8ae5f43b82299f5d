#include "runtime/memory/interprocess.h"

#include <unistd.h>

#include <algorithm>
#include <latch>
#include <utility>

#include "runtime/context.h"
#include "runtime/memory/pool.h"
#include "runtime/rejection.h"
#include "support/process_wide.h"

namespace anywarp {
namespace {

/// Holds back all new work, and waits for the old, for as long as it lives.
class Standstill {
 public:
  Standstill() {
    const std::vector<Context*> contexts = activeContexts();
    if (contexts.empty()) {
      return;
    }
    const std::shared_ptr<Queue> gate = contexts.front()->queues().createQueue();
    gate->submit(HostCall{[over = over_] { over->wait(); }});
    std::vector<Marker> earlier;
    for (Context* context : contexts) {
      std::ranges::move(context->waitFor(Marker::endOf(gate)), std::back_inserter(earlier));
    }
    std::ranges::for_each(earlier, &Marker::wait);
  }
  Standstill(const Standstill&) = delete;
  Standstill& operator=(const Standstill&) = delete;
  ~Standstill() { over_->count_down(); }

 private:
  std::shared_ptr<std::latch> over_ = std::make_shared<std::latch>(1);
};

struct OpenHandles {
  struct Opening {
    Address address = 0;
    uint64_t allocationId = 0;
    int count = 0;
  };

  std::mutex exporting;
  std::mutex mutex;
  std::map<std::pair<uint64_t, MemoryHandle>, Opening> byContext;
};

Allocation mapImport(VisibleDevice& device, const PhysicalMemory& memory,
                     const MemoryHandle& handle) {
  expect(handle.bytes > 0);
  const std::shared_ptr<OpenAllocation> mapping =
      device.virtualMemory().open(memory, handle.offset, handle.bytes);
  return {.base = mapping->address(),
          .bytes = handle.bytes,
          .origin = Origin::Imported,
          .device = &device,
          .mapping = mapping};
}

}  // namespace

MemoryHandle exportAllocation(const Allocation& allocation) {
  expect(allocation.buffer && allocation.kind == MemoryKind::Device);
  VirtualMemory& space = allocation.device->virtualMemory();
  DeviceBuffer& buffer = *allocation.buffer;
  const std::scoped_lock lock(processWide<OpenHandles>().exporting);
  if (!buffer.sharing) {
    const Standstill standstill;
    buffer.sharing = space.share(buffer.address(), buffer.bytes());
  }
  return {ProcessFile::of(space.sharedAllocations().descriptor()), buffer.sharing->offset(),
          allocation.bytes, allocation.pool ? allocation.pool->number() : 0};
}

File exportPool(const MemoryPool& pool) {
  File file =
      ProcessFile::of(pool.device().virtualMemory().sharedAllocations().descriptor()).open();
  expect(lseek(file.descriptor(), static_cast<off_t>(pool.number()), SEEK_SET) >= 0,
         Status::OperatingSystem);
  return file;
}

Address openAllocation(Context& context, const MemoryHandle& handle) {
  expect(!handle.file.isOurs(), Status::InvalidContext);
  auto& open = processWide<OpenHandles>();
  const std::scoped_lock lock(open.mutex);
  auto found = open.byContext.find({context.id(), handle});
  if (found == open.byContext.end()) {
    VisibleDevice& device = context.visibleDevice();
    Allocation allocation =
        mapImport(device, *device.virtualMemory().import(handle.file.open()), handle);
    allocation.context = &context;
    const Address address = allocation.base;
    allocations().add(std::move(allocation));
    const OpenHandles::Opening opening{address, allocations().find(address)->id};
    found = open.byContext.emplace(std::pair(context.id(), handle), opening).first;
  }
  ++found->second.count;
  return found->second.address;
}

void closeAllocation(Address address) {
  const std::shared_ptr<const Allocation> allocation = allocations().find(address);
  expect(allocation && allocation->base == address);
  auto& open = processWide<OpenHandles>();
  std::unique_lock lock(open.mutex);
  const auto found = std::ranges::find(open.byContext, allocation->id,
                                       [](const auto& entry) { return entry.second.allocationId; });
  expect(found != open.byContext.end());
  if (--found->second.count == 0) {
    open.byContext.erase(found);
    lock.unlock();
    freeMemory(*allocation);
  }
}

Address importPoolAllocation(const std::shared_ptr<MemoryPool>& pool, const PhysicalMemory& memory,
                             const MemoryHandle& handle) {
  // Programs find a pointer's pool by trying each.
  expect(handle.file.inode == ProcessFile::of(memory.descriptor()).inode &&
         std::cmp_equal(handle.pool, lseek(memory.descriptor(), 0, SEEK_CUR)));
  Allocation allocation = mapImport(pool->device(), memory, handle);
  allocation.pool = pool;
  const Address address = allocation.base;
  allocations().add(std::move(allocation));
  return address;
}

}  // namespace anywarp
