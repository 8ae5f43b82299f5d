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

/// The short way, if all lanes are active and inside.
bool accessSharedTogether(Wave& wave, const Access& access, const Addresses& offsets) {
  const unsigned lanes = wave.lanes();
  const uint64_t last = wave.shared.size() - access.transfer.bytes;
  uint64_t room = last;  // its sign is set by any lane that is outside
  for (unsigned lane = 0; lane < lanes; ++lane) {
    room |= last - offsets[lane];
  }
  if (static_cast<int64_t>(room) < 0) {
    return false;
  }
  std::byte* shared = wave.shared.data();
  withSize(access.transfer.bytes, [&](auto size) {
    Row<size> row;
    if (access.action == Access::Action::Load) {
#pragma clang loop vectorize(disable) unroll_count(8)
      for (unsigned lane = 0; lane < lanes; ++lane) {
        std::memcpy(row.of(lane), shared + offsets[lane], size);
      }
      row.write(access.transfer, &wave.v[access.result], lanes);
      wave.counts->shared.read += size * lanes;
    } else {
      row.read(access.transfer, &wave.v[access.data], lanes);
      for (unsigned lane = 0; lane < lanes; ++lane) {
        std::memcpy(shared + offsets[lane], row.of(lane), size);
      }
      wave.counts->shared.written += size * lanes;
    }
  });
  return true;
}

/// The lanes whose bytes start where those of the lane before them end.
uint64_t followers(const Addresses& addresses, uint64_t lanes, unsigned count, unsigned bytes) {
  uint64_t following = 0;
  for (uint64_t lane = 1; lane < count; ++lane) {
    following |= uint64_t{addresses[lane] - addresses[lane - 1] == bytes} << lane;
  }
  return following & lanes & (lanes << 1);
}

/// Calls move(address, the place in the row, bytes) for each piece of a line that the lanes reach.
/// Neighbours move together.
template <unsigned Bytes, class Move>
void forEachPiece(const Wave& wave, const Addresses& addresses, uint64_t lanes, Row<Bytes>& row,
                  Move move) {
  const uint64_t following = followers(addresses, lanes, wave.lanes(), Bytes);
  forEachLane(lanes & ~following, [&](unsigned lane) {
    uint64_t address = addresses[lane];
    std::byte* place = row.of(lane);
    uint64_t left = Bytes * (1 + std::countr_one(following >> lane >> 1));
    if (left == Bytes && address % kLine + Bytes <= kLine) {
      return move(address, place, std::integral_constant<unsigned, Bytes>());
    }
    for (unsigned bytes = 0; left != 0; address += bytes, place += bytes, left -= bytes) {
      bytes = std::min(left, kLine - address % kLine);
      if (bytes == kLine) {
        move(address, place, std::integral_constant<unsigned, kLine>());
      } else {
        move(address, place, bytes);
      }
    }
  });
}

template <unsigned Bytes>
void loadGlobal(Wave& wave, const Access& access, const Addresses& addresses, uint64_t lanes) {
  Cache& cache = *wave.vectorCache;
  const Reach reach = access.policy.reach;
  const Cache::Line* line = nullptr;
  uint64_t remote = 0;
  Row<Bytes> row;
  forEachPiece(wave, addresses, lanes, row, [&](uint64_t address, std::byte* place, auto bytes) {
    if (line == nullptr || address - line->address >= kLine) {
      line = &cache.lineToRead(address, reach);
    }
    std::memcpy(place, &line->data[address % kLine], bytes);
    remote += line->remote ? bytes : 0;
  });
  Lanes* result = &wave.v[access.result];
  if (lanes == wave.allLanes) {
    row.write(access.transfer, result, wave.lanes());
  } else {
    forEachLane(lanes, [&](unsigned lane) {
      toRegisters<Bytes>(access.transfer, row.of(lane), result, lane);
    });
  }
  wave.counts->remote.read += remote;
  wave.counts->local.read += Bytes * std::popcount(lanes) - remote;
  if (reach != Reach::Nearest) {
    const int lane = std::bit_width(lanes) - 1;
    wave.poll(scramble(addresses[lane]) + (*result)[lane]);
    if (wave.event == Wave::Event::Idle) {
      wave.watch = Watch(line->home + (addresses[lane] % kLine & ~3U));
    }
  }
}

template <unsigned Bytes>
void storeGlobal(Wave& wave, const Access& access, const Addresses& addresses, uint64_t lanes,
                 uint64_t ticket) {
  Cache& cache = *wave.vectorCache;
  Cache::Line* line = nullptr;
  uint64_t remote = 0;
  Row<Bytes> row;
  row.read(access.transfer, &wave.v[access.data], wave.lanes());
  forEachPiece(wave, addresses, lanes, row, [&](uint64_t address, std::byte* place, auto bytes) {
    if (line == nullptr || address - line->address >= kLine) {
      line = &cache.lineToWrite(address);
      if (access.policy.writesThrough || line->caching != Caching::Coarse) {
        wave.held.hold(cache, *line, ticket);
      }
    }
    line->dirty |= lowBits(bytes) << (address % kLine);
    std::memcpy(&line->data[address % kLine], place, bytes);
    remote += line->remote ? bytes : 0;
  });
  wave.counts->remote.written += remote;
  wave.counts->local.written += Bytes * std::popcount(lanes) - remote;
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
    if (lanes != wave.allLanes || !accessSharedTogether(wave, access, offsets)) {
      accessDirectly(wave, access, lanes, traffic, locate);
    }
    return;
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
