// Loads and stores whose addresses have a shape become whole vectors and permutes.
#include "compiler/cpu/block_context.h"
#include "compiler/cpu/widen.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;
using Results = WarpBuilder::Results;

constexpr unsigned kFewestWindowLanes = 4;
constexpr int64_t kLargestWindowBytes = 4096;
constexpr int64_t kLargestOffset = int64_t{1} << 30;

/// A run of memory that holds all that some neighbouring lanes access.
struct Window {
  unsigned firstLane = 0;
  unsigned laneCount = 0;
  int64_t begin = 0;      // in bytes, from the base of these lanes
  unsigned elements = 0;  // up to the last that is accessed
  /// For each member and then each lane, its element.
  llvm::SmallVector<int, kWarpSize> positions;

  bool isContiguous() const {
    return positions.size() == laneCount && llvm::equal(positions, llvm::seq<int>(laneCount));
  }
};

std::optional<Window> windowOver(const AccessGroup& group, const Shape& shape, unsigned firstLane,
                                 unsigned laneCount) {
  const int64_t size = group.elementBytes();
  const auto [least, greatest] = offsetRange(shape.offsets, firstLane, laneCount);
  const auto [nearest, farthest] = std::ranges::minmax(group.displacements);
  if (least < -kLargestOffset || greatest > kLargestOffset ||
      greatest - least + farthest - nearest >= kLargestWindowBytes) {
    return std::nullopt;
  }
  Window window{firstLane, laneCount, least + nearest};
  for (const int64_t displacement : group.displacements) {
    for (unsigned lane = firstLane; lane < firstLane + laneCount; ++lane) {
      const int64_t offset = shape.offsets[lane] + displacement - window.begin;
      if (offset % size != 0 ||
          (group.stores() && llvm::is_contained(window.positions, offset / size))) {
        return std::nullopt;
      }
      window.positions.push_back(offset / size);
    }
  }
  window.elements = *llvm::max_element(window.positions) + 1;
  return window;
}

/// The cheapest way to cover the lanes with windows; none if a gather or scatter is cheaper still.
/// Costs are in rough cycles.
std::vector<Window> planWindows(const AccessGroup& group, const Shape& shape,
                                const Target& target) {
  std::vector<Window> best;
  unsigned bestCost = group.members.size() * (group.stores() ? 40 : 20);
  for (unsigned lanes = shape.groupLanes; lanes >= kFewestWindowLanes; lanes /= 2) {
    std::vector<Window> windows;
    unsigned cost = 0;
    for (unsigned first = 0; first < kWarpSize && cost < bestCost; first += lanes) {
      const auto window = windowOver(group, shape, first, lanes);
      if (!window) {
        cost = bestCost;
        break;
      }
      const unsigned vectors =
          llvm::divideCeil(window->elements * group.elementBytes(), target.vectorBytes());
      cost += 1 + vectors * (window->isContiguous() ? 1 : 2);
      windows.push_back(*window);
    }
    if (cost < bestCost) {
      best = std::move(windows);
      bestCost = cost;
    }
  }
  return best;
}

class WindowAccess {
 public:
  WindowAccess(WarpBuilder& warp, const AccessGroup& group, Value* mask)
      : warp_(warp),
        ir_(warp.ir),
        group_(group),
        shape_(warp.values.shape(group.root)),
        element_(laneType(llvm::getLoadStoreType(group.members[0]))),
        mask_(mask) {}

  /// Some lane is active, and shared memory is padded, so all that lies near it can be read.
  static bool mayReadAround(const AccessGroup& group, const Shape& shape) {
    const auto [least, greatest] = offsetRange(shape.offsets, 0, kWarpSize);
    return !group.stores() && group.space() == kSharedSpace && shape.groupLanes == kWarpSize &&
           greatest - least < cpu::kSharedPadding / 2;
  }

  Results load(llvm::ArrayRef<Window> windows) {
    llvm::SmallVector<Results, 4> pieces(group_.members.size());
    for (const Window& window : windows) {
      Value* loaded = loadWindow(window);
      for (const auto [member, piece] : llvm::enumerate(pieces)) {
        piece.push_back(ir_.CreateShuffleVector(
            loaded,
            llvm::ArrayRef(window.positions).slice(member * window.laneCount, window.laneCount)));
      }
    }
    Results results;
    for (const auto [member, piece] : llvm::zip_equal(group_.members, pieces)) {
      results.push_back(ir_.CreateBitCast(joinLanes(ir_, piece), warpType(member->getType())));
    }
    return results;
  }

