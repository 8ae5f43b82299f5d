// Addresses in other blocks of a cluster, and cluster launch control (ISA 9.7.9.23, 9.7.9.24,
// 9.7.13.17 and 9.7.13.18).
#include "compiler/lower/cluster_values.h"
#include "compiler/lower/families/mbarrier.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

/// The address in operand 1, which is a shared or a generic one.
Address readClusterAddress(Site& site, Type type) {
  const StateSpace space = site.take("shared::cluster") ? StateSpace::Shared : StateSpace::Generic;
  return site.addressAt(site.read(1, type), 0, space);
}

void lowerMapAddress(Site& site) {
  const Type type = site.type({Type::U32, Type::U64});
  const Address given = readClusterAddress(site, type);
  const Address mapped = inBlock(given.in(kSharedSpace), site.read(2, Type::U32));
  site.write(0, site.numberOf(mapped.in(given.space()), ptx::bitsOf(type)));
}

void lowerBlockRank(Site& site) {
  const Address given = readClusterAddress(site, site.type({Type::U32, Type::U64}));
  site.write(0, rankOfOwner(given.in(kSharedSpace)));
}

// A response is four words: the cancelled block's index, and then whether there is one.
constexpr uint32_t kResponseBytes = 16;

/// A request may always fail, and here it does: blocks start as cheaply as they would be cancelled.
void lowerTryCancel(Site& site) {
  site.expect("async");
  site.expect(kCompletesBytes);
  site.type({Type::B128});
  const StateSpace space = site.take("shared::cta") ? StateSpace::Shared : StateSpace::Generic;
  const Address response = site.address(0, space).in(kSharedSpace);
  const Address barrier = site.address(1, space).in(kSharedSpace);
  const auto refuse = [&](const Address& to, const Address& completion) {
    to.store(site.constant(0, 64));
    (to + 8).store(site.constant(0, 64));
    completeTransactions(completion, site.constant(kResponseBytes));
  };
  if (site.take("multicast::cluster::all")) {
    forEachBlock(site.constant(UINT32_MAX),
                 [&](Expr rank) { refuse(inBlock(response, rank), inBlock(barrier, rank)); });
  } else {
    refuse(response, barrier);
  }
}

void lowerQueryCancel(Site& site) {
  static constexpr std::array kWords = std::to_array<Choice<size_t>>(
      {{"get_first_ctaid::x", 0}, {"get_first_ctaid::y", 1}, {"get_first_ctaid::z", 2}});
  const bool asksWhether = site.take("is_canceled");
  site.type({asksWhether ? Type::Pred : Type::B32});
  site.type({Type::B128});
  const Exprs words = regroup(site.readVector(site.operand(1), Type::B64, 2), 32);
  if (asksWhether) {
    site.write(0, words[3] != 0);
  } else if (site.take("get_first_ctaid")) {
    site.expect("v4");
    site.writeVector(site.operand(0), words);
  } else {
    site.write(0, words[site.expectRow(kWords, ".is_canceled or .get_first_ctaid").value]);
  }
}

void lowerLaunchControl(Site& site) {
  if (site.expectAny({"try_cancel", "query_cancel"}) == "try_cancel") {
    lowerTryCancel(site);
  } else {
    lowerQueryCancel(site);
  }
}

constexpr std::array kClusterForms = std::to_array<InstructionForm>({
    {"mapa", lowerMapAddress},
    {"getctarank", lowerBlockRank},
    {"clusterlaunchcontrol", lowerLaunchControl, Guarding::Branch},
});

}  // namespace

Family clusterInstructions() { return kClusterForms; }

}  // namespace anywarp::compiler::lowering
