#include "check/memory_map.h"

#include <algorithm>
#include <bit>
#include <mutex>

#include "check/filler.h"
#include "check/findings.h"
#include "support/format.h"
#include "support/process_wide.h"

namespace anywarp::check {
namespace {

constexpr uint64_t kMostLeaksShown = 10;
/// An address that is farther behind an allocation is not taken to come from it.
constexpr uint64_t kFarthestStray = 1 << 30;

/// Visits each word of a bitmap that holds some of the bits, with their mask.
void forEachWord(uint64_t first, uint64_t count, auto visit) {
  for (const uint64_t end = first + count; first < end; first = (first / 64 + 1) * 64) {
    const uint64_t bits = std::min(end - first, 64 - first % 64);
    visit(first / 64, ~uint64_t{0} >> (64 - bits) << first % 64);
  }
}

uint64_t blockBytesOf(const Region& region) { return region.bytes() + 2 * region.guardBytes(); }

}  // namespace

Region::Region(uint64_t begin, uint64_t bytes, uint64_t guardBytes)
    : begin_(begin),
      bytes_(bytes),
      guardBytes_(guardBytes),
      written_(guardBytes != 0 ? bytes / 64 + 1 : 0),
      allocation_(HostStack::capture()) {}

bool Region::isUnwritten(uint64_t address, uint64_t count) const {
  if (written_.empty()) {
    return false;
  }
  uint64_t found = 0;
  forEachWord(address - begin_, count, [&](uint64_t word, uint64_t mask) {
    found |= written_[word].load(std::memory_order_relaxed) & mask;
  });
  return found == 0 && holdsFiller(address, count);
}

void Region::markWritten(uint64_t address, uint64_t count) {
  forEachWord(address - begin_, written_.empty() ? 0 : count, [&](uint64_t word, uint64_t mask) {
    if ((written_[word].load(std::memory_order_relaxed) & mask) != mask) {
      written_[word].fetch_or(mask, std::memory_order_relaxed);
    }
  });
}

uint64_t MemoryMap::guardBytesFor(uint64_t bytes) {
  return std::bit_ceil(std::clamp<uint64_t>(bytes / 4, 16 << 10, 1 << 20));
}

uint64_t MemoryMap::allocate(uint64_t block, uint64_t bytes, uint64_t guardBytes) {
  writeFiller(block + guardBytes, bytes);
  auto region = std::make_shared<Region>(block + guardBytes, bytes, guardBytes);
  const std::scoped_lock lock(mutex_);
  regions_[block] = std::move(region);
  return block + guardBytes;
}

bool MemoryMap::free(uint64_t address) {
  const std::shared_ptr<Region> region = find(address);
  if (!region || region->begin_ != address || region->guardBytes_ == 0 ||
      region->freed_.exchange(true)) {
    return false;
  }
  const std::scoped_lock lock(mutex_);
  region->programMustFree_ = false;
  freed_.push_back(region);
  freedBytes_ += blockBytesOf(*region);
  return true;
}

std::optional<uint64_t> MemoryMap::takeFreedBlock(std::optional<uint64_t> keptBytes) {
  const std::scoped_lock lock(mutex_);
  if (freed_.empty() || (keptBytes && freedBytes_ - blockBytesOf(*freed_.back()) <= *keptBytes)) {
    return std::nullopt;
  }
  const uint64_t block = freed_.front()->begin_ - freed_.front()->guardBytes_;
  freedBytes_ -= blockBytesOf(*freed_.front());
  freed_.pop_front();
  regions_.erase(block);
  return block;
}

void MemoryMap::admit(uint64_t address, uint64_t bytes) {
  if (!find(address)) {  // a process may import its own memory
    auto region = std::make_shared<Region>(address, bytes, 0);
    const std::scoped_lock lock(mutex_);
    regions_[address] = std::move(region);
  }
}

void MemoryMap::dismiss(uint64_t address) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = regions_.find(address);
      found != regions_.end() && found->second->guardBytes_ == 0) {
    found->second->freed_ = true;
    regions_.erase(found);
  }
}

void MemoryMap::update(uint64_t address, auto change) {
  if (const std::shared_ptr<Region> region = find(address)) {
    const std::scoped_lock lock(mutex_);
    change(*region);
  }
}

void MemoryMap::setName(uint64_t address, std::string name) {
  update(address, [&](Region& region) {
    region.name_ = std::move(name);
    region.allocation_ = {};  // whichever call happened to load its module
  });
}

void MemoryMap::handToProgram(uint64_t address) {
  update(address, [](Region& region) { region.programMustFree_ = true; });
}

void MemoryMap::takeFromProgram(uint64_t address) {
  HostStack stack = HostStack::capture();
  update(address, [&](Region& region) {
    region.programMustFree_ = false;
    region.release_ = std::move(stack);
  });
}

