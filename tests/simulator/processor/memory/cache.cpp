#include "memory/cache.h"

#include <atomic>
#include <cstring>

#include "machine/fault.h"
#include "machine/registers.h"

namespace simulator {
namespace {

// The host runs meanwhile, and must see an aligned word change at once and only once.
template <class Word>
void copyWord(std::byte* to, const std::byte* from) {
  const std::atomic_ref source(*reinterpret_cast<Word*>(const_cast<std::byte*>(from)));
  std::atomic_ref(*reinterpret_cast<Word*>(to))
      .store(source.load(std::memory_order_acquire), std::memory_order_release);
}

template <class Word>
void copyWholeWords(std::byte* to, const std::byte* from, uint64_t& bytes) {
  constexpr uint64_t kWhole = lowBits(sizeof(Word));
  for (unsigned i = 0; i < Cache::kLineBytes && (bytes >> i) != 0; i += sizeof(Word)) {
    if (((bytes >> i) & kWhole) == kWhole) {
      copyWord<Word>(to + i, from + i);
      bytes &= ~(kWhole << i);
    }
  }
}

void copyBytesOfLine(std::byte* to, const std::byte* from, uint64_t bytes) {
  if (bytes == UINT64_MAX) {
    for (unsigned i = 0; i < Cache::kLineBytes; i += sizeof(uint64_t)) {
      copyWord<uint64_t>(to + i, from + i);
    }
    return;
  }
  copyWholeWords<uint64_t>(to, from, bytes);
  copyWholeWords<uint32_t>(to, from, bytes);
  copyWholeWords<uint16_t>(to, from, bytes);
  copyWholeWords<uint8_t>(to, from, bytes);
}

}  // namespace

Cache::Line& Cache::lineToWrite(uint64_t address) {
  Line& line = lineOf(address);
  if (!line.writable) {
    pageFault(address, "is read-only");
  }
  written_ = true;
  return line;
}

const Cache::Line& Cache::lineForAtomic(uint64_t address) {
  Line& line = lineToWrite(address);
  writeBack(line);
  line.epoch = 0;
  invalidateOuter(line.address);
  return line;
}

void Cache::writeBack(Line& line) {
  if (line.dirty != 0) {
    copyBytesOfLine(line.home, line.data.data(), line.dirty);
    line.dirty = 0;
    invalidateOuter(line.address);
  }
}

void Cache::writeBack() {
  for (Line* line : dirtyLines()) {
    writeBack(*line);
  }
  written_ = false;
}

std::vector<Cache::Line*> Cache::dirtyLines() {
  std::vector<Line*> dirty;
  for (size_t i = 0; written_ && i < lines_.size(); ++i) {
    if (lines_[i].dirty != 0) {
      dirty.push_back(&lines_[i]);
    }
  }
  return dirty;
}

void Cache::invalidate(Reach reach) {
  epoch_ += reach != Reach::Nearest;
  if (reach == Reach::Memory && outer_ != nullptr) {
    outer_->invalidate(reach);
  }
}

void Cache::forget(uint64_t start, uint64_t bytes) {
  for (Line& line : lines_) {
    if (line.address - start < bytes) {
      writeBack(line);
      line = {};
    }
  }
}

void Cache::replace(Line& line, uint64_t address) {
  const Mapping& mapping = pages_.at(address);
  writeBack(line);
  line.address = address & -kLineBytes;
  line.epoch = 0;
  line.home = mapping.data + (line.address - mapping.start);
  line.caching = mapping.caching;
  line.remote = mapping.remote;
  line.writable = mapping.writable;
}

void Cache::fill(Line& line, Reach reach) {
  const std::byte* source = line.home;
  if (outer_ != nullptr) {
    const Reach further = reach == Reach::Memory ? Reach::Memory : Reach::Nearest;
    source = outer_->lineToRead(line.address, further).data.data();
  }
  copyBytesOfLine(line.data.data(), source, ~line.dirty);
  line.epoch = line.caching == Caching::Uncached ? 0 : epoch_;
}

void Cache::invalidateOuter(uint64_t address) {
  if (outer_ != nullptr && outer_->slotOf(address).address == address) {
    outer_->slotOf(address).epoch = 0;
  }
}

void HeldStores::hold(Cache& cache, Cache::Line& line, uint64_t ticket) {
  constexpr size_t kMostLines = 256;
  if (stores_.size() == kMostLines) {
    release(cache);
  }
  stores_.push_back({&line, ticket});
}

// A line may hold another address by now. To write that back early does no harm.
void HeldStores::release(Cache& cache, uint64_t ticket) {
  auto store = stores_.begin();
  for (; store != stores_.end() && store->ticket <= ticket; ++store) {
    cache.writeBack(*store->line);
  }
  stores_.erase(stores_.begin(), store);
}

void HeldStores::releaseNewest(Cache& cache) {
  cache.writeBack(*stores_.back().line);
  stores_.pop_back();
}

}  // namespace simulator
