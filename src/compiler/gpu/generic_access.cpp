#include "compiler/gpu/generic_access.h"

#include "compiler/gpu/provenance.h"

namespace anywarp::compiler {
namespace {

Expr lowHalf(Expr address) {
  const auto [base, offset] = splitOffset(address.get());
  return address.with(base).resized(32) + static_cast<uint32_t>(offset);
}

}  // namespace

Expr accessBySpace(const llvm::Instruction& access, Expr address, unsigned sources,
                   const MemoryUse& use, AccessInSpace emitCopy) {
  const bool generic = accessedSpace(access) == kGenericSpace;
  const auto mayBe = [&](unsigned source) {
    return (sources & (source | Provenance::kUnknown)) != 0;
  };
  const bool shared = generic && use.genericShared && mayBe(Provenance::kShared);
  const bool local = generic && use.genericLocal && mayBe(Provenance::kLocal) &&
                     llvm::isa<llvm::LoadInst, llvm::StoreInst>(access);
  const bool global = mayBe(Provenance::kPlain);
  const auto goesTo = [&](uint64_t base, bool possible, bool othersPossible) {
    return possible && othersPossible ? liesAt(address, base)
                                      : integer(address.builder(), 1, possible);
  };
  return choose(
      goesTo(gpu::kSharedBase, shared, local || global),
      [&] { return emitCopy(lowHalf(address), kSharedSpace); },
      [&] {
        return choose(
            goesTo(gpu::kLocalBase, local, global),
            [&] { return emitCopy(lowHalf(address), kLocalSpace); },
            [&] { return emitCopy(address, kGlobalSpace); });
      });
}

}  // namespace anywarp::compiler