void MemoryMap::reportLeaks(const std::vector<uint64_t>* addresses) {
  struct Leak {
    uint64_t bytes = 0;
    uint64_t count = 0;
  };
  std::map<std::pair<HostStack, std::string>, Leak> leaks;
  std::unique_lock lock(mutex_);
  for (const auto& [block, region] : regions_) {
    if ((addresses == nullptr || std::ranges::binary_search(*addresses, region->begin_)) &&
        std::exchange(region->programMustFree_, false)) {
      Leak& leak = leaks[{region->allocation_, region->name_}];
      leak = {leak.bytes + region->bytes_, leak.count + 1};
    }
  }
  lock.unlock();
  for (uint64_t shown = 0; const auto& [source, leak] : leaks) {
    std::vector<std::string> details;
    if (shown++ < kMostLeaksShown) {
      source.first.describe("allocated", details);
    }
    reportLeak(formatted("leak of {} in {}{}", bytesText(leak.bytes), source.second,
                         leak.count == 1 ? "" : formatted(" and {} like it", leak.count - 1)),
               details);
  }
}

void MemoryMap::reportBadFree(uint64_t address) const {
  const std::shared_ptr<Region> region = find(address);
  const bool again = region && region->begin_ == address;
  std::vector<std::string> details;
  HostStack::capture().describe("called", details);
  if (isNew(formatted("free {} {}", again, details.empty() ? "" : details.back()))) {
    describe(address, details);
    report(again ? "double free" : "free of an address that is not an allocation's", details);
  }
}

std::shared_ptr<Region> MemoryMap::find(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) {
    return nullptr;
  }
  const auto& [block, region] = *std::prev(after);
  return address - block < blockBytesOf(*region) ? region : nullptr;
}

std::shared_ptr<Region> MemoryMap::findNearest(uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) {
    return nullptr;
  }
  const auto& [block, before] = *std::prev(after);
  if (address - block < blockBytesOf(*before)) {
    return before;
  }
  const uint64_t distance = address - block - blockBytesOf(*before);
  if (before->guardBytes_ == 0 || distance > kFarthestStray) {
    return nullptr;
  }
  return after != regions_.end() && after->first - address < distance ? after->second : before;
}

void MemoryMap::describe(uint64_t address, std::vector<std::string>& details) const {
  const std::shared_ptr<Region> region = findNearest(address);
  if (!region) {
    details.push_back(formatted(
        "{:#x} is not near any memory that CUDA has allocated. {}", address,
        address < (1 << 20) ? "Is the pointer null?" : "Is it a pointer to the host's memory?"));
    return;
  }
  std::shared_lock lock(mutex_);
  details.push_back(formatted("{:#x} is {} {} of {}{}", address,
                              relationTo(address, region->begin_, region->bytes_), region->name_,
                              bytesText(region->bytes_), region->freed() ? ", now freed" : ""));
  const std::optional<HostStack> release = region->release_;
  lock.unlock();
  region->allocation_.describe("allocated", details);
  if (release && region->freed()) {
    release->describe("freed", details);
  }
}

std::shared_ptr<Region> MemoryMap::checkRange(std::string_view subject, uint64_t address,
                                              uint64_t bytes) const {
  std::shared_ptr<Region> region = find(address);
  if (!region || region->guardBytes_ == 0) {
    return nullptr;
  }
  if (region->allows(address, bytes)) {
    return region;
  }
  const std::string headline =
      formatted("{} in {}", region->freed() ? "use after free" : "out-of-bounds access", subject);
  if (isNew(headline)) {
    std::vector<std::string> details{
        formatted("it takes {} from {:#x}", bytesText(bytes), address)};
    describe(address, details);
    report(headline, details);
  }
  return nullptr;
}

void MemoryMap::noteTransfer(std::string_view subject, uint64_t destination, uint64_t source,
                             uint64_t bytes) const {
  const bool fromDevice = checkRange(subject, source, bytes) != nullptr;
  const std::shared_ptr<Region> to = checkRange(subject, destination, bytes);
  if (!to) {
    return;
  }
  if (!fromDevice) {
    to->markWritten(destination, bytes);
    return;
  }
  // The filler is copied like any data, and so what was unwritten stays so.
  const std::shared_ptr<Region> from = find(source);
  for (uint64_t offset = 0; from && offset < bytes; offset += 4) {
    if (const uint64_t count = std::min<uint64_t>(4, bytes - offset);
        !from->isUnwritten(source + offset, count)) {
      to->markWritten(destination + offset, count);
    }
  }
}

MemoryMap& memoryMap() { return processWide<MemoryMap>(); }

}  // namespace anywarp::check
