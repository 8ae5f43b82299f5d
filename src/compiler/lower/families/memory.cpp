// Loads, stores, fences and cache hints (ISA 9.7.9.8 to 9.7.9.18, and 9.7.13.4).
#include "compiler/lower/families/bulk_copy.h"
#include "compiler/lower/families/mbarrier.h"
#include "compiler/lower/families/memory_order.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

using Ordering = llvm::AtomicOrdering;

constexpr std::array kAccessedTypes = {Type::B8,  Type::B16, Type::B32, Type::B64, Type::B128,
                                       Type::U8,  Type::U16, Type::U32, Type::U64, Type::S8,
                                       Type::S16, Type::S32, Type::S64, Type::F32, Type::F64};

constexpr unsigned kWidestAtomic = 128;

/// What ld and st have in common.
struct Access {
  Address address;
  Type type;
  uint32_t length;
  Ordering ordering = Ordering::NotAtomic;
  llvm::SyncScope::ID scope = llvm::SyncScope::System;
  bool isVolatile = false;

  uint32_t bytes() const { return ptx::bytesOf(type) * length; }

  /// A vector that others may race with moves in one piece, which look-back scans rely on.
  unsigned atomicWidth() const { return std::min(ptx::bitsOf(type) * length, kWidestAtomic); }
};

Access takeAccess(Site& site, size_t addressOperand, Ordering strongest) {
  Access access{site.address(addressOperand, site.stateSpace()), site.type(kAccessedTypes),
                site.vectorLength()};
  if (access.type == Type::B128) {
    access.type = Type::B64;
    access.length *= 2;
  }
  takeCacheHints(site, 2);
  const Space space = access.address.space();
  if (const std::optional<Ordering> ordering = takeOrdering(site)) {
    if (*ordering != Ordering::Monotonic && *ordering != strongest) {
      site.invalid("this ordering does not apply to this access");
    }
    site.take("mmio");
    access.ordering = *ordering;
    access.scope = takeScope(site, space);
  } else if (site.take("volatile") || (strongest == Ordering::Acquire && site.take("cv"))) {
    access.isVolatile = true;
    access.ordering = Ordering::Monotonic;
    access.scope = space == kSharedSpace ? llvm::SyncScope::SingleThread : llvm::SyncScope::System;
  } else {
    site.take("weak");
  }
  if (space == kLocalSpace || space == kConstantSpace) {
    access.ordering = Ordering::NotAtomic;
  }
  return access;
}

void makeAtomic(Site& site, const Access& access, auto* piece) {
  piece->setAtomic(access.ordering, access.scope);
  if (access.isVolatile) {
    site.markVolatile(*piece);
  }
}

void lowerLoad(Site& site) {
  const Access access = takeAccess(site, 1, Ordering::Acquire);
  const bool isReadOnly = site.take("nc");
  const Space space = access.address.space();
  const bool skipsOwnCache = site.takeAny({"ca", "cg", "cs", "lu"}) == "cg" &&
                             (space == kGlobalSpace || space == kGenericSpace);
  const unsigned width = ptx::bitsOf(access.type);
  const bool isAtomic = access.ordering != Ordering::NotAtomic;
  const unsigned step = isAtomic ? access.atomicWidth() : width;
  Exprs values;
  for (unsigned first = 0; first < width * access.length; first += step) {
    const Address place = access.address + first / 8;
    if (!isAtomic) {
      values.push_back(place.load(site.llvmType(access.type)));
      llvm::cast<llvm::LoadInst>(values.back().get())->setVolatile(skipsOwnCache);
      site.markElement(values.back().get(), access.bytes(), first / 8);
      if (isReadOnly && space == kGlobalSpace && !skipsOwnCache) {
        readOnly(values.back());
      }
      continue;
    }
    const Expr piece = place.load(step);
    makeAtomic(site, access, llvm::cast<llvm::LoadInst>(piece.get()));
    values.append(split(piece, width));
  }
  site.writeVector(site.operand(0), values, ptx::isSigned(access.type));
}

