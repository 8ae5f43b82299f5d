#include "compiler/cpu/memory/plain_fetches.h"

#include "compiler/ir/operation.h"
#include "compiler/ir/pipeline.h"
#include "compiler/ir/results.h"
#include "compiler/passes/inline_calls.h"
#include "protocol/texture.h"

namespace anywarp::compiler {
namespace {

using namespace llvm::PatternMatch;
using llvm::CallInst;
using llvm::Value;

constexpr uint32_t kChannelBytes = 4;
constexpr uint32_t kChannels = 4;
constexpr int64_t kMostGroupWords = 8;

llvm::Function* plainFetchIn(llvm::Module& module) {
  return module.getFunction((kOperationPrefix + kPlainFetch).str());
}

/// Fetches from one texture, at small distances from one index.
struct FetchGroup {
  explicit FetchGroup(CallInst& fetch) : texture(fetch.getOperand(0)), index(fetch.getOperand(1)) {
    const llvm::APInt* constant = nullptr;
    if (match(fetch.getOperand(1), m_AddLike(m_Value(index), m_APInt(constant)))) {
      least = greatest = constant->getSExtValue();
    } else {
      index = fetch.getOperand(1);
    }
    members.emplace_back(&fetch, least);
    for (const llvm::User* user : fetch.users()) {
      const auto* result = llvm::dyn_cast<llvm::ExtractValueInst>(user);
      words = std::max<uint32_t>(
          words, result != nullptr ? llvm::PowerOf2Ceil(result->getIndices()[0]) : kChannels);
    }
  }

  /// Takes in a later fetch, if it can.
  bool absorb(const FetchGroup& other, const llvm::DominatorTree& dominators) {
    const int64_t span = std::max(greatest, other.greatest) - std::min(least, other.least) + 1;
    if (texture != other.texture || index != other.index || words != other.words ||
        span * words > kMostGroupWords ||
        !dominators.dominates(members.front().first, other.members.front().first)) {
      return false;
    }
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    members.append(other.members);
    return true;
  }

  Value* texture;
  Value* index;
  uint32_t words = 1;  // that a texel seems to have
  int64_t least = 0;
  int64_t greatest = 0;
  llvm::SmallVector<std::pair<CallInst*, int64_t>, 2> members;  // each with its distance
};

Value* loadAt(llvm::IRBuilderBase& ir, llvm::Type* type, Value* address, uint64_t offset) {
  Value* place = ir.CreateAdd(address, ir.getInt64(offset));
  return ir.CreateLoad(type, ir.CreateIntToPtr(place, ir.getPtrTy(kGlobalSpace)));
}

void loadGroup(const FetchGroup& group) {
  constexpr size_t kLevel = offsetof(TextureDescriptor, levels);
  CallInst* leader = group.members.front().first;
  llvm::IRBuilder<> ir(leader);
  const auto field = [&](size_t offset) {
    return loadAt(ir, ir.getInt32Ty(), group.texture, offset);
  };
  Value* first =
      ir.CreateAdd(group.index, llvm::ConstantInt::getSigned(ir.getInt32Ty(), group.least));
  Value* hasWords = ir.CreateICmpEQ(field(offsetof(TextureDescriptor, format.channelBytes)),
                                    ir.getInt32(kChannelBytes));
  hasWords =
      ir.CreateAnd(hasWords, ir.CreateICmpEQ(field(offsetof(TextureDescriptor, format.channels)),
                                             ir.getInt32(group.words)));
  Value* end = ir.CreateBinaryIntrinsic(llvm::Intrinsic::usub_sat,
                                        field(kLevel + offsetof(TextureLevel, width)),
                                        ir.getInt32(group.greatest - group.least));
  Value* outside = ir.CreateICmpUGE(first, ir.CreateSelect(hasWords, end, ir.getInt32(0)));
  Value* served = ir.CreateNot(callIntrinsic(ir, Intrinsic::AnyLane, outside));

  llvm::BasicBlock* before = leader->getParent();
  ir.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(
      served, leader, false, llvm::MDBuilder(ir.getContext()).createLikelyBranchWeights()));
  // No texture is 2^31 texels wide.
  Value* offset = ir.CreateShl(ir.CreateZExt(first, ir.getInt64Ty(), "", /*IsNonNeg=*/true),
                               llvm::Log2_32(group.words * kChannelBytes));
  Value* start = ir.CreateAdd(
      loadAt(ir, ir.getInt64Ty(), group.texture, kLevel + offsetof(TextureLevel, address)), offset);
  for (const auto& [fetch, distance] : group.members) {
    Exprs results{{ir, served}};
    for (uint32_t channel = 0; channel < group.words; ++channel) {
      auto* word = llvm::PHINode::Create(ir.getInt32Ty(), 2, "",
                                         ir.GetInsertBlock()->getSingleSuccessor()->begin());
      word->addIncoming(loadAt(ir, ir.getInt32Ty(), start,
                               ((distance - group.least) * group.words + channel) * kChannelBytes),
                        ir.GetInsertBlock());
      word->addIncoming(llvm::PoisonValue::get(ir.getInt32Ty()), before);
      results.emplace_back(ir, word);
    }
    results.resize(1 + kChannels, integer(ir, 32, 0));
    const llvm::IRBuilderBase::InsertPointGuard guard(ir);
    ir.SetInsertPoint(fetch);
    replaceResults(*fetch, results);
  }
}

}  // namespace

void keepPlainFetches(llvm::Module& module) {
  if (llvm::Function* fetch = plainFetchIn(module)) {
    keepCallsOf(*fetch);
    fetch->setDoesNotAccessMemory();
    fetch->setWillReturn();
  }
}

bool loadPlainFetches(llvm::Module& module) {
  llvm::Function* fetch = plainFetchIn(module);
  if (fetch == nullptr) {
    return false;
  }
  for (llvm::Function* function : definedFunctions(module)) {
    const llvm::DominatorTree dominators(*function);
    std::vector<FetchGroup> groups;
    for (const llvm::DomTreeNode* node : llvm::depth_first(dominators.getRootNode())) {
      for (llvm::Instruction& instruction : *node->getBlock()) {
        auto* call = llvm::dyn_cast<CallInst>(&instruction);
        if (call == nullptr || call->getCalledOperand() != fetch) {
          continue;
        }
        constexpr size_t kMostOpenGroups = 16;
        const FetchGroup own(*call);
        if (llvm::none_of(llvm::MutableArrayRef(groups).take_back(kMostOpenGroups),
                          [&](FetchGroup& group) { return group.absorb(own, dominators); })) {
          groups.push_back(own);
        }
      }
    }
    // An index may be the result of an earlier fetch, which is not yet replaced in this order.
    llvm::for_each(llvm::reverse(groups), loadGroup);
  }
  if (fetch->use_empty()) {
    fetch->eraseFromParent();
  }
  return true;
}

}  // namespace anywarp::compiler
