// The DS instructions: LDS itself, and the moves between lanes that use its crossbar.
#include "decode/families.h"
#include "machine/fault.h"
#include "memory/spaces.h"
#include "vector/permutation.h"

namespace simulator {
namespace {

/// One access, or the two of an instruction with two addresses.
struct SharedAccess {
  std::array<Access, 2> parts;
  std::array<uint32_t, 2> offsets{};
  unsigned count = 1;
  unsigned address = 0;
  Slots awaited;

  void operator()(Wave& wave) const {
    std::array<Addresses, 2> addresses;
    const Lanes& base = wave.v[address];
    for (unsigned i = 0; i < count; ++i) {
      const uint32_t offset = offsets[i];
      for (unsigned lane = 0, lanes = wave.lanes(); lane < lanes; ++lane) {
        addresses[i][lane] = base[lane] + offset;
      }
    }
    wave.waits.issue(Counter::Shared, awaited);
    for (unsigned i = 0; i < count; ++i) {
      accessShared(wave, parts[i], addresses[i], wave.exec());
    }
  }
};

bool removePart(std::string& name, std::string_view part) {
  const size_t at = name.find(part);
  if (at != std::string::npos) {
    name.erase(at, part.size());
  }
  return at != std::string::npos;
}

bool parseSharedAction(std::string_view name, Access& access) {
  if (skipPrefix(name, "write_") || skipPrefix(name, "store_")) {
    access.action = Access::Action::Store;
  } else if (!skipPrefix(name, "read_") && !skipPrefix(name, "load_")) {
    access.action = Access::Action::Atomic;
    access.atomic = Atomic::named(name);
    access.transfer.bytes = access.atomic != nullptr ? access.atomic->bytes : 0;
    return access.atomic != nullptr;
  }
  const std::optional<Transfer> transfer = Transfer::named(name);
  access.transfer = transfer.value_or(Transfer{});
  return transfer.has_value();
}

Decoded decodeSharedAccess(Statement& statement, std::string name) {
  SharedAccess shared;
  Access& access = shared.parts[0];
  access.policy.returns = removePart(name, "_rtn");
  const bool strided = removePart(name, "st64") || removePart(name, "_stride64");
  const bool paired = removePart(name, "_2addr") ||
                      (name.find("2_b") != std::string::npos && removePart(name, "2"));
  if (!parseSharedAction(name, access)) {
    return nullptr;
  }
  size_t next = 0;
  if (access.hasResult()) {
    access.result = statement.vector(next++);
    access.transfer.narrow(statement[0], false);
    shared.awaited = statement.takeResult(0);
  }
  shared.address = statement.vector(next++);
  if (access.action != Access::Action::Load) {
    access.transfer.narrow(statement[next], true);
    access.data = statement.vector(next++);
    access.second = next < statement.size() ? statement.vector(next) : 0;
  }
  if (name.starts_with("cmpst_")) {
    std::swap(access.data, access.second);  // until gfx11, what is compared comes first
  }
  if (!paired) {
    shared.offsets[0] = statement.number("offset").value_or(0);
    return instruction(shared);
  }
  const unsigned scale = access.transfer.bytes * (strided ? 64 : 1);
  shared.count = 2;
  shared.offsets[0] = scale * statement.number("offset0").value_or(0);
  shared.offsets[1] = scale * statement.number("offset1").value_or(0);
  shared.parts[1] = access;
  shared.parts[1].result += access.transfer.bytes / 4;
  shared.parts[1].data = access.second;
  return instruction(shared);
}

unsigned swizzledLane(unsigned pattern, unsigned lane) {
  const unsigned mask = pattern & 31;
  const unsigned group = lane & 32;
  if (pattern >= 0xe000) {  // the order of an FFT
    const unsigned reversed = __builtin_bitreverse8(lane & 31) >> 3;
    return group | (reversed >> std::popcount(mask)) | (lane & mask);
  }
  if (pattern >= 0xc000) {
    const unsigned count = bitField(pattern, 5, 5);
    const unsigned rotated = bitField(pattern, 10, 1) != 0 ? lane - count : lane + count;
    return group | (lane & mask) | (rotated & ~mask & 31);
  }
  if (pattern >= 0x8000) {
    return (lane & ~3U) | bitField(pattern, 2 * (lane & 3), 2);
  }
  return group | (((lane & mask) | bitField(pattern, 5, 5)) ^ bitField(pattern, 10, 5));
}

Decoded decodeSwizzle(Statement& statement) {
  if (statement.flag("gds")) {
    unknown("GDS is not simulated");
  }
  const unsigned pattern = statement.takeImmediate();
  Permutation permutation;
  for (unsigned lane = 0; lane < kMostLanes; ++lane) {
    permutation.from[lane] = swizzledLane(pattern, lane);
  }
  return instruction([permutation, result = statement.vector(0), data = statement.vector(1),
                      awaited = statement.takeResult(0)](Wave& wave) {
    wave.waits.issue(Counter::Shared, awaited);
    permutation.move(wave, result, data);
  });
}

Decoded decodePermute(Statement& statement, bool pulls, bool readsInactive) {
  // Before gfx12, RDNA keeps each half of a wave of 64 to itself.
  const Generation generation = statement.target().generation;
  const bool byHalves = generation == Generation::Gfx10 || generation == Generation::Gfx11;
  const unsigned span = byHalves ? 32 : statement.allocation().lanes;
  return instruction([=, result = statement.vector(0), address = statement.vector(1),
                      data = statement.vector(2), offset = statement.number("offset").value_or(0),
                      awaited = statement.takeResult(0)](Wave& wave) {
    Permutation permutation;
    permutation.readsInactive = readsInactive;
    permutation.from.fill(Permutation::kNowhere);
    forEachLane(wave.exec(), [&](unsigned lane) {
      const unsigned other = (lane & -span) | (((wave.v[address][lane] + offset) / 4) & (span - 1));
      permutation.from[pulls ? lane : other] = pulls ? other : lane;
    });
    wave.waits.issue(Counter::Shared, awaited);
    permutation.move(wave, result, data);
  });
}

/// Adds or takes the count of active lanes, and gives each the old value.
Decoded decodeCounter(Statement& statement, bool adds) {
  return instruction([adds, result = statement.vector(0),
                      offset = statement.number("offset").value_or(0),
                      awaited = statement.takeResult(0)](Wave& wave) {
    wave.waits.issue(Counter::Shared, awaited);
    const uint64_t exec = wave.exec();
    if (exec == 0) {
      return;
    }
    const unsigned first = std::countr_zero(exec);
    Addresses addresses;
    addresses[first] = (wave.s[kM0] & 0xffff) + offset;
    Access access{Access::Action::Atomic, {}, Atomic::named(adds ? "add" : "sub"), result, result};
    access.policy.returns = true;
    Lanes& values = wave.v[result];
    values[first] = std::popcount(exec);
    accessShared(wave, access, addresses, uint64_t{1} << first);
    forEachLane(exec, [&](unsigned lane) { values[lane] = values[first]; });
  });
}

}  // namespace

Decoded decodeSharedMemory(Statement& statement) {
  std::string_view name = statement.name();
  if (!skipPrefix(name, "ds_")) {
    return nullptr;
  }
  if (name == "swizzle_b32") {
    return decodeSwizzle(statement);
  }
  if (name == "permute_b32" || name == "bpermute_b32" || name == "bpermute_fi_b32") {
    return decodePermute(statement, name != "permute_b32", name == "bpermute_fi_b32");
  }
  if (name == "append" || name == "consume") {
    return decodeCounter(statement, name == "append");
  }
  return decodeSharedAccess(statement, std::string(name));
}

}  // namespace simulator