  void store(llvm::ArrayRef<Window> windows) {
    Results vectors;
    for (llvm::Instruction* member : group_.members) {
      vectors.push_back(
          ir_.CreateBitCast(warp_.values.vector(member->getOperand(0)), warpType(element_)));
    }
    Value* all = joinLanes(ir_, vectors);
    for (const Window& window : windows) {
      llvm::SmallVector<int> sources(lengthOf(window), llvm::PoisonMaskElem);
      for (const auto [index, position] : llvm::enumerate(window.positions)) {
        sources[position] =
            index / window.laneCount * kWarpSize + window.firstLane + index % window.laneCount;
      }
      Value* stored = ir_.CreateShuffleVector(all, sources);
      Value* wanted = elementMask(window);
      if (isAllOnes(wanted)) {
        ir_.CreateAlignedStore(stored, pointerTo(window), alignment());
      } else {
        ir_.CreateMaskedStore(stored, pointerTo(window), alignment(), wanted);
      }
    }
  }

 private:
  static bool isAllOnes(Value* lanes) {
    return llvm::PatternMatch::match(lanes, llvm::PatternMatch::m_AllOnes());
  }

  /// A base stands for a lane that may be inactive, but it is still a whole number of elements
  /// away.
  llvm::Align alignment() const {
    return std::min(llvm::Align(group_.elementBytes()),
                    llvm::getLoadStoreAlignment(group_.members[0]));
  }

  unsigned lengthOf(const Window& window) const {
    return llvm::PowerOf2Ceil(isAllOnes(mask_) ? window.elements : std::max(window.elements, 4U));
  }

  Value* pointerTo(const Window& window) {
    Value* base = warp_.values.base(group_.root, shape_, window.firstLane);
    return ir_.CreatePtrAdd(hostPointer(ir_, base, group_.space()), ir_.getInt64(window.begin));
  }

  Value* loadWindow(const Window& window) {
    auto* type = llvm::FixedVectorType::get(element_, lengthOf(window));
    Value* wanted = mayReadAround(group_, shape_) ? nullptr : elementMask(window);
    if (wanted == nullptr || isAllOnes(wanted)) {
      return ir_.CreateAlignedLoad(type, pointerTo(window), alignment());
    }
    return ir_.CreateMaskedLoad(type, pointerTo(window), alignment(), wanted,
                                llvm::Constant::getNullValue(type));
  }

  /// The window's elements that some active lane accesses.
  Value* elementMask(const Window& window) {
    if (window.isContiguous() && !isAllOnes(mask_)) {
      return sliceLanes(ir_, mask_, window.firstLane, window.laneCount);
    }
    llvm::SmallVector<int64_t> lanes(lengthOf(window));
    for (const auto [index, position] : llvm::enumerate(window.positions)) {
      lanes[position] |= int64_t{1} << (window.firstLane + index % window.laneCount);
    }
    if (isAllOnes(mask_) && !group_.stores()) {
      // What lies between two valid addresses this close is on their pages.
      std::fill_n(lanes.begin(), window.elements, 1);
    }
    Value* users = constantVector(ir_.getInt32Ty(), lanes);
    if (!isAllOnes(mask_)) {
      users = ir_.CreateAnd(users, ir_.CreateVectorSplat(lanes.size(), warp_.bitsOf(mask_)));
    }
    return ir_.CreateIsNotNull(users);
  }

  WarpBuilder& warp_;
  llvm::IRBuilderBase& ir_;
  const AccessGroup& group_;
  const Shape& shape_;
  llvm::Type* element_;
  Value* mask_;
};

Results accessAllScattered(WarpBuilder& warp, const AccessGroup& group) {
  Results results;
  for (const auto [member, displacement] : llvm::zip_equal(group.members, group.displacements)) {
    if (Value* loaded = accessScattered(warp, *member, group.root, displacement)) {
      results.push_back(loaded);
    }
  }
  return results;
}

