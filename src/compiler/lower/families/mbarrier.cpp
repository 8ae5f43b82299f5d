// Barrier objects in shared memory (ISA 9.7.13.15).
#include "compiler/lower/families/mbarrier.h"
#include "compiler/lower/families/memory_order.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

// An object's 64 bits, which an arrival also returns as its token. The count of transactions is on
// top, because it may be negative for a while.
constexpr unsigned kCountBits = 20;
constexpr unsigned kPendingShift = 0;
constexpr unsigned kExpectedShift = 20;
constexpr unsigned kPhaseShift = 40;
constexpr unsigned kTransactionShift = 41;

constexpr llvm::SyncScope::ID kScope = llvm::SyncScope::SingleThread;

Expr phaseOf(Expr state) { return state.field(kPhaseShift, 1); }

Expr stateOf(const Address& barrier) {
  const Expr state = barrier.load(64);
  llvm::cast<llvm::LoadInst>(state.get())->setAtomic(llvm::AtomicOrdering::Acquire, kScope);
  return state;
}

Expr addTo(const Address& barrier, Expr change) {
  return change.with(change.builder().CreateAtomicRMW(
      llvm::AtomicRMWInst::Add, barrier.pointer(), change.get(), llvm::Align(8),
      llvm::AtomicOrdering::AcquireRelease, kScope));
}

/// Changes the counts, and starts the next phase if nothing is outstanding. Gives the state before.
/// The two steps are safe, as nobody may arrive for a phase before seeing the last one end.
Expr update(const Address& barrier, Expr change) {
  const Expr before = addTo(barrier, change);
  const Expr state = before + change;
  const Expr pending = state.field(kPendingShift, kCountBits);
  const Expr outstanding = pending | (state >> kTransactionShift);
  const Expr flip = (1 - (phaseOf(state) << 1)) << kPhaseShift;
  const Expr restart = flip + state.field(kExpectedShift, kCountBits);
  addTo(barrier, select((outstanding == 0) & (change != 0), restart, 0));
  return before;
}

Expr readCount(Site& site, size_t index) { return site.read(index, Type::U32).resized(64); }

void lowerInitialize(Site& site) {
  const Expr count = readCount(site, 1).field(0, kCountBits);
  site.sharedAddress(0)
      .store(count | (count << kExpectedShift))
      ->setAtomic(llvm::AtomicOrdering::Monotonic, kScope);
}

void lowerInvalidate(Site& site) { site.sharedAddress(0); }

void lowerTransactions(Site& site) {
  const Expr change = readCount(site, 1) << kTransactionShift;
  update(site.sharedAddress(0), site.has("complete_tx") ? -change : change);
}

void lowerArrive(Site& site) {
  const bool expects = site.take("expect_tx");
  const Expr count =
      !expects && site.operandCount() > 2 ? readCount(site, 2) : site.constant(1, 64);
  Expr change = -count;
  if (site.has("arrive_drop")) {
    change = change - (count << kExpectedShift);
  }
  if (expects) {
    change = change + (readCount(site, 2) << kTransactionShift);
  }
  const Address barrier = site.sharedAddress(1);
  if (site.take("noComplete") || site.operand(0).kind == Operand::Kind::Sink) {
    site.write(0, update(barrier, change));
    return;
  }
  // Only this token's phase counts, which cannot end before we arrive. Read apart from the update,
  // it is the same in all lanes, and so they wait for it together.
  const Expr token = stateOf(barrier);
  update(barrier, change);
  site.write(0, token);
}

/// try_wait may give up at once, like test_wait.
void lowerTest(Site& site) {
  const Expr awaited =
      site.take("parity") ? readCount(site, 2) & 1 : phaseOf(site.read(2, Type::B64));
  if (site.has("try_wait") && site.operandCount() > 3) {
    site.read(3, Type::U32);
  }
  site.write(0, phaseOf(stateOf(site.sharedAddress(1))) != awaited);
}

void lowerPendingCount(Site& site) {
  site.write(0, site.read(1, Type::B64).field(kPendingShift, kCountBits).resized(32));
}

constexpr std::array kActions = std::to_array<Choice<void (*)(Site&)>>({
    {"init", lowerInitialize},
    {"inval", lowerInvalidate},
    {"arrive", lowerArrive},
    {"arrive_drop", lowerArrive},
    {"expect_tx", lowerTransactions},
    {"complete_tx", lowerTransactions},
    {"test_wait", lowerTest},
    {"try_wait", lowerTest},
    {"pending_count", lowerPendingCount},
});

void lowerMbarrier(Site& site) {
  site.type({Type::B64});
  takeOrdering(site);
  takeScope(site, kSharedSpace);
  site.expectRow(kActions, "an action").value(site);
}

constexpr std::array kMbarrierForms =
    std::to_array<InstructionForm>({{"mbarrier", lowerMbarrier, Guarding::Branch}});

}  // namespace

void arriveAtMbarrier(const Address& barrier) {
  update(barrier, integer(barrier.builder(), 64, -1));
}

void completeTransactions(const Address& barrier, Expr bytes) {
  update(barrier, -(bytes.resized(64) << kTransactionShift));
}

void completeAsyncAccess(Site& site, uint32_t bytes) {
  const StateSpace space = site.has("shared::cluster") ? StateSpace::Shared : StateSpace::Generic;
  completeTransactions(site.address(2, space).in(kSharedSpace), site.constant(bytes));
}

Family mbarrierInstructions() { return kMbarrierForms; }

}  // namespace anywarp::compiler::lowering
