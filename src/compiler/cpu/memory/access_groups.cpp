#include "compiler/cpu/memory/access_groups.h"

#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {
namespace {

using namespace llvm::PatternMatch;

constexpr size_t kMostOpenGroups = 16;
constexpr uint64_t kLargestRecord = 64;
constexpr int64_t kLargestDisplacement = int64_t{1} << 30;

AccessGroup groupOfOne(llvm::Instruction& access) {
  llvm::Value* root = llvm::getLoadStorePointerOperand(&access);
  llvm::Value* inner = nullptr;
  if (match(root, m_IntToPtr(m_Value(inner))) &&
      shapeBits(inner->getType()) == shapeBits(root->getType())) {
    root = inner;
  }
  int64_t displacement = 0;
  const llvm::APInt* constant = nullptr;
  while (match(root, m_AddLike(m_Value(inner), m_APInt(constant))) &&
         constant->abs().ult(kLargestDisplacement - std::abs(displacement))) {
    displacement += constant->getSExtValue();
    root = inner;
  }
  return {root, {&access}, {displacement}};
}

/// The least distance between the addresses of two lanes of a group, or 0 if all are equal.
uint64_t strideOf(const Shape& shape) {
  uint64_t stride = 0;
  for (unsigned lane = 1; lane < kWarpSize; ++lane) {
    const auto [low, high] = std::minmax(shape.offsets[lane], shape.offsets[lane - 1]);
    const uint64_t distance = static_cast<uint64_t>(high) - low;
    if (lane % shape.groupLanes != 0 && distance != 0 && (stride == 0 || distance < stride)) {
      stride = distance;
    }
  }
  return stride;
}

bool canJoin(const AccessGroup& group, const AccessGroup& access, const LaneAnalysis& analysis) {
  const llvm::Instruction* member = access.members[0];
  const int64_t displacement = access.displacements[0];
  if (group.root != access.root || group.stores() != access.stores() ||
      group.space() != access.space() || group.elementBytes() != access.elementBytes() ||
      member->isAtomic() || !isVectorElement(llvm::getLoadStoreType(member)) ||
      llvm::is_contained(group.displacements, displacement)) {
    return false;
  }
  // Members run in any order, so misaligned ones that overlap must stay apart.
  if ((displacement - group.displacements[0]) % group.elementBytes() != 0) {
    return false;
  }
  const auto [least, greatest] = std::ranges::minmax(group.displacements);
  const uint64_t span = std::max(greatest, displacement) - std::min(least, displacement);
  const Shape& shape = analysis.shape(group.root);
  return span < (shape.isVarying() ? kLargestRecord : strideOf(shape));
}

}  // namespace

unsigned AccessGroup::elementBytes() const {
  return members[0]->getDataLayout().getTypeStoreSize(llvm::getLoadStoreType(members[0]));
}

std::vector<AccessGroup> groupAccesses(llvm::BasicBlock& block, const LaneAnalysis& analysis,
                                       bool merge, InstructionTest mayBailOut) {
  std::vector<AccessGroup> groups;
  // Groups from here on can still take members: nothing since would notice them move.
  size_t firstOpen = 0;
  for (llvm::Instruction& instruction : block) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(instruction)) {
      const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (instruction.mayReadOrWriteMemory() &&
          (call == nullptr || !call->onlyAccessesInaccessibleMemory() ||
           (mayBailOut && mayBailOut(*call)))) {
        firstOpen = groups.size();
      }
      continue;
    }
    AccessGroup access = groupOfOne(instruction);
    const auto open =
        llvm::MutableArrayRef(groups).drop_front(firstOpen).take_back(kMostOpenGroups);
    auto* group = llvm::find_if(
        open, [&](const AccessGroup& candidate) { return canJoin(candidate, access, analysis); });
    if (group != open.end()) {
      group->members.push_back(&instruction);
      group->displacements.push_back(access.displacements[0]);
      continue;
    }
    if (access.stores() || (!groups.empty() && groups.back().stores())) {
      firstOpen = groups.size();
    }
    groups.push_back(std::move(access));
    if (!merge || instruction.isAtomic() ||
        !isVectorElement(llvm::getLoadStoreType(&instruction))) {
      firstOpen = groups.size();
    }
  }
  return groups;
}

}  // namespace anywarp::compiler
