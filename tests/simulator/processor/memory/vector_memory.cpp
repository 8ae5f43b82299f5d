// The flat, global, scratch and buffer instructions: how each finds its addresses.
#include "decode/families.h"
#include "machine/fault.h"
#include "memory/spaces.h"

namespace simulator {
namespace {

/// What all four kinds have.
struct VectorAccess : Access {
  Slots awaited;
  int64_t offset = 0;
  std::optional<unsigned> address;  // the first vector register
  ScalarSource base;

  Counter counter(const Wave& wave) const {
    return hasResult() ? Counter::Load : wave.storeCounter();
  }
  uint64_t issue(Wave& wave) const { return wave.waits.issue(counter(wave), awaited); }
};

void wideAddresses(const Wave& wave, unsigned index, Addresses& addresses) {
  const Lanes& low = wave.v[index];
  const Lanes& high = wave.v[index + 1];
  for (unsigned lane = 0, lanes = wave.lanes(); lane < lanes; ++lane) {
    addresses[lane] = low[lane] | uint64_t{high[lane]} << 32;
  }
}

void addToAll(const Wave& wave, uint64_t offset, Addresses& addresses) {
  for (unsigned lane = 0, lanes = wave.lanes(); lane < lanes; ++lane) {
    addresses[lane] += offset;
  }
}

/// Sums of 32 bits, which wrap around.
void narrowAddresses(const Wave& wave, std::optional<unsigned> index, uint32_t offset,
                     Addresses& addresses) {
  static constexpr Lanes kZeros{};
  const Lanes& values = index ? wave.v[*index] : kZeros;
  for (unsigned lane = 0, lanes = wave.lanes(); lane < lanes; ++lane) {
    addresses[lane] = values[lane] + offset;
  }
}

void requireFlatScratch(const Wave& wave) {
  if (wave.pair(kFlatScratch) != wave.scratch.address()) {
    misuse("FLAT_SCRATCH does not point at the wave's scratch");
  }
}

void runGlobal(Wave& wave, const VectorAccess& access, bool hasBase) {
  Addresses addresses;
  if (hasBase) {
    narrowAddresses(wave, access.address, 0, addresses);
  } else {
    wideAddresses(wave, *access.address, addresses);
  }
  addToAll(wave, access.base(wave) + access.offset, addresses);
  accessGlobal(wave, access, addresses, wave.exec(), access.issue(wave));
}

void runScratch(Wave& wave, const VectorAccess& access) {
  requireFlatScratch(wave);
  Addresses offsets;
  narrowAddresses(wave, access.address, access.base(wave) + access.offset, offsets);
  access.issue(wave);
  accessPrivate(wave, access, offsets, wave.exec());
}

/// It counts as both a vector access and one of LDS. On gfx9 the count that it does not need ends
/// early, and so says nothing of the accesses before it.
uint64_t issueFlat(Wave& wave, const VectorAccess& access, bool usesShared, bool usesOthers) {
  const bool inOrder = wave.target->isRdna();
  if (usesShared && !usesOthers) {
    wave.waits.issue(Counter::Shared, access.awaited);
    return inOrder ? wave.waits.issue(access.counter(wave)) : 0;
  }
  const uint64_t ticket = access.issue(wave);
  if (usesShared || inOrder) {
    wave.waits.issue(Counter::Shared);
  }
  if (usesShared && access.hasResult()) {
    wave.waits.awaitAlso(Counter::Shared, access.awaited);
  }
  return ticket;
}

void runFlat(Wave& wave, const VectorAccess& access) {
  Addresses addresses;
  wideAddresses(wave, *access.address, addresses);
  // The aperture is chosen before the offset is added.
  uint64_t shared = 0;
  uint64_t scratch = 0;
  for (unsigned lane = 0, lanes = wave.lanes(); lane < lanes; ++lane) {
    shared |= uint64_t{addresses[lane] >> 32 == kSharedAperture >> 32} << lane;
    scratch |= uint64_t{addresses[lane] >> 32 == kPrivateAperture >> 32} << lane;
  }
  addToAll(wave, access.offset, addresses);
  const uint64_t exec = wave.exec();
  shared &= exec;
  scratch &= exec;
  forEachLane(shared | scratch, [&](unsigned lane) { addresses[lane] &= UINT32_MAX; });

  const uint64_t ticket = issueFlat(wave, access, shared != 0, shared != exec);
  accessGlobal(wave, access, addresses, exec & ~(shared | scratch), ticket);
  if (shared != 0) {
    accessShared(wave, access, addresses, shared);
  }
  if (scratch != 0) {
    requireFlatScratch(wave);
    accessPrivate(wave, access, addresses, scratch);
  }
}

struct BufferAccess : VectorAccess {
  unsigned descriptor = 0;
  std::optional<unsigned> index;
};

/// A descriptor that adds the lane's number interleaves the lanes' words, as scratch memory does.
void runInterleaved(Wave& wave, const BufferAccess& access, uint64_t base) {
  const uint64_t distance = base - wave.scratch.address();
  if (access.index || distance > UINT32_MAX || distance % (4 * wave.lanes()) != 0) {
    misuse("the buffer at " + hex(base) + " is outside the wave's scratch");
  }
  Addresses offsets;
  narrowAddresses(wave, access.address, access.offset + distance / wave.lanes(), offsets);
  accessPrivate(wave, access, offsets, wave.exec());
}

/// What lies beyond the records reads as zero and is not written, a word at a time.
void runLinear(Wave& wave, const BufferAccess& access, uint64_t base, uint64_t ticket) {
  const uint64_t stride = bitField(wave.s[access.descriptor + 1], 16, 14);
  const uint64_t records = wave.s[access.descriptor + 2];
  Addresses offsets;
  Addresses indices;
  narrowAddresses(wave, access.address, access.offset, offsets);
  narrowAddresses(wave, access.index, 0, indices);

  Access word = access;
  const unsigned bytes = access.transfer.bytes;
  word.transfer.bytes = access.atomic != nullptr ? bytes : std::min(bytes, 4U);
  for (unsigned done = 0; done < bytes; done += word.transfer.bytes, ++word.result, ++word.data) {
    Addresses addresses;
    uint64_t inside = 0;
    forEachLane(wave.exec(), [&](unsigned lane) {
      const uint64_t offset = offsets[lane] + done;
      addresses[lane] = base + indices[lane] * stride + offset;
      const bool fits =
          stride != 0 ? indices[lane] < records : offset + word.transfer.bytes <= records;
      inside |= uint64_t{fits} << lane;
    });
    accessGlobal(wave, word, addresses, inside, ticket);
    withSize(word.transfer.bytes, [&](auto size) {
      static constexpr std::array<std::byte, 16> kZeros{};
      forEachLane(word.hasResult() ? wave.exec() & ~inside : 0, [&](unsigned lane) {
        toRegisters<size>(word.transfer, kZeros.data(), &wave.v[word.result], lane);
      });
    });
  }
}

void runBuffer(Wave& wave, const BufferAccess& access) {
  constexpr unsigned kAddsLane = 23;
  const uint64_t base = bitField(wave.pair(access.descriptor), 0, 48) + access.base(wave);
  const uint64_t ticket = access.issue(wave);
  if (bitField(wave.s[access.descriptor + 3], kAddsLane, 1) != 0) {
    runInterleaved(wave, access, base);
  } else {
    runLinear(wave, access, base, ticket);
  }
}

/// From the mnemonic after its kind.
bool parseAction(std::string_view name, Access& access) {
  if (skipPrefix(name, "atomic_")) {
    access.action = Access::Action::Atomic;
    access.atomic = Atomic::named(name);
    access.transfer.bytes = access.atomic != nullptr ? access.atomic->bytes : 0;
    return access.atomic != nullptr;
  }
  if (skipPrefix(name, "store_")) {
    access.action = Access::Action::Store;
  } else if (!skipPrefix(name, "load_")) {
    return false;
  }
  const std::optional<Transfer> transfer = Transfer::named(name);
  access.transfer = transfer.value_or(Transfer{});
  return transfer.has_value();
}

void takeData(Statement& statement, size_t position, Access& access) {
  access.data = statement.vector(position);
  access.second = access.data + access.transfer.bytes / 4;
  access.transfer.narrow(statement[position], true);
}

std::optional<unsigned> vectorOrOff(Statement& statement, size_t position) {
  return statement[position].isVector() ? std::optional(statement.vector(position)) : std::nullopt;
}

Decoded decodeBuffer(Statement& statement, const VectorAccess& common) {
  BufferAccess access{common};
  if (access.action != Access::Action::Load) {
    takeData(statement, 0, access);
  }
  if (access.action == Access::Action::Atomic) {
    statement.touch(Slots::vectors(access.data, statement[0].count));
  }
  const bool indexed = statement.flag("idxen");
  if (indexed) {
    access.index = statement.vector(1);
  }
  if (statement.flag("offen")) {
    access.address = statement.vector(1) + indexed;
  }
  access.descriptor = statement.scalar(2);
  access.base = statement.source(3);
  return instruction([access](Wave& wave) { runBuffer(wave, access); });
}

}  // namespace

Decoded decodeVectorMemory(Statement& statement) {
  const std::string_view name = statement.name();
  const std::string_view kind = name.substr(0, name.find('_'));
  VectorAccess access;
  if ((kind != "global" && kind != "flat" && kind != "scratch" && kind != "buffer") ||
      !parseAction(name.substr(kind.size() + 1), access)) {
    return nullptr;
  }
  access.policy = Policy::take(statement);
  access.offset = statement.number("offset").value_or(0);
  size_t next = 0;
  if (access.hasResult()) {
    access.result = statement.vector(next++);
    access.transfer.narrow(statement[0], false);
    access.awaited = statement.takeResult(0);
  }
  if (kind == "buffer") {
    return decodeBuffer(statement, access);
  }

  access.address = kind == "scratch" ? vectorOrOff(statement, next) : statement.vector(next);
  ++next;
  if (access.action != Access::Action::Load) {
    takeData(statement, next++, access);
  }
  if (kind == "flat") {
    return instruction([access](Wave& wave) { runFlat(wave, access); });
  }
  access.base = statement.source(next);
  if (kind == "scratch") {
    return instruction([access](Wave& wave) { runScratch(wave, access); });
  }
  const bool hasBase = statement[next].form != Operand::Form::Off;
  return instruction([access, hasBase](Wave& wave) { runGlobal(wave, access, hasBase); });
}

}  // namespace simulator
