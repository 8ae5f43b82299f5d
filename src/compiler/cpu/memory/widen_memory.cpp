// Loads and stores whose addresses have a shape become whole vectors and permutes.
#include "compiler/cpu/block_context.h"
#include "compiler/cpu/memory/widen_chunks.h"
#include "compiler/cpu/x86/legalize_masks.h"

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

  /// Whether each register of results, of so many lanes, comes from as many neighbouring elements.
  bool fillsRegistersFromRuns(unsigned lanes) const {
    const unsigned run = std::min(lanes, laneCount);
    for (size_t first = 0; first < positions.size(); first += run) {
      const auto [least, greatest] =
          std::ranges::minmax(llvm::ArrayRef(positions).slice(first, run));
      if (std::cmp_greater_equal(greatest - least, lanes)) {
        return false;
      }
    }
    return laneCount > kFewestWindowLanes;
  }

  /// If it is an array of structs with a power of two of fields, of which most are used: how many.
  std::optional<unsigned> fieldCount() const {
    const unsigned fields = llvm::PowerOf2Ceil(elements) / laneCount;
    if (fields < 2 || 2 * positions.size() <= size_t{fields} * laneCount) {
      return std::nullopt;
    }
    for (const auto [index, position] : llvm::enumerate(positions)) {
      const size_t lane = index % laneCount;
      if (std::cmp_not_equal(position, positions[index - lane] % fields + lane * fields)) {
        return std::nullopt;
      }
    }
    return fields;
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
  const size_t records = llvm::divideCeil(group.members.size() * group.elementBytes(), 16);
  unsigned bestCost = records * (group.stores() ? 40 : 30) + 8 * (group.members.size() - 1);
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

/// Splits an array of structs into a vector for each field. Halving it again and again takes
/// n log n permutes of two registers, where picking out each field would take n squared.
Results unzip(llvm::IRBuilderBase& ir, Value* structs, unsigned fields) {
  Results parts{structs};
  while (parts.size() < fields) {
    const unsigned half =
        llvm::cast<llvm::FixedVectorType>(parts[0]->getType())->getNumElements() / 2;
    Results halves;
    for (const unsigned parity : {0, 1}) {
      for (Value* part : parts) {
        halves.push_back(ir.CreateShuffleVector(part, llvm::createStrideMask(parity, 2, half)));
      }
    }
    parts = std::move(halves);
  }
  return parts;
}

/// The inverse of unzip().
Value* zip(llvm::IRBuilderBase& ir, Results parts) {
  while (parts.size() > 1) {
    const size_t half = parts.size() / 2;
    const auto pairs = llvm::createInterleaveMask(
        llvm::cast<llvm::FixedVectorType>(parts[0]->getType())->getNumElements(), 2);
    for (size_t i = 0; i < half; ++i) {
      parts[i] = ir.CreateShuffleVector(parts[i], parts[half + i], pairs);
    }
    parts.truncate(half);
  }
  return parts[0];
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

  /// Some lane is active, and shared memory is padded, so all that lies near it can be read. It can
  /// also be written back, as one processor thread runs the whole block.
  static bool mayTouchAround(const AccessGroup& group, const Shape& shape) {
    const auto [least, greatest] = offsetRange(shape.offsets, 0, kWarpSize);
    return group.space() == kSharedSpace && shape.groupLanes == kWarpSize &&
           greatest - least < cpu::kSharedPadding / 2;
  }

  Results load(llvm::ArrayRef<Window> windows) {
    llvm::SmallVector<Results, 4> pieces(group_.members.size());
    for (const Window& window : windows) {
      Value* loaded = loadWindow(window);
      const auto count = window.fieldCount();
      const Results fields = count ? unzip(ir_, loaded, *count) : Results{};
      for (const auto [member, piece] : llvm::enumerate(pieces)) {
        const auto positions =
            llvm::ArrayRef(window.positions).slice(member * window.laneCount, window.laneCount);
        piece.push_back(count ? fields[positions[0]] : ir_.CreateShuffleVector(loaded, positions));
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
    for (const Window& window : windows) {
      Value* stored = arrange(window, vectors);
      Value* wanted = elementMask(window);
      if (isAllOnes(wanted)) {
        ir_.CreateAlignedStore(stored, pointerTo(window), alignment());
        continue;
      }
      llvm::CallInst* masked =
          ir_.CreateMaskedStore(stored, pointerTo(window), alignment(), wanted);
      if (mayTouchAround(group_, shape_)) {
        allowWritingBack(*masked);
      }
    }
  }

 private:
  static bool isAllOnes(Value* lanes) {
    return llvm::PatternMatch::match(lanes, llvm::PatternMatch::m_AllOnes());
  }

  /// Puts the members' values in the order of the window's elements.
  Value* arrange(const Window& window, llvm::ArrayRef<Value*> vectors) {
    if (const auto count = window.fieldCount()) {
      Results fields(
          *count, llvm::PoisonValue::get(llvm::FixedVectorType::get(element_, window.laneCount)));
      for (const auto [member, vector] : llvm::enumerate(vectors)) {
        fields[window.positions[member * window.laneCount]] =
            sliceLanes(ir_, vector, window.firstLane, window.laneCount);
      }
      return zip(ir_, fields);
    }
    llvm::SmallVector<int> sources(lengthOf(window), llvm::PoisonMaskElem);
    for (const auto [index, position] : llvm::enumerate(window.positions)) {
      sources[position] =
          index / window.laneCount * kWarpSize + window.firstLane + index % window.laneCount;
    }
    return ir_.CreateShuffleVector(joinLanes(ir_, vectors), sources);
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
    Value* wanted = mayTouchAround(group_, shape_) ? nullptr : elementMask(window);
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

/// Whether permutes across a whole register, or of narrow elements, would cost more.
bool prefersChunks(const WarpBuilder& warp, const AccessGroup& group,
                   llvm::ArrayRef<Window> windows) {
  const bool narrow = group.elementBytes() < 4;
  const auto isSimple = [&](const Window& window) {
    const bool fitsRegister =
        window.fillsRegistersFromRuns(warp.target.vectorBytes() / group.elementBytes());
    return window.isContiguous() ||
           (narrow ? fitsRegister && group.members.size() == 1
                   : fitsRegister || window.fieldCount() || warp.target.hasTwoSourcePermute());
  };
  return warp.pipeline.enabled("chunks") && (windows.empty() || !llvm::all_of(windows, isSimple));
}

/// None if the group's lanes are too far apart.
std::optional<Results> loadInChunks(WarpBuilder& warp, const AccessGroup& group, bool takesMasks) {
  const Shape& shape = warp.values.shape(group.root);
  const auto load = ChunkLoad::plan(group, shape);
  const bool unmasked = warp.allLanesActive() || WindowAccess::mayTouchAround(group, shape);
  if (!load || (!unmasked && takesMasks && !load->isCompact())) {
    return std::nullopt;
  }
  Results conditions;
  if (shape.wrap) {
    conditions.push_back(warp.values.staysBelowWrap(group.root));
  }
  if (!unmasked) {
    Value* full = warp.all(warp.mask);
    const bool tested = load->isCompact() && group.space() != kSharedSpace;
    conditions.push_back(tested ? warp.ir.CreateOr(full, load->staysInOnePage(warp)) : full);
  }
  const auto usual = [&] { return load->loadWords(warp); };
  const auto rare = [&] { return load->join(warp.ir, accessRecords(warp, group, Occasion::Rare)); };
  return load->split(warp.ir, conditions.empty()
                                  ? usual()
                                  : warp.branch(warp.ir.CreateAnd(conditions), usual, rare));
}

Results accessVectors(WarpBuilder& warp, const AccessGroup& group) {
  const Shape& shape = warp.values.shape(group.root);
  const bool plans =
      isVectorElement(llvm::getLoadStoreType(group.members[0])) && warp.pipeline.enabled("windows");
  const auto windows = plans ? planWindows(group, shape, warp.target) : std::vector<Window>();
  const bool byQuads = plans && !shape.isVarying() && movesAsQuads(warp, group) &&
                       (windows.empty() || !warp.target.hasTwoSourcePermute());
  if (plans && !byQuads && prefersChunks(warp, group, windows)) {
    const bool takesMasks = !windows.empty() && warp.target.hasMaskedAccess(group.elementBytes());
    if (const auto loaded = loadInChunks(warp, group, takesMasks)) {
      return *loaded;
    }
  }
  if (windows.empty() && !byQuads) {
    return accessRecords(warp, group, Occasion::Usual);
  }
  Results conditions;
  Value* mask = warp.mask;
  if (shape.wrap) {
    conditions.push_back(warp.values.staysBelowWrap(group.root));
  }
  const bool takesMasks = !byQuads && (warp.target.hasMaskedAccess(group.elementBytes()) ||
                                       WindowAccess::mayTouchAround(group, shape));
  if (!warp.allLanesActive() && !takesMasks) {
    conditions.push_back(warp.all(mask));
    mask = llvm::Constant::getAllOnesValue(mask->getType());
  }
  const auto regular = [&] {
    if (byQuads) {
      return accessRecords(warp, group, Occasion::Regular);
    }
    WindowAccess access(warp, group, mask);
    if (group.stores()) {
      access.store(windows);
      return Results{};
    }
    return access.load(windows);
  };
  if (conditions.empty()) {
    return regular();
  }
  return warp.branch(warp.ir.CreateAnd(conditions), regular,
                     [&] { return accessRecords(warp, group, Occasion::Rare); });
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
