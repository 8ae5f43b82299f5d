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

void moveBytes(llvm::IRBuilderBase& ir, Value* from, Value* to, uint64_t bytes) {
  llvm::Type* type = llvm::FixedVectorType::get(ir.getInt8Ty(), bytes);
  ir.CreateAlignedStore(ir.CreateAlignedLoad(type, from, llvm::Align(1)), to, llvm::Align(1));
}

WarpBuilder::Results copyForEachLane(WarpBuilder& warp, const AccessGroup& loads,
                                     const AccessGroup& stores) {
  const auto pointer = [&](const AccessGroup& group, Value* root) {
    return warp.ir.CreatePtrAdd(hostPointer(warp.ir, root, group.space()),
                                warp.ir.getInt64(startOf(group).displacement));
  };
  return warp.forEachLane({warp.values.vector(loads.root), warp.values.vector(stores.root)},
                          [&](llvm::ArrayRef<Value*> roots) {
                            Value* from = pointer(loads, roots[0]);
                            moveBytes(warp.ir, from, pointer(stores, roots[1]), bytesOf(loads));
                            return WarpBuilder::Results{};
                          });
}

/// For a full warp. The records of lanes that are neighbours on both sides move together.
WarpBuilder::Results copyByShapes(WarpBuilder& warp, const AccessGroup& loads,
                                  const AccessGroup& stores) {
  const uint64_t bytes = bytesOf(loads);
  const auto continues = [&](const AccessGroup& group, unsigned lane) {
    const Shape& shape = warp.values.shape(group.root);
    return lane % shape.groupLanes != 0 &&
           static_cast<uint64_t>(shape.offsets[lane]) - shape.offsets[lane - 1] == bytes;
  };
  for (unsigned first = 0, end = 1; first < kWarpSize; first = end++) {
    while (continues(loads, end) && continues(stores, end)) {
      ++end;
    }
    Value* from = pointerOfLane(warp, startOf(loads), first);
    moveBytes(warp.ir, from, pointerOfLane(warp, startOf(stores), first), (end - first) * bytes);
  }
  return {};
}

}  // namespace

CopySources findCopies(llvm::ArrayRef<AccessGroup> groups) {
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
    if (std::ranges::is_permutation(spaces, std::array<unsigned, 2>{kGlobalSpace, kSharedSpace}) &&
        keepsFields(*loads, group) && canWait(*loads, group)) {
      sources[&group] = loads;
    }
  }
  return sources;
}

void widenCopy(WarpBuilder& warp, const AccessGroup& loads, const AccessGroup& stores) {
  const auto eachLane = [&] { return copyForEachLane(warp, loads, stores); };
  llvm::SmallVector<Value*> conditions{warp.all(warp.mask)};
  for (Value* root : {loads.root, stores.root}) {
    const Shape& shape = warp.values.shape(root);
    if (shape.isVarying()) {
      eachLane();
      return;
    }
    if (shape.wrap) {
      conditions.push_back(warp.values.staysBelowWrap(root));
    }
  }
  warp.branch(
      warp.ir.CreateAnd(conditions), [&] { return copyByShapes(warp, loads, stores); }, eachLane);
}

}  // namespace anywarp::compiler
