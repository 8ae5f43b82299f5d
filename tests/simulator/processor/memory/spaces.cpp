#include "memory/spaces.h"

#include <algorithm>
#include <atomic>

#include "machine/fault.h"
#include "vector/formats.h"

namespace simulator {
namespace {

constexpr uint64_t kLine = Cache::kLineBytes;

uint64_t readLane(const Wave& wave, unsigned index, unsigned lane, unsigned bytes) {
  return wave.v[index][lane] | (bytes == 8 ? uint64_t{wave.v[index + 1][lane]} << 32 : 0);
}

/// Atomic for the host as well. Returns the old value.
template <class Word>
uint64_t updateWord(std::byte* place, const Atomic& atomic, Atomic::Inputs inputs, bool flushes) {
  const auto flush = [&](uint64_t bits) { return flushes ? Binary32::flush(bits) : bits; };
  const std::atomic_ref word(*reinterpret_cast<Word*>(place));
  inputs.data = flush(inputs.data);
  Word old = word.load();
  Word updated = 0;
  do {
    inputs.old = flush(old);
    updated = flush(atomic.update(inputs));
  } while (!word.compare_exchange_weak(old, updated));
  return old;
}

/// Applies it for each lane at locate(lane). Returns a digest of what the lanes saw.
template <class Locate>
uint64_t updateLanes(Wave& wave, const Access& access, const Addresses& addresses, uint64_t lanes,
                     bool flushesSums, Locate locate) {
  const Atomic& atomic = *access.atomic;
  const bool flushes = flushesSums && atomic.isFloatSum;
  uint64_t seen = 0;
  const auto update = [&](unsigned lane) {
    if (addresses[lane] % atomic.bytes != 0) {
      misuse("the atomic at " + hex(addresses[lane]) + " is not aligned");
    }
    const Atomic::Inputs inputs{
        0, readLane(wave, access.data, lane, atomic.bytes),
        atomic.operands == 2 ? readLane(wave, access.second, lane, atomic.bytes) : 0};
    const auto updateAt = atomic.bytes == 8 ? updateWord<uint64_t> : updateWord<uint32_t>;
    const uint64_t old = updateAt(locate(lane), atomic, inputs, flushes);
    seen += scramble(old ^ addresses[lane]);
    for (unsigned i = 0; access.policy.returns && i < atomic.bytes / 4U; ++i) {
      wave.v[access.result + i][lane] = old >> (32 * i);
    }
  };
  // No order among the lanes is promised.
  const uint64_t later = lowBits(wave.random->below(wave.lanes()));
  forEachLane(lanes & ~later, update);
  forEachLane(lanes & later, update);
  return seen;
}

/// For a space that no cache keeps: locate(lane, bytes) gives the bytes themselves.
template <class Locate>
void accessDirectly(Wave& wave, const Access& access, uint64_t lanes, Traffic& traffic,
                    Locate locate) {
  const Transfer transfer = access.transfer;
  const bool isLoad = access.action == Access::Action::Load;
  Lanes* registers = &wave.v[isLoad ? access.result : access.data];
  (isLoad ? traffic.read : traffic.written) += transfer.bytes * std::popcount(lanes);
  withSize(transfer.bytes, [&](auto size) {
    if (isLoad) {
      forEachLane(lanes, [&](unsigned lane) {
        toRegisters<size>(transfer, locate(lane, size), registers, lane);
      });
    } else {
      forEachLane(lanes, [&](unsigned lane) {
        fromRegisters<size>(transfer, registers, lane, locate(lane, size));
      });
    }
  });
}

[[noreturn]] void outsideShared(uint64_t offset, unsigned bytes, size_t limit) {
  misuse(std::to_string(bytes) + " bytes at " + std::to_string(offset) + " are outside the " +
         std::to_string(limit) + " bytes of LDS of the workgroup");
}

template <unsigned Bytes>
void loadGlobal(Wave& wave, const Access& access, const Addresses& addresses, uint64_t lanes) {
  Cache& cache = *wave.vectorCache;
  const Transfer transfer = access.transfer;
  const Reach reach = access.policy.reach;
  Lanes* result = &wave.v[access.result];
  const Cache::Line* line = nullptr;
  uint64_t start = 0;
  uint64_t remote = 0;
  forEachLane(lanes, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    if (line == nullptr || address - start >= kLine) {
      line = &cache.lineToRead(address, reach);
      start = line->address;
    }
    remote += line->remote;
    const uint64_t offset = address - start;
    if (offset + Bytes <= kLine) {
      toRegisters<Bytes>(transfer, &line->data[offset], result, lane);
      return;
    }
    std::array<std::byte, Bytes> joined{};
    std::memcpy(joined.data(), &line->data[offset], kLine - offset);
    line = &cache.lineToRead(start += kLine, reach);
    std::memcpy(joined.data() + (kLine - offset), line->data.data(), offset + Bytes - kLine);
    toRegisters<Bytes>(transfer, joined.data(), result, lane);
  });
  wave.counts->remote.read += Bytes * remote;
  wave.counts->local.read += Bytes * (std::popcount(lanes) - remote);
  if (reach != Reach::Nearest) {
    const int lane = std::countr_zero(lanes);
    wave.poll(scramble(addresses[lane]) + (*result)[lane]);
  }
}

template <unsigned Bytes>
void storeGlobal(Wave& wave, const Access& access, const Addresses& addresses, uint64_t lanes,
                 uint64_t ticket) {
  Cache& cache = *wave.vectorCache;
  const Lanes* data = &wave.v[access.data];
  Cache::Line* line = nullptr;
  uint64_t remote = 0;
  const auto place = [&](uint64_t address, unsigned bytes) {
    if (line == nullptr || address - line->address >= kLine) {
      line = &cache.lineToWrite(address);
      if (access.policy.writesThrough || line->caching != Caching::Coarse) {
        wave.held.hold(cache, *line, ticket);
      }
    }
    line->dirty |= lowBits(bytes) << (address % kLine);
    return &line->data[address % kLine];
  };
  forEachLane(lanes, [&](unsigned lane) {
    const uint64_t address = addresses[lane];
    if (address % kLine + Bytes <= kLine) {
      fromRegisters<Bytes>(access.transfer, data, lane, place(address, Bytes));
    } else {
      std::array<std::byte, Bytes> bytes{};
      fromRegisters<Bytes>(access.transfer, data, lane, bytes.data());
      for (unsigned i = 0; i < Bytes; ++i) {
        *place(address + i, 1) = bytes[i];
      }
    }
    remote += line->remote;
  });
  wave.counts->remote.written += Bytes * remote;
  wave.counts->local.written += Bytes * (std::popcount(lanes) - remote);
}

// The rules are those by which LLVM chooses between an instruction and a loop of swaps.
void requireAtomicWorks(const Target& target, const Access& access, const Cache::Line& line) {
  if (line.caching == Caching::Coarse || access.atomic->crossesBus) {
    return;
  }
  if (line.remote && (!target.remoteAtomics || access.policy.system)) {
    misuse("the bus cannot carry this atomic to the fine-grained memory at " + hex(line.address));
  }
  if (access.atomic->isFloat && !target.remoteAtomics) {
    misuse("a float atomic does not work on the fine-grained memory at " + hex(line.address));
  }
}

void updateGlobal(Wave& wave, const Access& access, const Addresses& addresses, uint64_t lanes) {
  const auto locate = [&](unsigned lane) {
    const Cache::Line& line = wave.vectorCache->lineForAtomic(addresses[lane]);
    requireAtomicWorks(*wave.target, access, line);
    Traffic& traffic = wave.counts->global(line.remote);
    traffic.read += access.atomic->bytes;
    traffic.written += access.atomic->bytes;
    return line.home + addresses[lane] % kLine;
  };
  wave.poll(updateLanes(wave, access, addresses, lanes, wave.target->flushesProducts, locate));
}

}  // namespace

