#include "api/cupti/work_records.h"

#include <map>
#include <mutex>
#include <set>
#include <string>

#include "runtime/code/library.h"
#include "runtime/handles.h"
#include "runtime/memory/allocation.h"
#include "runtime/memory/array.h"

namespace anywarp::cupti {
namespace {

/// As cuFuncGetAttribute has it.
constexpr uint16_t kNominalRegisters = 32;

struct KernelFacts {
  const char* name = nullptr;
  uint32_t staticSharedBytes = 0;
  uint32_t localBytes = 0;
};

/// A launch holds only code, so its kernel is sought once, here, at no cost to other programs.
class KnownKernels {
 public:
  KernelFacts factsOf(const std::shared_ptr<const Kernel>& code) {
    {
      const std::scoped_lock lock(mutex_);
      if (const auto known = facts_.find(code); known != facts_.end()) {
        return known->second;
      }
    }
    const KernelFacts facts = search(*code);
    const std::scoped_lock lock(mutex_);
    return facts_[code] = facts;
  }

  /// Records point to their names, which must outlast any module or library.
  const char* kept(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    return names_.emplace(name).first->c_str();
  }

 private:
  KernelFacts search(const Kernel& code) {
    for (const std::shared_ptr<LibraryKernel>& kernel : handles<LibraryKernel>().all()) {
      if (const std::optional<KernelVariant> variant = kernel->variantWith(code)) {
        return {kept(kernel->name()), variant->staticSharedBytes, variant->localBytes()};
      }
    }
    return {kept(code.name)};  // a graph may outlive the module
  }

  std::mutex mutex_;
  std::map<std::weak_ptr<const Kernel>, KernelFacts, std::owner_less<>> facts_;
  std::set<std::string> names_;
};

CUpti_ActivityKernel10 kernelRecord(const KernelFacts& facts, Dim3 grid, Dim3 block) {
  CUpti_ActivityKernel10 record{};
  record.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
  record.name = facts.name;
  record.gridX = static_cast<int32_t>(grid.x);
  record.gridY = static_cast<int32_t>(grid.y);
  record.gridZ = static_cast<int32_t>(grid.z);
  record.blockX = static_cast<int32_t>(block.x);
  record.blockY = static_cast<int32_t>(block.y);
  record.blockZ = static_cast<int32_t>(block.z);
  record.registersPerThread = kNominalRegisters;
  record.staticSharedMemory = static_cast<int32_t>(facts.staticSharedBytes);
  record.localMemoryPerThread = facts.localBytes;
  return record;
}

CUpti_ActivityMemoryKind memoryKindAt(Address address) {
  if (const std::shared_ptr<const Allocation> allocation = allocations().find(address)) {
    if (allocation->kind == MemoryKind::Pinned) {
      return CUPTI_ACTIVITY_MEMORY_KIND_PINNED;
    }
    const bool isVariable = allocation->origin == Origin::Variable;
    if (allocation->kind == MemoryKind::Managed) {
      return isVariable ? CUPTI_ACTIVITY_MEMORY_KIND_MANAGED_STATIC
                        : CUPTI_ACTIVITY_MEMORY_KIND_MANAGED;
    }
    return isVariable ? CUPTI_ACTIVITY_MEMORY_KIND_DEVICE_STATIC
                      : CUPTI_ACTIVITY_MEMORY_KIND_DEVICE;
  }
  for (const std::shared_ptr<Array>& array : handles<Array>().all()) {
    if (const Pitched box = array->layout();
        address - box.address < box.slicePitch * array->extent().slices) {
      return CUPTI_ACTIVITY_MEMORY_KIND_ARRAY;
    }
  }
  return CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE;
}

CUpti_ActivityMemcpyKind directionOf(CUpti_ActivityMemoryKind from, CUpti_ActivityMemoryKind to) {
  // The host, the device, and arrays.
  constexpr std::array<std::array<CUpti_ActivityMemcpyKind, 3>, 3> kDirections{{
      {CUPTI_ACTIVITY_MEMCPY_KIND_HTOH, CUPTI_ACTIVITY_MEMCPY_KIND_HTOD,
       CUPTI_ACTIVITY_MEMCPY_KIND_HTOA},
      {CUPTI_ACTIVITY_MEMCPY_KIND_DTOH, CUPTI_ACTIVITY_MEMCPY_KIND_DTOD,
       CUPTI_ACTIVITY_MEMCPY_KIND_DTOA},
      {CUPTI_ACTIVITY_MEMCPY_KIND_ATOH, CUPTI_ACTIVITY_MEMCPY_KIND_ATOD,
       CUPTI_ACTIVITY_MEMCPY_KIND_ATOA},
  }};
  const auto sideOf = [](CUpti_ActivityMemoryKind kind) {
    if (kind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE || kind == CUPTI_ACTIVITY_MEMORY_KIND_PINNED) {
      return 0;
    }
    return kind == CUPTI_ACTIVITY_MEMORY_KIND_ARRAY ? 2 : 1;
  };
  return kDirections[sideOf(from)][sideOf(to)];
}

uint64_t bytesIn(const Extent& extent) { return extent.rowBytes * extent.rows * extent.slices; }

struct RecordMaker {
  bool asynchronous;

  using Result = std::optional<WorkRecord>;

  Result operator()(const auto& /*other*/) const { return std::nullopt; }

  Result operator()(const Launch& launch) const {
    CUpti_ActivityKernel10 record =
        kernelRecord(processWide<KnownKernels>().factsOf(launch.kernel), launch.grid, launch.block);
    record.dynamicSharedMemory = static_cast<int32_t>(launch.dynamicSharedBytes);
    record.launchType = launch.cooperative ? CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE
                                           : CUPTI_ACTIVITY_LAUNCH_TYPE_REGULAR;
    return record;
  }

  Result operator()(const HostWork& work) const {
    const char* name = work.call != nullptr ? work.call : work.name;
    return kernelRecord({processWide<KnownKernels>().kept(name)}, {}, {});
  }

  Result operator()(const Copy& copy) const {
    const CUpti_ActivityMemoryKind from = memoryKindAt(copy.source.address);
    const CUpti_ActivityMemoryKind to = memoryKindAt(copy.destination.address);
    CUpti_ActivityMemcpy6 record{};
    record.kind = CUPTI_ACTIVITY_KIND_MEMCPY;
    record.copyKind = directionOf(from, to);
    record.srcKind = from;
    record.dstKind = to;
    record.flags = asynchronous ? CUPTI_ACTIVITY_FLAG_MEMCPY_ASYNC : CUPTI_ACTIVITY_FLAG_NONE;
    record.bytes = bytesIn(copy.extent);
    record.copyCount = 1;
    return record;
  }

  Result operator()(const Fill& fill) const {
    CUpti_ActivityMemset4 record{};
    record.kind = CUPTI_ACTIVITY_KIND_MEMSET;
    record.value = fill.pattern;
    record.bytes = bytesIn(fill.extent);
    record.flags = asynchronous ? CUPTI_ACTIVITY_FLAG_MEMSET_ASYNC : CUPTI_ACTIVITY_FLAG_NONE;
    record.memoryKind = memoryKindAt(fill.destination.address);
    return record;
  }
};

}  // namespace

std::optional<WorkRecord> recordOf(const Command& command, bool asynchronous) {
  return std::visit(RecordMaker{asynchronous}, command);
}

}  // namespace anywarp::cupti