/// Only a weak vector store can skip elements, which it marks with a sink.
void storeWeak(Site& site, const Access& access, const Operand& source) {
  const bool isList =
      source.kind == Operand::Kind::Vector && source.elements.size() == access.length;
  const Exprs whole = isList ? Exprs() : site.readVector(source, access.type, access.length);
  llvm::SmallVector<std::pair<uint32_t, Expr>> stores;
  for (uint32_t i = 0; i < access.length; ++i) {
    if (!isList || source.elements[i].kind != Operand::Kind::Sink) {
      stores.emplace_back(i * ptx::bytesOf(access.type),
                          isList ? site.read(source.elements[i], access.type) : whole[i]);
    }
  }
  for (const auto& [offset, value] : stores) {
    site.markElement((access.address + offset).store(value), access.bytes(), offset);
  }
}

void lowerStore(Site& site) {
  if (site.take("bulk")) {
    lowerBulkStore(site);
    return;
  }
  const bool reports = site.take("async") && !site.has("release");
  const Access access = takeAccess(site, 0, Ordering::Release);
  site.takeAny({"wb", "cg", "cs", "wt"});
  if (access.address.space() == kConstantSpace) {
    site.invalid("constants and a kernel's parameters cannot be written");
  }
  if (access.ordering == Ordering::NotAtomic) {
    storeWeak(site, access, site.operand(1));
    if (reports) {
      site.take("cluster");
      site.expect(kCompletesBytes);
      completeAsyncAccess(site, access.bytes());
    }
    return;
  }
  Address place = access.address;
  for (const Expr piece : regroup(site.readVector(site.operand(1), access.type, access.length),
                                  access.atomicWidth())) {
    makeAtomic(site, access, place.store(piece));
    place = place + piece.width() / 8;
  }
}

/// prefetch, prefetchu, applypriority and discard change no value that a program may rely on.
void lowerCacheHint(Site& site) {
  const StateSpace space = site.stateSpace();
  site.takeAny({"L1", "L2", "tensormap"});
  takeCacheHints(site, 2);
  site.address(0, space);
  if (site.operandCount() > 1) {
    site.immediate(1);
  }
}

/// A policy is opaque, and nothing here looks at it.
void lowerCreatePolicy(Site& site) {
  site.expectAny({"range", "fractional", "cvt"});
  site.take("global");
  while (!site.takeAny({"L2", "L2::evict_last", "L2::evict_normal", "L2::evict_first",
                        "L2::evict_unchanged"})
              .empty()) {
  }
  site.type({Type::B64});
  for (size_t i = 1; i < site.operandCount(); ++i) {
    site.operand(i);
  }
  site.write(0, site.constant(0, 64));
}

/// All memory is reached in one way here, so a fence between proxies only keeps program order.
void takeProxyKind(Site& site) {
  site.expectAny({"alias", "async", "async::generic", "tensormap::generic"});
  site.stateSpace();
  if (site.operandCount() > 0) {
    site.address(0, StateSpace::Generic);
    site.immediate(1);
  }
}

void lowerFence(Site& site) {
  const bool betweenProxies = site.take("proxy");
  if (betweenProxies) {
    takeProxyKind(site);
  }
  const bool onlyShared = !site.takeAny({"mbarrier_init", "sync_restrict::shared::cta",
                                         "sync_restrict::shared::cluster"})
                               .empty();
  site.take("gl");
  const bool sequential = site.instruction().opcode == "membar" || site.take("sc");
  const Ordering ordering = sequential ? Ordering::SequentiallyConsistent
                                       : takeOrdering(site).value_or(Ordering::AcquireRelease);
  if (ordering == Ordering::Monotonic) {
    site.invalid("a fence cannot be relaxed");
  }
  site.builder().CreateFence(
      ordering, takeScope(site, betweenProxies || onlyShared ? kSharedSpace : kGenericSpace));
}

constexpr std::array kMemoryForms = std::to_array<InstructionForm>({
    {"ld", lowerLoad, Guarding::Branch},
    {"ldu", lowerLoad, Guarding::Branch},
    {"st", lowerStore, Guarding::Branch},
    {"prefetch", lowerCacheHint},
    {"prefetchu", lowerCacheHint},
    {"applypriority", lowerCacheHint},
    {"discard", lowerCacheHint},
    {"createpolicy", lowerCreatePolicy},
    {"fence", lowerFence, Guarding::Branch},
    {"membar", lowerFence, Guarding::Branch},
});

}  // namespace

Family memoryInstructions() { return kMemoryForms; }

}  // namespace anywarp::compiler::lowering