Policy Policy::take(Statement& statement) {
  Policy policy;
  const Target& target = statement.target();
  if (target.generation == Generation::Gfx12) {
    const std::string_view scope = statement.text("scope").value_or("SCOPE_CU");
    const std::string_view hint = statement.text("th").value_or("");
    statement.flag("nv");
    policy.system = scope == "SCOPE_SYS";
    policy.returns = hint.ends_with("RETURN");
    if (scope != "SCOPE_CU") {
      policy.reach = scope == "SCOPE_SE" ? Reach::Outer : Reach::Memory;
    }
    return policy;
  }
  const bool glc = statement.flag("glc");
  if (target.severalL2s) {
    statement.flag("nt");
    policy.returns = statement.flag("sc0");
    policy.writesThrough = statement.flag("sc1");
    policy.system = policy.writesThrough;  // as an atomic reads the bit
    policy.reach = policy.writesThrough || glc ? Reach::Memory : Reach::Nearest;
    return policy;
  }
  statement.flag("slc");
  statement.flag("scc");
  const bool dlc = statement.flag("dlc");
  policy.returns = glc;
  if (glc) {
    policy.reach = target.generation == Generation::Gfx10 && !dlc ? Reach::Outer : Reach::Memory;
  }
  return policy;
}

void accessShared(Wave& wave, const Access& access, const Addresses& offsets, uint64_t lanes) {
  const auto locate = [&offsets, shared = wave.shared](unsigned lane, unsigned bytes) {
    if (offsets[lane] + bytes > shared.size()) {
      outsideShared(offsets[lane], bytes, shared.size());
    }
    return &shared[offsets[lane]];
  };
  Traffic& traffic = wave.counts->shared;
  if (access.action != Access::Action::Atomic) {
    return accessDirectly(wave, access, lanes, traffic, locate);
  }
  const unsigned bytes = access.atomic->bytes;
  traffic.read += bytes * std::popcount(lanes);
  traffic.written += bytes * std::popcount(lanes);
  const bool flushes = bitField(wave.mode, mode::kSubnormal, 2) == 0;
  wave.poll(updateLanes(wave, access, offsets, lanes, flushes,
                        [&](unsigned lane) { return locate(lane, bytes); }));
}

void accessPrivate(Wave& wave, const Access& access, const Addresses& offsets, uint64_t lanes) {
  if (access.action == Access::Action::Atomic) {
    misuse("an atomic does not work on scratch memory");
  }
  accessDirectly(wave, access, lanes, wave.counts->scratch, [&](unsigned lane, unsigned bytes) {
    return wave.scratch.at(lane, offsets[lane], bytes, *wave.random);
  });
}

void accessGlobal(Wave& wave, const Access& access, const Addresses& addresses, uint64_t lanes,
                  uint64_t ticket) {
  if (lanes == 0) {
    return;
  }
  if (access.action == Access::Action::Atomic) {
    return updateGlobal(wave, access, addresses, lanes);
  }
  withSize(access.transfer.bytes, [&](auto size) {
    if (access.action == Access::Action::Load) {
      loadGlobal<size>(wave, access, addresses, lanes);
    } else {
      storeGlobal<size>(wave, access, addresses, lanes, ticket);
    }
  });
}

}  // namespace simulator