Results accessVectors(WarpBuilder& warp, const AccessGroup& group) {
  const Shape& shape = warp.values.shape(group.root);
  const std::vector<Window> windows =
      isVectorElement(llvm::getLoadStoreType(group.members[0])) && warp.pipeline.enabled("windows")
          ? planWindows(group, shape, warp.target)
          : std::vector<Window>();
  if (windows.empty()) {
    return accessAllScattered(warp, group);
  }
  Results conditions;
  Value* mask = warp.mask;
  if (shape.wrap) {
    conditions.push_back(warp.values.staysBelowWrap(group.root));
  }
  if (!warp.allLanesActive() && !warp.target.hasMaskedAccess(group.elementBytes()) &&
      !WindowAccess::mayReadAround(group, shape)) {
    conditions.push_back(warp.all(mask));
    mask = llvm::Constant::getAllOnesValue(mask->getType());
  }
  const auto byWindows = [&] {
    WindowAccess access(warp, group, mask);
    if (group.stores()) {
      access.store(windows);
      return Results{};
    }
    return access.load(windows);
  };
  if (conditions.empty()) {
    return byWindows();
  }
  return warp.branch(warp.ir.CreateAnd(conditions), byWindows,
                     [&] { return accessAllScattered(warp, group); });
}

/// When lanes store to one address, any of them may win.
Value* valueOfOneLane(WarpBuilder& warp, Value* value) {
  if (warp.values.isUniform(value)) {
    return warp.values.scalar(value);
  }
  return warp.ir.CreateExtractElement(warp.values.vector(value),
                                      warp.lowestLane(warp.bitsOf(warp.mask)));
}

Value* uniformPointer(WarpBuilder& warp, llvm::Instruction& access) {
  using namespace llvm::PatternMatch;
  Value* pointer = llvm::getLoadStorePointerOperand(&access);
  // A parameter is addressed as such, so that later passes can tell that it is always there.
  Value* base = pointer;
  uint64_t offset = 0;
  match(pointer, m_IntToPtr(m_Add(m_PtrToInt(m_Value(base)), m_ConstantInt(offset))));
  if (intrinsicOf(*base) == Intrinsic::Parameters && (base == pointer || offset != 0)) {
    return warp.ir.CreateInBoundsPtrAdd(
        loadBlockField(warp.ir, warp.ir.getPtrTy(), offsetof(cpu::Block, parameters)),
        warp.ir.getInt64(offset));
  }
  return hostPointer(warp.ir, warp.values.scalar(pointer), llvm::getLoadStoreAddressSpace(&access));
}

void accessUniform(WarpBuilder& warp, llvm::Instruction& access) {
  Value* pointer = uniformPointer(warp, access);
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) {
    warp.ir
        .CreateAlignedStore(valueOfOneLane(warp, access.getOperand(0)), pointer, store->getAlign())
        ->setAtomic(store->getOrdering(), store->getSyncScopeID());
    return;
  }
  const auto& load = llvm::cast<llvm::LoadInst>(access);
  llvm::LoadInst* scalar =
      warp.ir.CreateAlignedLoad(laneType(load.getType()), pointer, load.getAlign());
  scalar->setAtomic(load.getOrdering(), load.getSyncScopeID());
  scalar->copyMetadata(load, {llvm::LLVMContext::MD_invariant_load});
  warp.values.define(&access, {scalar});
}

/// A vector's aligned elements are each moved whole, so an atomic access only needs its order kept.
void keepOrder(llvm::IRBuilderBase& ir, const llvm::Instruction& access) {
  if (!access.isAtomic()) {
    return;
  }
  const auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
  const llvm::AtomicOrdering ordering =
      store != nullptr ? store->getOrdering() : llvm::cast<llvm::LoadInst>(access).getOrdering();
  if (llvm::isStrongerThanMonotonic(ordering)) {
    ir.CreateFence(ordering, *llvm::getAtomicSyncScopeID(&access));
  } else {
    ir.CreateFence(llvm::AtomicOrdering::AcquireRelease, llvm::SyncScope::SingleThread);
  }
}

}  // namespace

void widenAccesses(WarpBuilder& warp, const AccessGroup& group) {
  llvm::Instruction& first = *group.members[0];
  if (warp.values.isUniform(llvm::getLoadStorePointerOperand(&first))) {
    require(group.members.size() == 1, "uniform accesses are not merged");
    accessUniform(warp, first);
    return;
  }
  keepOrder(warp.ir, first);
  for (const auto [member, loaded] : llvm::zip(group.members, accessVectors(warp, group))) {
    warp.values.define(member, {loaded});
  }
  keepOrder(warp.ir, first);
}

}  // namespace anywarp::compiler
