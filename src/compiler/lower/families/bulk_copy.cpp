// cp.async.bulk, cp.reduce.async.bulk and st.bulk (ISA 9.7.9.25.4 and 9.7.9.13).
#include "compiler/lower/families/bulk_copy.h"

#include "compiler/lower/cluster_values.h"
#include "compiler/lower/families/mbarrier.h"

namespace anywarp::compiler::lowering {
namespace {

constexpr std::array kBulkReductions = std::to_array<Choice<BulkReduction>>({
    {"add", BulkReduction::Add},
    {"min", BulkReduction::Min},
    {"max", BulkReduction::Max},
    {"inc", BulkReduction::Inc},
    {"dec", BulkReduction::Dec},
    {"and", BulkReduction::And},
    {"or", BulkReduction::Or},
    {"xor", BulkReduction::Xor},
});

constexpr std::array kBulkElements = std::to_array<Choice<BulkElement>>({
    {"b32", BulkElement::U32},
    {"u32", BulkElement::U32},
    {"s32", BulkElement::S32},
    {"b64", BulkElement::U64},
    {"u64", BulkElement::U64},
    {"s64", BulkElement::S64},
    {"f16", BulkElement::F16},
    {"bf16", BulkElement::Bf16},
    {"f32", BulkElement::F32Ftz},
    {"f64", BulkElement::F64},
});

BulkElement takeBulkElement(Site& site, BulkReduction reduction) {
  const auto& [name, element] = site.expectRow(kBulkElements, "a type");
  if (!appliesTo(reduction, element)) {
    site.invalid(formatted("this reduction does not apply to .{}", name));
  }
  if (reduction == BulkReduction::Add && bytesOf(element) == 2) {
    site.expect("noftz");
  }
  return element;
}

void lowerBulkPrefetch(Site& site) {
  site.expect("L2");
  site.expect("global");
  site.address(0, StateSpace::Global);
  site.read(1, Type::U32);
  size_t next = 2;
  takeCachePolicy(site, next);
}

void lowerPlainBulkCopy(Site& site) {
  const Direction direction = takeDirection(site);
  const BulkReduction reduction = takeBulkReduction(site);
  const BulkElement element =
      reduction != BulkReduction::None ? takeBulkElement(site, reduction) : BulkElement::U8;
  const auto spaceAt = [&](Direction global) {
    return direction == global ? StateSpace::Global : StateSpace::Shared;
  };
  const Address to = site.address(0, spaceAt(Direction::SharedToGlobal));
  const Expr from = genericAddress(site.address(1, spaceAt(Direction::GlobalToShared)));
  const Expr bytes = site.read(2, Type::U32);
  Expr byteMask = site.constant(kEveryByte);
  const auto copy = [&](const Address& place) {
    if (reduction == BulkReduction::None) {
      emit(site.builder(), Service::CopyBulk, {genericAddress(place), from, bytes, byteMask});
    } else {
      emit(site.builder(), Service::ReduceBulk,
           {genericAddress(place), from, bytes, site.constant(static_cast<uint32_t>(reduction)),
            site.constant(static_cast<uint32_t>(element))});
    }
    return bytes;
  };
  size_t next = 3;
  if (direction == Direction::SharedToGlobal) {
    takeCachePolicy(site, next);
    if (reduction == BulkReduction::None && site.take("cp_mask")) {
      byteMask = site.read(next, Type::B16);
    }
    copy(to);
  } else {
    const Address barrier = site.address(next++, StateSpace::Shared);
    deliver(site, to, barrier, next, copy);
    takeCachePolicy(site, next);
  }
}

}  // namespace

void lowerBulkCopy(Site& site) {
  if (site.take("tensor")) {
    lowerTensorCopy(site);
  } else if (site.take("prefetch")) {
    lowerBulkPrefetch(site);
  } else if (site.take("wait_group")) {
    site.take("read");
    site.immediate(0);
  } else if (!site.take("commit_group")) {
    lowerPlainBulkCopy(site);
  }
}

void lowerBulkStore(Site& site) {
  site.take("weak");
  const Expr to = genericAddress(site.sharedAddress(0));
  const Expr bytes = site.readAddressValue(site.operand(1));
  if (site.immediate(2) != 0) {
    site.invalid("the value must be 0");
  }
  emit(site.builder(), Service::ClearBulk, {to, bytes});
}

Direction takeDirection(Site& site) {
  const StateSpace to = site.stateSpace();
  const StateSpace from = site.stateSpace();
  if (to == StateSpace::Global && from == StateSpace::Shared) {
    site.expect("bulk_group");
    return Direction::SharedToGlobal;
  }
  if (to != StateSpace::Shared || (from != StateSpace::Global && from != StateSpace::Shared)) {
    site.missing("a destination and a source, in shared and in global or shared memory");
  }
  site.expect(kCompletesBytes);
  return from == StateSpace::Global ? Direction::GlobalToShared : Direction::SharedToShared;
}

BulkReduction takeBulkReduction(Site& site) {
  return site.take("reduce") ? site.expectRow(kBulkReductions, "an operation").value
                             : BulkReduction::None;
}

void takeCachePolicy(Site& site, size_t& next) {
  if (site.take("L2::cache_hint") && next < site.operandCount()) {
    site.read(next++, Type::B64);
  }
}

Expr genericAddress(const Address& place) { return place.in(kGenericSpace).number(); }

void deliver(Site& site, const Address& to, const Address& barrier, size_t& next,
             llvm::function_ref<Expr(const Address& to)> copy) {
  if (!site.take("multicast::cluster")) {
    completeTransactions(barrier, copy(to));
    return;
  }
  forEachBlock(site.read(next++, Type::B16), [&](Expr rank) {
    const Expr bytes = copy(inBlock(to, rank));
    completeTransactions(inBlock(barrier, rank), bytes);
  });
}

}  // namespace anywarp::compiler::lowering
