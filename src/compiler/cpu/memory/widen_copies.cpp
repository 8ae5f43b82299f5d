#include "compiler/cpu/memory/widen_copies.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

/// Smaller records are gathered, or turn out to be runs.
constexpr uint64_t kLeastCopyBytes = 16;
/// How far a load is followed to its store.
constexpr unsigned kMostInstructionsBetween = 256;

uint64_t bytesOf(const AccessGroup& group) { return group.members.size() * group.elementBytes(); }

LanePlace startOf(const AccessGroup& group) {
  return {group.root, std::ranges::min(group.displacements), group.space()};
}

bool isWholeRecord(const AccessGroup& group) {
  const auto [least, greatest] = std::ranges::minmax(group.displacements);
  return bytesOf(group) >= kLeastCopyBytes &&
         std::cmp_equal(greatest - least + group.elementBytes(), bytesOf(group));
}

/// Whether each loaded value goes to its own place in the other record, and nowhere else.
bool keepsFields(const AccessGroup& loads, const AccessGroup& stores) {
  const int64_t distance = startOf(stores).displacement - startOf(loads).displacement;
  for (const auto [load, displacement] : llvm::zip_equal(loads.members, loads.displacements)) {
    const auto* place = llvm::find(stores.displacements, displacement + distance);
    if (place == stores.displacements.end() || !load->hasOneUse() ||
        stores.members[place - stores.displacements.begin()]->getOperand(0) != load) {
      return false;
    }
  }
  return loads.members.size() == stores.members.size();
}

/// Whether the loads would read the same at the stores' place.
bool canWait(const AccessGroup& loads, const AccessGroup& stores) {
  const Instruction* each = loads.leader();
  for (unsigned count = 0; each != stores.leader(); each = each->getNextNode(), ++count) {
    const bool isHarmless =
        llvm::isa<llvm::StoreInst>(each)
            ? !each->isAtomic() && llvm::getLoadStoreAddressSpace(each) == stores.space()
            : !each->mayHaveSideEffects() && !intrinsicOf(*each);
    if (!isHarmless || count == kMostInstructionsBetween) {
      return false;
    }
  }
  return true;
}

}  // namespace

CopySources findCopies(llvm::ArrayRef<AccessGroup> groups, const LaneAnalysis& analysis) {
  llvm::DenseMap<const Value*, const AccessGroup*> groupOf;
  CopySources sources;
  for (const AccessGroup& group : groups) {
    if (!isWholeRecord(group)) {
      continue;
    }
    if (!group.stores()) {
      llvm::for_each(group.members, [&](const Value* load) { groupOf[load] = &group; });
      continue;
    }
    const AccessGroup* loads = groupOf.lookup(group.members.front()->getOperand(0));
    if (loads == nullptr) {
      continue;
    }
    const std::array spaces{loads->space(), group.space()};
    // Between two shapes, whole vectors move.
    if ((analysis.shape(loads->root).isVarying() || analysis.shape(group.root).isVarying()) &&
        std::ranges::is_permutation(spaces, std::array<unsigned, 2>{kGlobalSpace, kSharedSpace}) &&
        keepsFields(*loads, group) && canWait(*loads, group)) {
      sources[&group] = loads;
    }
  }
  return sources;
}

void widenCopy(WarpBuilder& warp, const AccessGroup& loads, const AccessGroup& stores) {
  llvm::IRBuilderBase& ir = warp.ir;
  llvm::Type* record = llvm::FixedVectorType::get(ir.getInt8Ty(), bytesOf(loads));
  const auto pointer = [&](const AccessGroup& group, Value* root) {
    return ir.CreatePtrAdd(hostPointer(ir, root, group.space()),
                           ir.getInt64(startOf(group).displacement));
  };
  warp.forEachLane({warp.values.vector(loads.root), warp.values.vector(stores.root)},
                   [&](llvm::ArrayRef<Value*> roots) {
                     Value* bytes =
                         ir.CreateAlignedLoad(record, pointer(loads, roots[0]), llvm::Align(1));
                     ir.CreateAlignedStore(bytes, pointer(stores, roots[1]), llvm::Align(1));
                     return WarpBuilder::Results{};
                   });
}

}  // namespace anywarp::compiler
