// Barriers of a cluster, a block and a warp (ISA 9.7.13.1 to 9.7.13.3).
#include "compiler/lower/families/memory_order.h"
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr uint32_t kBarrierCount = 16;

void lowerClusterBarrier(Site& site, Expr aligned) {
  const bool waits = site.expectAny({"arrive", "wait"}) == "wait";
  takeOrdering(site);
  emit(site.builder(), waits ? Intrinsic::Barrier : Intrinsic::BarrierArrive,
       {site.constant(kClusterBarrier), site.constant(0), aligned});
}

/// The barrier's id, the count of threads, and `aligned`. The count stands before operand `end`.
Exprs readBarrier(Site& site, size_t first, size_t end, Expr aligned) {
  const Expr id = site.read(first, Type::U32) & (kBarrierCount - 1);
  return {id, end > first + 1 ? site.read(first + 1, Type::U32) : site.constant(0), aligned};
}

void lowerReduction(Site& site, Expr aligned) {
  const std::string_view operation = site.expectAny({"popc", "and", "or"});
  site.type({operation == "popc" ? Type::U32 : Type::Pred});
  const size_t last = std::max<size_t>(site.operandCount(), 3) - 1;
  Exprs arguments = readBarrier(site, 1, last, aligned);
  const Expr predicate = site.read(last, Type::Pred);
  arguments.push_back(operation == "and" ? ~predicate : predicate);
  const Expr votes = emit(site.builder(), Intrinsic::BarrierVote, arguments);
  if (operation == "popc") {
    site.write(0, votes);
  } else {
    site.write(0, operation == "and" ? votes == 0 : votes != 0);
  }
}

void lowerBarrier(Site& site) {
  if (site.take("warp")) {
    site.expect("sync");
    emit(site.builder(), Intrinsic::WarpSync, {site.read(0, Type::B32)});
    return;
  }
  const Expr aligned = site.constant(site.instruction().opcode == "bar" || site.take("aligned"), 1);
  if (site.take("cluster")) {
    lowerClusterBarrier(site, aligned);
    return;
  }
  site.take("cta");
  const std::string_view action = site.expectAny({"sync", "arrive", "red"});
  if (action == "red") {
    lowerReduction(site, aligned);
  } else if (action == "sync") {
    emit(site.builder(), Intrinsic::Barrier, readBarrier(site, 0, site.operandCount(), aligned));
  } else {
    emit(site.builder(), Intrinsic::BarrierArrive, readBarrier(site, 0, 2, aligned));
  }
}

constexpr std::array kBarrierForms = std::to_array<InstructionForm>({
    {"bar", lowerBarrier, Guarding::Branch},
    {"barrier", lowerBarrier, Guarding::Branch},
});

}  // namespace

Family barrierInstructions() { return kBarrierForms; }

}  // namespace anywarp::compiler::lowering
