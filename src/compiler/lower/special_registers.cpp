#include "compiler/lower/special_registers.h"

#include <array>

#include "compiler/ir/operation.h"
#include "compiler/lower/cluster_values.h"

namespace anywarp::compiler::lowering {
namespace {

// The ISA lets these exceed what the device has.
constexpr uint32_t kMultiprocessorIds = 1024;
constexpr uint32_t kWarpIds = 64;

template <Intrinsic kSource>
Expr along(llvm::IRBuilderBase& builder, uint32_t axis) {
  return emit(builder, kSource, {integer(builder, 32, axis)});
}

template <Intrinsic kSource>
Expr inClusters(llvm::IRBuilderBase& builder, uint32_t axis) {
  const Expr blocks = along<kSource>(builder, axis);
  return quotient(blocks, clusterSize(builder, axis));
}

/// A register with .x, .y and .z.
using Dimensional = Choice<Expr (*)(llvm::IRBuilderBase&, uint32_t axis)>;

constexpr std::array kDimensional = std::to_array<Dimensional>({
    {"%tid", along<Intrinsic::ThreadIndex>},
    {"%ntid", along<Intrinsic::BlockSize>},
    {"%ctaid", along<Intrinsic::BlockIndex>},
    {"%nctaid", along<Intrinsic::GridSize>},
    {"%clusterid", inClusters<Intrinsic::BlockIndex>},
    {"%nclusterid", inClusters<Intrinsic::GridSize>},
    {"%cluster_ctaid", indexInCluster},
    {"%cluster_nctaid", clusterSize},
});

template <Intrinsic kSource>
Expr from(Site& site) {
  return emit(site.builder(), kSource);
}

template <uint64_t kValue, unsigned kWidth = 32>
Expr fixed(Site& site) {
  return site.constant(kValue, kWidth);
}

Expr ownLane(Site& site) { return 1 << from<Intrinsic::Lane>(site); }
Expr lanesBelow(Site& site) { return ownLane(site) - 1; }
Expr lanesAbove(Site& site) { return -2 << from<Intrinsic::Lane>(site); }
Expr time(Site& site) { return emit(site.builder(), Service::Nanoseconds); }
Expr timeLow(Site& site) { return time(site).resized(32); }
Expr timeHigh(Site& site) { return (time(site) >> 32).resized(32); }

Expr totalSharedBytes(Site& site) {
  return from<Intrinsic::DynamicSharedBytes>(site) + site.function().module().staticSharedBytes();
}

constexpr uint32_t kReserved = ModuleScope::kReservedSharedBytes;

template <uint32_t kOffset>
Expr reservedAddress(Site& site) {
  return ownSharedAddress(site.function().module(), site.constant(kOffset));
}

Expr isExplicitCluster(Site& site) {
  return clusterProperty(site.builder(), ClusterProperty::IsExplicit) != 0;
}

/// It has that value, unless the back end runs each thread more than once.
Expr ofMirrors(Site& site, const char* name, uint32_t value) {
  return callOperation(name, {site.constant(value)}, [](const Exprs& in) { return in[0]; });
}

constexpr std::array kScalar = std::to_array<Choice<Expr (*)(Site&)>>({
    {"%laneid", from<Intrinsic::Lane>},
    {"%warpid", from<Intrinsic::Warp>},
    {"%nwarpid", fixed<kWarpIds>},
    {"%smid", from<Intrinsic::Multiprocessor>},
    {"%nsmid", fixed<kMultiprocessorIds>},
    {"%lanemask_eq", ownLane},
    {"%lanemask_lt", lanesBelow},
    {"%lanemask_ge", [](Site& site) { return ~lanesBelow(site); }},
    {"%lanemask_gt", lanesAbove},
    {"%lanemask_le", [](Site& site) { return ~lanesAbove(site); }},
    {"%clock", timeLow},
    {"%clock_hi", timeHigh},
    {"%clock64", time},
    {"%globaltimer", time},
    {"%globaltimer_lo", timeLow},
    {"%globaltimer_hi", timeHigh},
    {"%dynamic_smem_size", from<Intrinsic::DynamicSharedBytes>},
    {"%total_smem_size", totalSharedBytes},
    {"%aggr_smem_size", totalSharedBytes},
    {"%reserved_smem_offset_begin", reservedAddress<0>},
    {"%reserved_smem_offset_0", reservedAddress<0>},
    {"%reserved_smem_offset_1", reservedAddress<kReserved / 4>},
    {"%reserved_smem_offset_end", reservedAddress<kReserved>},
    {"%reserved_smem_offset_cap", fixed<kReserved>},
    {"%is_explicit_cluster", isExplicitCluster},
    {"%cluster_ctarank", [](Site& site) { return rankInCluster(site.builder()); }},
    {"%cluster_nctarank", [](Site& site) { return clusterBlocks(site.builder()); }},
    {"%current_graph_exec", fixed<0, 64>},  // no graph is launched from the device
    // These two are our own additions to PTX.
    {"%mirrorid", [](Site& site) { return ofMirrors(site, "mirrorid", 0); }},
    {"%nmirrorid", [](Site& site) { return ofMirrors(site, "nmirrorid", 1); }},
});

Expr readDimension(Site& site, const Dimensional& row, std::string_view selector) {
  const size_t axis =
      selector.size() == 1 ? std::string_view("xyzw").find(selector) : std::string_view::npos;
  if (axis == std::string_view::npos) {
    site.unsupported(formatted("{} must be read as .x, .y or .z", row.name));
  }
  return axis == 3 ? site.constant(0) : row.value(site.builder(), axis);
}

}  // namespace

std::optional<Expr> readSpecialRegister(Site& site, const Operand& name) {
  if (name.indexed || name.constant.bits != 0) {
    return std::nullopt;
  }
  if (const auto* row = std::ranges::find(kDimensional, name.name, &Dimensional::name);
      row != kDimensional.end()) {
    return readDimension(site, *row, name.selector);
  }
  if (!name.selector.empty()) {
    return std::nullopt;
  }
  for (const auto& row : kScalar) {
    if (row.name == name.name) {
      return row.value(site);
    }
  }
  llvm::StringRef rest = name.name;
  uint32_t number = 0;
  if (rest.consume_front("%envreg") && !rest.getAsInteger(10, number) && number < 32) {
    return emit(site.builder(), Service::EnvironmentRegister, {site.constant(number)}).resized(32);
  }
  if (name.name == "%gridid") {
    return emit(site.builder(), Service::GridId);
  }
  if (name.name.starts_with("%pm")) {
    site.unsupported(formatted("the special register {} is not supported", name.name));
  }
  return std::nullopt;
}

}  // namespace anywarp::compiler::lowering
